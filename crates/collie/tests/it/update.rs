//! `collie update` and `collie uninstall`, on a copy of the program and against a feed on loopback.
//!
//! A release here is a script that gives a version of its own and leaves all else to the real program.
//! `scripts/try-packages` does the same with real packages.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use base64::Engine;
use collie_testkit::{ModelServer, Step};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::json;

use crate::support::*;
use crate::web::rig::Web;

const REAL: &str = env!("CARGO_BIN_EXE_collie");
const OLD: &str = concat!("collie ", env!("CARGO_PKG_VERSION"), "\n");

type Files = Arc<Mutex<Vec<(String, Vec<u8>)>>>;

type Mishap = fn(&[u8]) -> Step;

struct Rig {
    project: Project,
    feed: ModelServer,
    /// A second origin, as on GitHub.
    downloads: ModelServer,
    files: Files,
    tag: Arc<Mutex<String>>,
    /// How the archive is sent, in place of whole.
    mishap: Arc<OnceLock<Mishap>>,
}

fn key(seed: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
}

fn script(version: &str) -> String {
    format!("#!/bin/sh\n[ \"$1\" = --version ] && exec echo collie {version}\nexec '{REAL}' \"$@\"\n")
}

impl Rig {
    fn new() -> Self {
        let (files, tag) = (Files::default(), Arc::<Mutex<String>>::default());
        let mishap = Arc::<OnceLock<fn(&[u8]) -> Step>>::default();
        let downloads = ModelServer::answering({
            let (files, mishap) = (files.clone(), mishap.clone());
            move |request| {
                let files = files.lock().unwrap();
                let (name, bytes) = files.iter().find(|(name, _)| request.path.ends_with(name)).unwrap();
                let mishap = mishap.get().filter(|_| name.ends_with(".tar.gz"));
                mishap.map_or_else(|| Step::http(200, bytes.clone()), |send| send(bytes))
            }
        });
        let feed = ModelServer::answering({
            let (files, tag, downloads) = (files.clone(), tag.clone(), downloads.url());
            move |request| {
                if request.path != "/latest" {
                    return Step::http(302, "").header("location", &format!("{downloads}{}", request.path));
                }
                let host = request.header("host").unwrap();
                let asset =
                    |name| json!({"name": name, "browser_download_url": format!("http://{host}/{name}")});
                let assets: Vec<_> =
                    files.lock().unwrap().iter().map(|(name, _)| asset(name.clone())).collect();
                let listing = json!({"tag_name": *tag.lock().unwrap(), "html_url": "https://notes.test/", "assets": assets});
                Step::http(200, listing.to_string())
            }
        });
        let rig = Self { project: Project::empty(), feed, downloads, files, tag, mishap };
        fs::create_dir(rig.bin()).unwrap();
        // A file that this process had written could still be open in another test's fork.
        assert!(Command::new("cp").arg(REAL).arg(rig.bin()).status().unwrap().success());
        rig
    }

    fn publish(&self, version: &str, program: &str, signer: u8) -> &Self {
        let name = format!("collie-{version}-{}-{}.tar.gz", std::env::consts::OS, std::env::consts::ARCH);
        self.project.write("r/collie", program).write("r/collie-window", version).write("r/README.md", "");
        let archive = self.project.command("tar").args(["-czf", "-", "r"]).output().unwrap().stdout;
        let sums =
            format!("{}  {name}\n", hex::encode(ring::digest::digest(&ring::digest::SHA256, &archive)));
        let signature = key(signer).sign(sums.as_bytes()).as_ref().to_vec();
        *self.files.lock().unwrap() =
            vec![(name, archive), ("SHA256SUMS".into(), sums.into()), ("SHA256SUMS.sig".into(), signature)];
        *self.tag.lock().unwrap() = format!("v{version}");
        self
    }

    fn bin(&self) -> PathBuf {
        self.project.root().join("bin")
    }

    fn collie(&self, args: &[&str]) -> Command {
        self.program(self.bin().join("collie"), args)
    }

