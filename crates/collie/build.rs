//! Has the linker keep the code of an ordinary run together in a release build for Linux.
//!
//! The kernel maps a program's code in blocks of 64 KB or more, so scattered functions bring most of it into memory.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=hot-code.ld");
    let is = |name: &str, value: &str| var(name).is_ok_and(|found| found == value);
    // A linker that the user chose, such as mold, may not read linker scripts.
    let has_own_linker = var("RUSTC_LINKER").is_ok()
        || var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("link"));
    if is("PROFILE", "release") && is("TARGET", "x86_64-unknown-linux-gnu") && !has_own_linker {
        let folder = var("CARGO_MANIFEST_DIR").unwrap_or_default();
        println!("cargo::rustc-link-arg-bins=-T{folder}/hot-code.ld");
    }
}
