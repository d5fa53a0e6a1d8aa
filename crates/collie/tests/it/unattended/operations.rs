use std::collections::BTreeMap;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};

use super::*;

const ONLY_DAEMONS: [&str; 6] =
    ["supervisor", "install", "--disable-worker", "web", "--disable-worker", "bridge"];

fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_in(&path)
            } else {
                [(path.clone(), std::fs::read(path).unwrap())].into()
            }
        })
        .collect()
}

#[test]
fn every_fault_in_the_matrix_is_survived_and_the_users_state_is_not_touched() {
    let project = Project::empty();
    let before = files_in(&project.home());
    let ran = project.collie(&["resilience", "matrix", "--report", "report.json"]).ran();
    assert_eq!(ran.code, 0, "{}", ran.stdout);
    let report: Value = serde_json::from_str(&project.read("report.json")).unwrap();
    assert_eq!(
        (&report["format"], report["scenarios"].as_array().unwrap().len()),
        (&json!("collie-resilience/1"), 9)
    );
    assert_eq!((files_in(&project.home()), files_in(&project.tmp()).len()), (before, 0));
}

#[test]
fn a_soak_goes_on_from_its_checkpoint_and_never_writes_over_another_file() {
    let night = Night::new([]);
    let soak = |duration, report| {
        [
            "resilience",
            "soak",
            "--only",
            "newer_database",
            "--interval",
            "0.05",
            "--duration",
            duration,
            "--report",
            report,
        ]
    };
    let cycles = || {
        night.command(&["resilience", "status", "--report", "soak.json", "--json"]).ran().json()["cycles"]
            .as_u64()
    };
    let first = night.background(&soak("12h", "soak.json"));
    eventually("two cycles are saved", || cycles() >= Some(2));
    drop(first);
    let saved = cycles().unwrap();
    let report = night.json(&soak("0.01", "soak.json"));
    assert_eq!(json!([report["cycles"], report["restarts"], report["passed"]]), json!([saved + 1, 1, true]));
    night.refuses(&soak("1s", "calc.sh"), "not a soak report");
    assert_eq!(night.project.read("calc.sh"), BUGGY);
}