    fn program(&self, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
        let mut command = self.project.command(program);
        command.args(args).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env("COLLIE_UPDATE_FEED", format!("{}/latest", self.feed.url()));
        command.env("COLLIE_UPDATE_KEY", base64::prelude::BASE64_STANDARD.encode(key(1).public_key()));
        command
    }

    fn version(&self) -> String {
        self.collie(&["--version"]).ran().stdout
    }

    fn leftovers(&self) -> usize {
        let entries = fs::read_dir(self.bin().join(".collie-update")).into_iter().flatten();
        entries.filter(|entry| entry.as_ref().unwrap().path().is_dir()).count()
    }

    #[track_caller]
    fn refuses(&self, cause: &str) {
        let ran = self.collie(&["update", "--json"]).ran();
        assert_eq!(ran.code, 2, "{ran:#?}");
        assert_says(ran.json()["error"].as_str().unwrap(), cause);
        assert_eq!((self.version().as_str(), self.leftovers()), (OLD, 0));
        assert!(!self.bin().join("collie-window").exists());
    }
}

#[test]
fn a_check_downloads_nothing_and_an_update_installs_only_the_programs() {
    let rig = Rig::new();
    rig.publish("9.0.0", &script("9.0.0"), 1);
    let checked = rig.collie(&["update", "--check", "--json"]).ran().json();
    assert_eq!((&checked["available"], &checked["latest"]), (&json!(true), &json!("9.0.0")));
    assert_eq!((rig.downloads.requests().len(), rig.version().as_str()), (0, OLD));

    assert_says(rig.collie(&["update"]).ran().stdout, "Collie 9.0.0 is installed");
    assert_eq!(rig.version(), "collie 9.0.0\n");
    assert_eq!(fs::read_to_string(rig.bin().join("collie-window")).unwrap(), "9.0.0");
    assert!(!rig.bin().join("README.md").exists());
    assert_eq!(rig.leftovers(), 1, "only the previous version is kept");
}

#[test]
fn a_rollback_brings_the_previous_version_back() {
    let rig = Rig::new();
    assert_says(rig.collie(&["update", "--rollback"]).ran().stderr, "no earlier version");
    rig.publish("9.0.0", &script("9.0.0"), 1);
    // The server's own file is about to be replaced, and it has to know its place all the same.
    let web = Web::of(&mut rig.collie(Web::ARGS));
    assert_eq!(rig.collie(&["update", "--no-restart"]).ran().code, 0);
    assert_eq!(web.get("/api/update")["previous"], env!("CARGO_PKG_VERSION"));
    assert_eq!(web.send("POST /api/update/rollback", json!({})).ok()["installed"], env!("CARGO_PKG_VERSION"));
    assert_eq!(rig.version(), OLD);
    assert_says(rig.collie(&["update", "--rollback", "--no-restart"]).ran().stdout, "9.0.0 is installed");
    assert_eq!(rig.version(), "collie 9.0.0\n");
}

#[test]
fn installing_what_is_already_in_place_keeps_the_way_back() {
    let rig = Rig::new();
    rig.publish("9.0.0", &script("9.0.0"), 1);
    let web = Web::of(&mut rig.collie(Web::ARGS));
    assert_eq!(rig.collie(&["update", "--no-restart"]).ran().code, 0);
    let kept = || fs::read(rig.bin().join(".collie-update/kept.json")).unwrap();
    let before = kept();
    assert_eq!(web.send("POST /api/update/install", json!({})).ok()["installed"], "9.0.0");
    assert_eq!((kept(), rig.leftovers()), (before, 1));
}

#[test]
fn a_corrupt_download_is_refused() {
    let rig = Rig::new();
    rig.publish("9.0.0", &script("9.0.0"), 1).files.lock().unwrap()[0].1[40] ^= 1;
    rig.refuses("does not have the hash that was signed");
}

#[test]
fn a_release_that_is_wrongly_signed_or_unsigned_is_never_downloaded() {
    let rig = Rig::new();
    rig.publish("9.0.0", &script("9.0.0"), 2).refuses("not signed with this Collie's release key");
    rig.publish("9.0.0", &script("9.0.0"), 1).files.lock().unwrap()[1].1[0] ^= 1;
    rig.refuses("not signed with this Collie's release key");
    rig.publish("9.0.0", &script("9.0.0"), 1).files.lock().unwrap().pop();
    rig.refuses("it has no SHA256SUMS");
    assert!(rig.downloads.requests().iter().all(|request| !request.path.ends_with(".tar.gz")));
}

