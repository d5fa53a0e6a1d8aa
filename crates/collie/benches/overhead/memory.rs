//! `collie mem search` among many notes, from the start of the process to its end.
//!
//! The notes are made-up sentences, and all but the one that is looked for have made-up vectors: a search costs
//! the same, and embedding 100,000 would take far longer than the rest of the benchmarks.

use std::path::{Path, PathBuf};
use std::time::Instant;

use collie_testkit::Home;

use crate::harness::collie_binary;
use crate::{median, within};

const WANTED: &str = "Deploys go out on Thursdays.";
/// Its only words in common with any note are in about a tenth of the made-up ones.
const QUERY: &str = "Which weekday do we ship releases?";
const WORDS: u64 = 2000;

pub fn run() -> bool {
    let model = PathBuf::from(std::env::var_os("COLLIE_DEV_TOOLS").unwrap()).join("embedding-model");
    println!("\nNotes | by keyword | by keyword and meaning | memory.db");
    let [few, _, many] = [10, 10_000, 100_000].map(|notes| {
        let home = Home::new();
        // The user's own certificates and mirror are needed for the one download.
        let mut install = std::process::Command::new(collie_binary());
        install.env("COLLIE_STATE_DIR", home.tmp()).env("COLLIE_EMBED_DIR", &model);
        assert!(install.args(["mem", "reembed", "--yes"]).output().unwrap().status.success());
        let megabytes = fill(&home, notes, &model);
        let time = |model: &Path| median((0..5).map(|_| mem(&home, model, &["search", QUERY]).0));
        let (keyword, both) = (time(&home.tmp()), time(&model));
        assert!(mem(&home, &model, &["search", QUERY]).1.contains(WANTED));
        println!("{notes} | {keyword:.0} ms | {both:.0} ms | {megabytes:.1} MB");
        both
    });
    within("a search among 100,000 notes, over one among 10", many / few, 3.0)
}

fn mem(home: &Home, model: &Path, args: &[&str]) -> (f64, String) {
    let started = Instant::now();
    let output =
        home.command(collie_binary()).env("COLLIE_EMBED_DIR", model).arg("mem").args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (started.elapsed().as_secs_f64() * 1e3, String::from_utf8_lossy(&output.stdout).into())
}

/// Gives the size of the file, in megabytes.
fn fill(home: &Home, notes: usize, model: &Path) -> f64 {
    let mut seed = 1_u64;
    let mut word = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        match (seed >> 33) % WORDS {
            ..16 => "release".to_owned(),
            index => format!("word{index}"),
        }
    };
    let lines: Vec<String> = (1..notes).map(|_| [(); 12].map(|()| word()).join(" ")).collect();
    home.write("notes.txt", lines.join("\n"));
    mem(home, &home.tmp(), &["import", "notes.txt"]);
    let path = home.home().join(".collie/memory.db");
    // The scale, as an f32, gives random bytes about unit length.
    let sql = "INSERT INTO vectors SELECT id, project, unhex('e2d3343a' || hex(randomblob(384))) FROM notes";
    rusqlite::Connection::open(&path).unwrap().execute(sql, []).unwrap();
    mem(home, model, &["add", WANTED]);
    path.metadata().unwrap().len() as f64 / 1e6
}