#[test]
fn doctor_changes_nothing_and_says_how_to_mend_each_finding() {
    let night = Night::new([]);
    let examine = || {
        let before = files_in(&night.project.home());
        let ran = night.project.collie(&["doctor", "--json"]).ran();
        assert!(files_in(&night.project.home()) == before);
        let findings = ran.json()["findings"].as_array().unwrap().clone();
        assert!(findings.iter().all(|it| (it["status"] == "ok") == it["fix"].is_null()));
        (ran.code, ran.stdout)
    };
    let (code, said) = examine();
    assert_eq!(code, 1);
    assert_says(said, "collie setup");

    night.start(&[]);
    assert_says(examine().1, "work that no daemon will wake");
    let db = night.db("work.db");
    db.execute("INSERT INTO heartbeats VALUES ('jobd', 1, '0.0.1', 'running', '', 0, 1e15)", []).unwrap();
    db.execute("INSERT INTO outbox VALUES (1, '', 't', 'b', 'dead', 5, 0, 'no bus')", []).unwrap();
    drop(db);
    night
        .project
        .write(night.state("settings.json"), "{")
        .write(night.state("journal.db"), "not a database at all");
    let said = examine().1;
    for finding in [
        "jobd is running Collie 0.0.1",
        "could not be delivered: no bus",
        "not valid JSON",
        "cannot use the journal",
    ] {
        assert_says(&said, finding);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn doctor_repairs_only_what_it_is_told_to_and_says_whether_that_worked() {
    let night = Night::new([]);
    night.start(&[]);
    for id in 1..=25 {
        let dead = "INSERT INTO outbox VALUES (?1, '', 't', 'b', 'dead', 5, 0, 'no bus')";
        night.db("work.db").execute(dead, [id]).unwrap();
    }
    let repair = |notifier: &str, words: &[&str]| {
        night.project.write("bin/notify-send", format!("#!/bin/sh\n{notifier}\n"));
        night.project.shell("chmod +x bin/notify-send");
        let mut doctor = night.command(&[&["doctor", "--json", "--repair"], words].concat());
        doctor.env("COLLIE_NOTIFICATIONS", "on").env("PATH", night.project.project().join("bin")).ran()
    };
    let works = format!("echo >>{}", night.project.project().join("shown").display());
    assert_says(repair(&works, &["retry_dead_notifications"]).stderr, "Add --yes");
    assert!(!night.project.exists("shown"));
    let ran = repair(&works, &["retry_dead_notifications", "--yes"]);
    assert_eq!((ran.code, night.project.read("shown").len()), (0, 25), "{ran:?}");
    assert_eq!(ran.json()["repair"]["detail"], "delivered 25 notifications");
    assert!(!ran.stdout.contains("no bus"));

    let ran = repair("exit 1", &["test_notifications"]);
    assert_eq!((ran.code, &ran.json()["repair"]["ok"]), (1, &json!(false)));
    assert_eq!(repair("", &["reprobe_workers"]).json()["repair"]["detail"], "collie is ready");
}

#[test]
fn the_supervisor_restarts_a_killed_worker_and_uninstall_stops_them_all() {
    let night = Night::new([]);
    night.json(&[&ONLY_DAEMONS[..], &["--no-boot"]].concat());
    let mut supervisor = night.background(&["supervisor", "run"]);
    let jobd = || {
        let workers = night.json(&["supervisor", "status"])["workers"].as_array().unwrap().clone();
        workers
            .iter()
            .find(|it| it["worker"] == "jobd" && it["state"] == "running")
            .map(|it| it["pid"].as_i64().unwrap() as i32)
    };
    eventually("jobd runs", || jobd().is_some());
    night.refuses(&["supervisor", "run"], "already running");
    let first = jobd().unwrap();
    kill_process(Pid::from_raw(first).unwrap(), Signal::KILL).unwrap();
    eventually("jobd runs again", || jobd().is_some_and(|pid| pid != first));
    assert_says(night.project.read(night.state("logs/jobd.log")), "it exited with 137; next start in 1 s");
    let second = Process(jobd().unwrap());
    assert_eq!(night.json(&["supervisor", "uninstall"])["running"], false);
    assert!(supervisor.0.wait().unwrap().success() && !second.is_alive());
}

#[test]
#[cfg(target_os = "linux")]
fn installing_uses_systemd_where_there_is_a_session_and_a_desktop_entry_where_there_is_none() {
    let project = Project::empty();
    project
        .fake("systemctl", "1", r#"echo "$@" >> "$HOME/calls"; [ ! -e "$HOME/refuse" ]"#)
        .write("../run/systemd/x", "");
    let [unit, entry] = ["systemd/user/collie-supervisor.service", "autostart/collie-supervisor.desktop"]
        .map(|name| project.home().join(".config").join(name));
    let in_session =
        |args: &[&str]| project.with_fakes(args).env("XDG_RUNTIME_DIR", project.root().join("run")).ran();

    project.with_fakes(&ONLY_DAEMONS).ran();
    assert_says(project.read(&entry), r#""supervisor" "run""#);
    in_session(&ONLY_DAEMONS[..2]);
    assert!(unit.exists() && !entry.exists());
    assert_says(project.read("../home/calls"), "--user enable collie-supervisor.service");
    assert_eq!(
        in_session(&["supervisor", "status", "--json"]).json()["enabled_workers"],
        json!(["jobd", "automations"])
    );
    in_session(&["supervisor", "uninstall"]);
    assert_says(project.read("../home/calls"), "--user disable --now");

    project.write("../home/refuse", "");
    assert_says(in_session(&ONLY_DAEMONS).stderr, "daemon-reload` failed");
    assert!(!unit.exists());
}