#[test]
fn an_older_release_is_not_installed_even_under_a_newer_tag() {
    let rig = Rig::new();
    let ran = rig.publish("0.0.1", &script("0.0.1"), 1).collie(&["update"]).ran();
    assert_says(ran.stdout, "is up to date");
    assert_eq!((ran.code, rig.version().as_str()), (0, OLD));

    *rig.tag.lock().unwrap() = "v9.0.0".into();
    let renamed = rig.files.lock().unwrap()[0].0.replace("0.0.1", "9.0.0");
    rig.files.lock().unwrap()[0].0 = renamed;
    rig.refuses("its signature does not cover");
}

#[test]
fn a_release_that_does_not_start_here_is_not_put_in_place() {
    let rig = Rig::new();
    rig.publish("9.0.0", "#!/bin/sh\necho 'GLIBC_2.99 not found' >&2; exit 1", 1)
        .refuses("GLIBC_2.99 not found");
    rig.publish("9.0.0", &script("8.0.0"), 1).refuses("does not start on this computer");
}

#[test]
fn a_feed_that_is_cut_off_or_is_no_feed_is_named() {
    let rig = Rig::new();
    rig.publish("9.0.0", &script("9.0.0"), 1);
    rig.mishap.set(|bytes| Step::http(200, &bytes[..50]).then_cut()).unwrap();
    rig.refuses("cannot get http://127.0.0.1");
    *rig.tag.lock().unwrap() = "nightly".into();
    rig.refuses("its tag `nightly` is no version");
    assert_says(rig.collie(&["update"]).env_remove("COLLIE_UPDATE_FEED").ran().stderr, "set UPDATE_FEED");
}

#[test]
fn a_disk_that_fills_leaves_the_old_version() {
    let rig = Rig::new();
    rig.publish("9.0.0", &(script("9.0.0") + &"#".repeat(1 << 20)), 1);
    let cramped = format!("trap '' XFSZ; ulimit -f 100; exec '{}/collie' update", rig.bin().display());
    assert_says(rig.program("sh", &["-c", &cramped]).ran().stderr, "File too large");
    assert_eq!((rig.version().as_str(), rig.leftovers()), (OLD, 0));
}

#[test]
fn a_kill_halfway_through_the_download_leaves_the_old_version_and_no_lock() {
    let rig = Rig::new();
    rig.publish("9.0.0", &script("9.0.0"), 1);
    rig.mishap.set(|bytes| Step::http(200, &bytes[..50]).then_stall()).unwrap();
    let mut update = rig.collie(&["update"]).spawn().unwrap();
    rig.downloads.wait_for_requests(3);
    assert_says(rig.collie(&["update"]).ran().stderr, "another update is under way");
    update.kill().unwrap();
    update.wait().unwrap();
    assert_eq!((rig.version().as_str(), rig.leftovers()), (OLD, 1));
    rig.publish("9.0.0", &script("9.0.0"), 2).refuses("not signed");
}

#[test]
fn a_kill_at_any_moment_leaves_one_version_or_the_other() {
    let rig = Rig::new();
    rig.publish("9.0.0", &script("9.0.0"), 1);
    let mut delay = Duration::ZERO;
    while rig.version() == OLD {
        let (asked, mut update) = (rig.downloads.requests().len(), rig.collie(&["update"]).spawn().unwrap());
        rig.downloads.wait_for_requests(asked + 3);
        std::thread::sleep(delay);
        update.kill().unwrap();
        update.wait().unwrap();
        delay = delay.mul_f32(1.15) + Duration::from_micros(200);
    }
    assert_eq!(rig.version(), "collie 9.0.0\n");
}

