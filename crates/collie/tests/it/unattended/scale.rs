//! History must not slow down the commands that run all day.

use std::time::Instant;

use super::*;

const COMMANDS: [&[&str]; 3] = [&["activity"], &["jobs", "wake"], &["automations", "tick"]];

/// One real run of an automation, and `runs` finished copies of it spread over the past.
fn with_history(runs: u32) -> Night {
    let night = Night::new([]);
    let timer = json!({"provider": "timer", "every_s": 86_400, "fire_immediately": true});
    night.json(&["automations", "upsert", &json!({"id": "a", "task": "x", "trigger": timer}).to_string()]);
    night.json(&["automations", "tick"]);
    let each = format!("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {runs})");
    let items = format!(
        "{each} INSERT INTO items (id, kind, root, automation, event, goal, spec, workspace, state, receipt, session, created_ms, updated_ms)
         SELECT 'x-' || i, iif(i % 2, 'automation', 'mission'), 'x-' || i, iif(i % 2, 'a', NULL), i, goal, spec, workspace, state,
                receipt, 's' || i, created_ms - i * 7200000, updated_ms FROM n, (SELECT * FROM items LIMIT 1)"
    );
    night.db("work.db").execute(&items, []).unwrap();
    let sessions = format!(
        "{each} INSERT INTO sessions (id, workspace, title, created_ms, updated_ms, forked_from, goal, verdict, runner,
                                  worker_state) SELECT 's' || i, '/p', 'x', i, i, NULL, NULL, 'verified', 'collie', NULL FROM n"
    );
    night.db("journal.db").execute(&sessions, []).unwrap();
    night
}

/// Bytes read, which unlike time is the same on any machine. A shell's count includes its finished children's.
#[cfg(target_os = "linux")]
fn bytes_read(night: &Night, args: &[&str]) -> u64 {
    night.db("work.db").execute("UPDATE automations SET next_ms = next_ms - 86400001", []).unwrap();
    let flags = if args[0] == "automations" { "--no-run" } else { "" };
    let script = format!(
        "'{}' {} {flags} >/dev/null && cat /proc/$$/io",
        env!("CARGO_BIN_EXE_collie"),
        args.join(" ")
    );
    let said = night.project.shell(&format!("export COLLIE_NOTIFICATIONS=off; {script}; true")).stdout;
    said.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse().unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn activity_and_a_tick_read_hardly_more_of_a_long_history_than_of_a_short_one() {
    let (short, long) = (with_history(200), with_history(20_000));
    for args in COMMANDS {
        let (little, much) = (bytes_read(&short, args), bytes_read(&long, args));
        assert!(much < 2 * little, "{args:?} read {little} bytes, and then {much}");
    }
}

#[test]
#[ignore = "needs 400 MB of disk"]
fn activity_and_a_tick_at_a_thousand_and_a_hundred_thousand_runs() {
    let nights = [with_history(1000), with_history(100_000)];
    for args in COMMANDS {
        let mut times = [Vec::new(), Vec::new()];
        for turn in 0..62 {
            let started = Instant::now();
            nights[turn % 2].json(args);
            times[turn % 2].push(started.elapsed());
        }
        let [few, many] = times.map(|mut times| {
            times.sort();
            times[15]
        });
        println!("{args:?}: {few:.1?}, then {many:.1?}: x{:.2}", many.div_duration_f64(few));
    }
    #[cfg(target_os = "linux")]
    for args in COMMANDS {
        let [little, much] = nights.each_ref().map(|night| bytes_read(night, args));
        println!("{args:?}: {little} bytes, then {much}");
        assert!(much < 2 * little);
    }
}
