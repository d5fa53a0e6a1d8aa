//! Output that cannot be written, input that is too large, damaged stores and odd names.

use std::fs::{self, File};
use std::time::{Duration, Instant};

use collie_testkit::Step;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_written_is_a_failure_and_a_closed_pipe_is_not() {
    let project = Project::with_bug();
    let id = project.run([], &[]).json()["session"].as_str().unwrap().to_owned();
    for args in [&["sessions", "export", &id][..], &["sessions"], &["config", "--json"], &["--version"]] {
        let ran = project.collie(args).stdout(File::create("/dev/full").unwrap()).ran();
        assert_eq!(ran.code, 2, "{args:?}");
        assert_says(ran.stderr, "cannot write the output");
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(project.collie(args).stdout(closed).ran().code, 0, "{args:?}");
    }
    let unaccepted = || project.collie(&["verify", "--check", "false"]);
    assert_eq!(unaccepted().ran().code, 1);
    assert_eq!(unaccepted().stdout(File::create("/dev/full").unwrap()).ran().code, 2);
}

#[test]
fn a_signal_ends_a_command_whose_output_nobody_reads() {
    for (args, signal) in [
        (&["run", "x", "--stream-json"][..], Signal::INT),
        (&["run", "x", "--json"], Signal::TERM),
        (&["repl"], Signal::TERM),
    ] {
        let (project, server) = (Project::empty(), model([Step::say("many words\n".repeat(20_000))]));
        project.write("input", "Hello.\n");
        let input = File::open(project.project().join("input")).unwrap();
        let mut child = project.with_model(&server, args).stdin(input).spawn().unwrap();
        let unread = || rustix::io::ioctl_fionread(child.stdout.as_ref().unwrap()).unwrap();
        let (mut last, mut since) = (0, Instant::now());
        eventually("the pipe is full", || {
            if unread() != last {
                (last, since) = (unread(), Instant::now());
            }
            last > 4000 && since.elapsed() > Duration::from_millis(300)
        });
        kill_process(Pid::from_child(&child), signal).unwrap();
        eventually("it ends", || child.try_wait().unwrap().is_some());
        assert_eq!(child.wait().unwrap().code(), Some(130), "{args:?}");
    }
}

#[test]
fn input_over_the_limit_is_refused_from_a_file_a_device_or_standard_input() {
    let project = Project::empty();
    let huge = project.tmp().join("huge");
    File::create(&huge).unwrap().set_len(3 << 30).unwrap();
    for command in ["verify --receipt", "mem import", "automations upsert", "mcp add --from"] {
        for source in [huge.to_str().unwrap(), "/dev/zero", "/dev/stdin"] {
            let args: Vec<&str> = command.split(' ').chain([source]).collect();
            let ran = project.collie(&args).stdin(File::open("/dev/zero").unwrap()).ran();
            assert_eq!(ran.code, 2, "{args:?}");
            assert_says(ran.stderr, "over the limit of");
        }
    }
    let piped = project.collie(&["mcp", "add", "--from", "-"]).stdin(File::open(&huge).unwrap()).ran();
    assert_says(piped.stderr, "over the limit of 16 MiB");
}

#[test]
fn doctor_finds_damage_in_the_middle_of_each_database() {
    let project = Project::with_bug();
    project.run([Step::say("long ".repeat(20_000))], &[]);
    project.collie(&["mem", "add", "The build uses make."]).ran();
    project.with_model(&model([]), &["mission", "start", "x"]).ran();
    let doctor = || project.with_model(&model([]), &["doctor", "--no-probe"]).ran();
    assert_says(doctor().stdout, "what is stored is whole");
    for name in ["journal.db", "work.db", "memory.db"] {
        let path = project.home().join(".collie").join(name);
        let whole = fs::read(&path).unwrap();
        let mut damaged = whole.clone();
        damaged[whole.len() / 2..][..4096].fill(0);
        fs::write(&path, damaged).unwrap();
        let ran = doctor();
        assert_says(&ran.stdout, &format!("{name} is damaged"));
        assert_eq!(ran.code, 1);
        fs::write(&path, whole).unwrap();
    }
}

#[test]
fn a_run_does_not_pass_over_an_emptied_file_or_a_misspelt_setting() {
    let project = Project::with_bug();
    let path = project.home().join(".collie/settings.json");
    for (text, said) in [("", "settings.json is empty"), (r#"{"NETWROK": "off"}"#, "did you mean NETWORK?")] {
        project.write(&path, text);
        assert_says(&project.run([fix()], &[]).has(2, "unchanged")["error"], said);
        assert_says(project.collie(&["doctor", "--no-probe"]).ran().stdout, said);
    }
    assert_eq!(project.collie(&["config", "NETWROK", ""]).ran().code, 0);
    project.run([], &[]).has(0, "unchanged");
    project.write(&path, r#"{"EFORT": "low"}"#);
    let ran = project.with_model(&model([]), &["run", "x"]).ran();
    assert_eq!(ran.code, 0);
    assert_says(ran.stderr, "did you mean EFFORT?");
}

#[test]
fn a_files_name_forges_no_line_and_reorders_nothing() {
    let project = Project::with_bug();
    let server = model([write("a\nFORGED \u{202e}hs.py", "x = 1\n")]);
    let mut shown = vec![project.with_model(&server, &["run", "x", "--check", "true"]).ran()];
    for args in ["explain", "verify --check true --explain", "verify --check true --markdown", "undo --yes"] {
        shown.push(project.collie(&args.split(' ').collect::<Vec<_>>()).ran());
    }
    for text in shown.iter().map(|ran| format!("{}{}", ran.stdout, ran.stderr)) {
        assert_says(&text, "nFORGED");
        assert!(!text.contains('\u{202e}') && !text.contains("\nFORGED"), "{text}");
    }
}
