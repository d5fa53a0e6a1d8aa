//! Tells the linker how to lay out a release build for Linux, so that it starts quickly and takes little memory.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=hot-code.ld");
    println!("cargo::rerun-if-env-changed=COLLIE_PIE");
    let is = |name: &str, value: &str| var(name).is_ok_and(|found| found == value);
    // A linker that the user chose, such as mold, may not read linker scripts.
    let has_own_linker = var("RUSTC_LINKER").is_ok()
        || var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("link"));
    if is("PROFILE", "release") && is("TARGET", "x86_64-unknown-linux-gnu") && !has_own_linker {
        // The kernel maps code in blocks of 64 KB or more, so scattered functions bring most of it into memory.
        let folder = var("CARGO_MANIFEST_DIR").unwrap_or_default();
        println!("cargo::rustc-link-arg-bins=-T{folder}/hot-code.ld");
        // A position-independent build has 150,000 pointers to adjust at every start. A guarded agent starts Collie
        // twice a turn, and with that work the guard adds over a tenth to Codex's time. The price is that Collie's
        // own code is not placed at random. The stack, the heap and the libraries still are.
        let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
        if !is_static && var("COLLIE_PIE").is_err() {
            println!("cargo::rustc-link-arg-bins=-no-pie");
        }
    }
}
