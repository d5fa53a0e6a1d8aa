//! Packs `tasks/` into the program. They are compressed so that a harness that searches the disk does not
//! come upon their hidden checks.
#![allow(clippy::print_stdout)]

use std::io::{self, Write};
use std::path::PathBuf;
use std::{env, fs};

use flate2::Compression;
use flate2::write::DeflateEncoder;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=tasks");
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let mut packed = DeflateEncoder::new(fs::File::create(out.join("tasks"))?, Compression::best());
    let mut paths = fs::read_dir("tasks")?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        let name = path.file_stem().unwrap_or_default().display();
        write!(packed, "{name}\n{}\0", fs::read_to_string(&path)?)?;
    }
    packed.finish().map(drop)
}