#[test]
fn what_was_running_comes_back_with_its_address_and_uninstall_stops_it() {
    let rig = Rig::new();
    let web = Web::of(&mut rig.collie(Web::ARGS));
    let mut daemon = rig.collie(&["jobs", "daemon"]).spawn().unwrap();
    let bystander = Web::of(&mut rig.project.collie(Web::ARGS));
    let running = rig.project.home().join(".collie/running");
    let entries = || fs::read_dir(&running).into_iter().flatten().flatten().map(|entry| entry.path());
    eventually("all have joined", || {
        entries().filter(|path| path.extension() == Some("json".as_ref())).count() == 3
    });

    let restarted = rig.collie(&["update", "--restart", "--json"]).ran().json();
    assert_eq!(restarted["restarted"], json!(["jobs daemon", "web"]));
    assert_eq!(web.get("/api/update")["has_feed"], true, "the same port and token");
    assert!(daemon.try_wait().unwrap().is_none(), "the same process");

    rig.collie(&["config", "BROWSER_BRIDGE_PORT", "0"]).ran();
    // On a Mac that would start a real agent, outside the test's home.
    let autostarts: &[&str] = if cfg!(target_os = "linux") { &["collie-bridge"] } else { &[] };
    for name in autostarts {
        assert_eq!(rig.collie(&["browser-bridge", "--install"]).ran().code, 0);
        let elsewhere = Project::empty();
        let mut other_copy = elsewhere.collie(&["uninstall", "--yes"]);
        let ran = other_copy.env("XDG_CONFIG_HOME", rig.project.home().join(".config")).ran();
        assert_says(ran.stderr, &format!("{name} is for another copy"));
    }
    assert_says(
        rig.collie(&["uninstall", "--yes", "--purge"]).ran().stderr,
        "another copy of Collie is using",
    );
    assert_says(rig.collie(&["uninstall"]).ran().stderr, "--yes");
    let gone = rig.collie(&["uninstall", "--yes", "--json"]).ran().json();
    assert_eq!((&gone["stopped"], &gone["autostarts"]), (&json!(["jobs daemon", "web"]), &json!(autostarts)));
    assert!(daemon.wait().unwrap().success());
    assert!(rig.project.home().join(".collie/work.db").exists());
    assert!(!rig.project.home().join(".config").exists(), "the autostart's folders stay");
    assert_eq!(bystander.get("/api/update")["has_feed"], false, "another installation is left alone");
}

#[test]
fn purging_deletes_only_a_folder_that_is_collies() {
    let project = Project::with_bug();
    for folder in [project.home(), project.project()] {
        fs::write(folder.join("journal.db"), "").unwrap();
        let ran = project.collie(&["uninstall", "--yes", "--purge"]).env("COLLIE_STATE_DIR", folder).ran();
        assert_says(ran.stderr, "may hold more than Collie's data");
    }
    let shared = project.root().join("shared");
    project.write(shared.join("models/mine.gguf"), "");
    let ran = project.collie(&["uninstall", "--yes", "--purge"]).env("COLLIE_STATE_DIR", &shared).ran();
    assert_eq!((ran.code, shared.join("models/mine.gguf").exists()), (2, true));

    project.write(project.home().join(".collie/settings.json"), "{ damaged");
    assert_eq!(project.collie(&["uninstall", "--yes", "--purge", "--json"]).ran().json()["purged"], true);
    assert!(!project.home().join(".collie").exists() && project.exists("calc.sh"));
}

#[test]
fn the_workbench_looks_daily_only_when_told_to_and_installs_nothing() {
    let rig = Rig::new();
    rig.publish("9.0.0", &script("9.0.0"), 1);
    let quiet = Web::of(&mut rig.collie(Web::ARGS));
    assert_eq!((&quiet.get("/api/update")["available"], rig.feed.requests().len()), (&json!(false), 0));
    for _ in 0..2 {
        let web = Web::of(rig.collie(Web::ARGS).env("COLLIE_UPDATE_DAILY", "on"));
        eventually("it has looked", || web.get("/api/update")["available"] == true);
    }
    assert_eq!((rig.feed.requests().len(), rig.version().as_str()), (1, OLD));
    assert_says(rig.collie(&["jobs", "notifications"]).ran().stdout, "Collie 9.0.0 is out");
}
