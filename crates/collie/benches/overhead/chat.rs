//! The chat on a pseudo-terminal: how soon it takes a key, what it costs while idle, and typing in a long
//! session.

use std::process::Command;
use std::time::{Duration, Instant};

use collie_protocol::Message;
use collie_store::Journal;
use collie_testkit::{Home, ModelServer, Step, Terminal};
use serde_json::json;

use crate::harness::{collie_binary, native_codex};
use crate::{median, repository, within};

const ROUNDS: usize = 9;
const MESSAGES: usize = 5000;
const KEYS: usize = 200;
const IDLE: Duration = Duration::from_secs(5);

pub fn run() -> bool {
    let (home, server) = (repository(10), ModelServer::answering(|_| Step::say("Done.")));
    // The first round only warms the home.
    let rounds: Vec<[f64; 2]> = (0..=ROUNDS)
        .map(|_| [collie(&home, &server, &[]), codex(&home, &server)].map(|agent| open(agent).1))
        .collect();
    let [ours, theirs] = [0, 1].map(|at| median(rounds[1..].iter().map(|round| round[at])));

    let journal = Journal::open(&home.home().join(".collie/journal.db")).unwrap();
    let session = journal.start_session(home.project().to_str().unwrap(), "Long", "collie").unwrap();
    for turn in 0..MESSAGES / 2 {
        let (question, answer) = (format!("Question {turn}?"), "An **answer** with `code` in it. ".repeat(8));
        session.add_message(&Message::user(&question)).unwrap();
        session.add_message(&Message::assistant(&answer)).unwrap();
        let events = serde_json::json!([
            {"seq": 1, "type": "start", "session": "", "model": "", "runner": "collie", "mode": "project", "sandbox": "",
                "workspace": "", "prompt": {"text": question, "attachments": [], "author": "person"}},
            {"seq": 2, "type": "text", "text": answer},
        ]);
        session.add_events(&serde_json::from_value::<Vec<_>>(events).unwrap()).unwrap();
    }
    drop(session);
    let (new, (long, resumed)) =
        (open(collie(&home, &server, &[])).0, open(collie(&home, &server, &["--continue"])));
    let keys: Vec<[f64; 2]> =
        (0..KEYS).map(|key| [&new, &long].map(|terminal| echo(terminal, key))).collect();
    let [in_new, in_long] = [0, 1].map(|at| median(keys.iter().map(|key| key[at])));

    long.press("\r").expect("Done.\n\n› Say");
    std::thread::sleep(Duration::from_millis(500));
    let before = wakings(&long);
    std::thread::sleep(IDLE);
    let woken = wakings(&long).saturating_sub(before);

    println!("\nTo an editable prompt: Collie {ours:.1} ms, Codex {theirs:.1} ms");
    println!("A key to its echo: {in_new:.2} ms in a new session, {in_long:.2} ms after {MESSAGES} messages");
    println!("To an editable prompt in that session: {resumed:.1} ms");
    within("time to an editable prompt, over Codex's", ours / theirs, 1.0 / 3.0)
        & within("a key in a long session, over one in a new session", in_long / in_new, 1.5)
        & within("times woken while idle", woken as f64, 0.0)
}

/// Also gives the milliseconds until a typed character shows in the prompt.
fn open(command: Command) -> (Terminal, f64) {
    let started = Instant::now();
    let terminal = Terminal::start(command, 80, 24);
    terminal.expect("› ");
    terminal.press("é").expect("› é");
    (terminal, started.elapsed().as_secs_f64() * 1e3)
}

fn echo(terminal: &Terminal, key: usize) -> f64 {
    let (key, shown) = if key.is_multiple_of(2) { ("x", "› éx") } else { ("\x7f", "› é") };
    let started = Instant::now();
    terminal.press(key).expect_row(shown);
    started.elapsed().as_secs_f64() * 1e3
}

/// How often the program's threads have been switched out, as Linux counts it.
fn wakings(terminal: &Terminal) -> u64 {
    let threads = std::fs::read_dir(format!("/proc/{}/task", terminal.child.id())).expect("Linux's /proc");
    let status: String =
        threads.flatten().flat_map(|thread| std::fs::read_to_string(thread.path().join("status"))).collect();
    status.lines().filter_map(|line| line.split_once("ctxt_switches:")?.1.trim().parse::<u64>().ok()).sum()
}

fn collie(home: &Home, server: &ModelServer, flags: &[&str]) -> Command {
    let settings = json!({"PROVIDER": "openai-compat", "MODEL": "m", "BASE_URL": server.base_url(), "CONTEXT_TOKENS": 1_000_000});
    home.write(home.home().join(".collie/settings.json"), settings.to_string());
    let mut command = home.command(collie_binary());
    command.args(flags);
    command
}

fn codex(home: &Home, server: &ModelServer) -> Command {
    let config = format!(
        "model = 'm'\nmodel_provider = 'scripted'\nanalytics.enabled = false\ncheck_for_update_on_startup = false\n\
         [model_providers.scripted]\nname = 'scripted'\nwire_api = 'responses'\nbase_url = '{}'\n\
         [projects.'{}']\ntrust_level = 'trusted'\n",
        server.base_url(),
        home.project().display()
    );
    home.write(home.home().join(".codex/config.toml"), config);
    let mut command = home.command(native_codex());
    // Its shared server would outlive the benchmark.
    command.args(["--no-daemon", "--disable", "plugins", "--disable", "apps"]);
    command
}
