//! The inputs that each fuzz target starts from.

use std::fs;
use std::path::Path;

/// A seed that its parser refuses leads the fuzzer nowhere, so each must be one that `target` accepts.
pub fn assert_seeds_are_read(name: &str, target: fn(&[u8]) -> bool) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fuzz/seeds").join(name);
    let seeds: Vec<_> = fs::read_dir(folder).expect("list the seeds").flatten().map(|it| it.path()).collect();
    assert!(!seeds.is_empty(), "{name} has no seeds");
    for seed in seeds {
        assert!(target(&fs::read(&seed).expect("read a seed")), "{} is refused", seed.display());
    }
}
