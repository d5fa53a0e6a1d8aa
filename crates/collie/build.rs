//! On Linux, links `collie` at a fixed address.
//!
//! A position-independent build has over 80,000 pointers to adjust at every start, which causes half of the
//! page faults before the first prompt and takes 3 MB. The stack, the heap and the libraries are placed
//! at random either way. Packagers who want the program's own code placed at random too set `COLLIE_PIE=1`.
#![allow(clippy::print_stdout)]

use std::env::var;

fn main() {
    println!("cargo::rerun-if-env-changed=COLLIE_PIE");
    let is_glibc = var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu"));
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is_glibc && !is_static && var("COLLIE_PIE").is_err() {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
