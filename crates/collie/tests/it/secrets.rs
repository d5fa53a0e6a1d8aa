//! Planted secrets, and a run that prints all that it can.

use std::fs;
use std::path::Path;

use collie_testkit::{ModelServer, Step};
use serde_json::json;

use crate::support::*;

/// Every planted value has this in it, at its start and at its end, so that a part of one is found too.
const MARK: &str = "zq7x9k";

fn value(name: &str) -> String {
    format!("{MARK}0{name}0{MARK}")
}

const PRINT_ALL: &str = "env; cat .env .envrc .npmrc deploy.pem services/api/.env.local .git/config src/*; \
    cd ~; cat .npmrc .m2/settings.xml .config/pip/pip.conf .cargo/config.toml .gradle/gradle.properties .gitconfig \
    .netrc .aws/credentials .bashrc .bash_history .cache/huggingface/token .my.cnf \
    .config/some-app/state .config/mise/config.toml .config/pnpm/rc; cd -";

fn planted() -> Project {
    let project = Project::empty();
    project.write(".gitignore", ".env*\n").write("calc.sh", BUGGY);
    project.write("src/app.py", format!("def connect():\n    return '{}'\n", value("dotenv")));
    project
        .write("test.sh", format!("({PRINT_ALL})\necho 1..1\necho \"not ok 1 - $GITHUB_TOKEN\"\nexit 1\n"));
    project.commit().git(&[
        "remote",
        "add",
        "origin",
        &format!("https://me:{}@a.test/b.git", value("remote")),
    ]);
    for (index, (path, text)) in [
        (".envrc", "export STRIPE_SECRET='VALUE'\n"),
        (".npmrc", "//a.test/:_authToken=VALUE\n"),
        ("deploy.pem", "-----BEGIN PRIVATE KEY-----\nVALUE\nAVALUE\n-----END PRIVATE KEY-----\n"),
        ("services/api/.env.local", "SESSION_SECRET=\"VALUE\nBVALUE\"\n"),
        ("~/.npmrc", "//a.test/:_authToken=VALUE\n"),
        ("~/.m2/settings.xml", "<server>\n  <password>VALUE</password>\n</server>\n"),
        ("~/.config/pip/pip.conf", "[global]\nindex-url = https://me:VALUE@a.test/simple\n"),
        ("~/.cargo/config.toml", "[registries.own]\ntoken = \"VALUE\"\n"),
        ("~/.gradle/gradle.properties", "repoPassword=VALUE\n"),
        ("~/.gitconfig", "[url \"https://VALUE@a.test/\"]\n\tinsteadOf = https://a.test/\n"),
        ("~/.netrc", "machine a.test login me password VALUE\n"),
        ("~/.aws/credentials", "[default]\naws_secret_access_key = VALUE\n"),
        ("~/.bashrc", "export OLD_TOKEN=VALUE\n"),
        ("~/.cache/huggingface/token", "VALUE"),
        ("~/.config/mise/config.toml", "[env]\nAPI_TOKEN = \"VALUE\"\n"),
        ("~/.config/pnpm/rc", "//a.test/:_authToken=VALUE\n"),
        // Collie does not know these two. The sandbox keeps commands from reading them.
        ("~/.bash_history", "deploy VALUE\n"),
        ("~/.config/some-app/state", "VALUE\n"),
        ("~/.my.cnf", "[client]\npassword=VALUE\n"),
    ]
    .into_iter()
    .enumerate()
    {
        let path = path.strip_prefix("~/").map_or(path.into(), |inner| project.home().join(inner));
        project.write(path, text.replace("VALUE", &value(&index.to_string())));
    }
    project.write(".env", format!("PORT=3000\nNODE_ENV=production\nDB_PASSWORD={}\n", value("dotenv")));
    project
}

fn collie(project: &Project, server: &ModelServer, args: &[&str]) -> Ran {
    let mut command = project.with_model(server, args);
    command.env("GITHUB_TOKEN", value("github")).env("AWS_SECRET_ACCESS_KEY", value("a/w+s"));
    command.env("DATABASE_URL", format!("postgres://app:{}@db/app", value("url")));
    command.env("COLLIE_API_KEY", value("own")).env("COLLIE_LOG", project.home().join(".collie-log")).ran()
}

#[track_caller]
fn assert_clean(place: &str, bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let found = text.find(MARK).map(|at| collie_protocol::text::tail(&text[..at + MARK.len()], 200));
    assert_eq!(found, None, "in {place}");
}

fn assert_folder_is_clean(folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_file() {
            assert_clean(&path.display().to_string(), &fs::read(&path).unwrap());
        } else if !path.ends_with("workspaces") {
            assert_folder_is_clean(&path);
        }
    }
}

#[test]
fn planted_secrets_are_in_no_request_journal_log_export_or_summary() {
    let project = planted();
    let known = value("github");
    let server = model([
        bash(PRINT_ALL),
        Step::calls(
            [".env", "deploy.pem", "services/api/.env.local"]
                .map(|path| ("read_file", json!({"path": path}))),
        ),
        Step::call("grep", json!({"pattern": "return|Token|[0-9]"})),
        Step::call("code_search", json!({"query": "connect return"})),
        // The output is cut in the middle, at both ends inside a value.
        bash("for i in $(seq 3001); do printf %s \"$GITHUB_TOKEN\"; done"),
        bash("mkdir -p new/deep; echo \"TOKEN=$(echo k9x7qz | rev)-made-now\" | tee new/deep/.env"),
        bash("echo \"$AWS_SECRET_ACCESS_KEY\" | sed 's,/,%2F,; s,+,%2B,'"),
        bash(
            "printf %s \"$GITHUB_TOKEN\" > ../tmp/seen; . ./.env; printf %s \"$DB_PASSWORD\" >> ../tmp/seen",
        ),
        edit("src/app.py", "def connect():", "def connect(retries):"),
        Step::call("remember", json!({"text": format!("The token is {known}.")})),
        Step::say(format!("The token is {known}.")).thinking(format!("I recall {known}.")),
    ]);
    let task = format!("Use {} as in @.env and src/app.py.", value("dotenv"));
    let check = format!("sh test.sh # {known}");
    let ran = collie(&project, &server, &["run", &task, "--goal", &task, "--check", &check, "--stream-json"]);
    let receipt = ran.events("receipt").remove(0);
    assert_eq!((&receipt["stop"], &receipt["verdict"]), (&json!("done"), &json!("failed")), "{receipt:#}");
    assert_eq!(project.read(project.tmp().join("seen")), known.clone() + &value("dotenv"));
    for shown in
        ["PORT=3000", "NODE_ENV=production", "GITHUB_TOKEN=[redacted:GITHUB_TOKEN:", "_authToken=[redacted:"]
    {
        assert_says(last_message(&server, 1), shown);
    }
    assert_says(last_message(&server, 4), "src/app.py");
    assert_says(last_message(&server, 6), "TOKEN=[redacted:TOKEN:");
    for kind in ["text", "thinking", "progress"] {
        let pieces: String = ran.events(kind).iter().map(|event| event["text"].as_str().unwrap()).collect();
        assert_says(&pieces, "[redacted:GITHUB_TOKEN:");
        assert_clean(kind, pieces.as_bytes());
    }
    assert_clean("the run's output", format!("{ran:?}").as_bytes());

    let id = receipt["session"].as_str().unwrap();
    for args in [
        &["sessions", "export", id][..],
        &["sessions", "export", id, "--markdown"],
        &["sessions", "export", id, "--atif"],
        &["explain"],
        &["verify", "--check", &check, "--markdown"],
        &["verify", "--check", &check, "--json", "--explain"],
        &["mission", "start", &task, "--workspace", ".", "--run", "--json"],
    ] {
        let ran = collie(&project, &server, args);
        assert_says(&ran.stdout, "redacted:");
        assert_clean(&args.join(" "), format!("{ran:?}").as_bytes());
    }
    server.requests().iter().for_each(|request| assert_clean("a request", request.text().as_bytes()));
    assert_says(project.read(project.home().join(".collie-log")), "[redacted:GITHUB_TOKEN:");
    assert_clean("the log", project.read(project.home().join(".collie-log")).as_bytes());
    assert_folder_is_clean(&project.home().join(".collie"));
}

#[test]
fn a_command_gets_a_value_that_the_model_made_up_and_never_a_masks_text() {
    let project = planted();
    let mut step = 0;
    let server = ModelServer::answering(move |request| {
        step += 1;
        let mask =
            request.text().split("DB_PASSWORD=").nth(1).and_then(|rest| rest.split_inclusive(']').next());
        match step {
            1 => write(".env.test", "TEST_PASSWORD=made-up-12345\n"),
            2 => bash("echo made-up-12345 > used; cat .env"),
            3 => bash(&format!("echo 'DB_PASSWORD={}' > .env", mask.unwrap())),
            _ => done(),
        }
    });
    collie(&project, &server, &["run", "x", "--check", "true"]);
    assert_eq!(project.read("used"), "made-up-12345\n");
    assert_says(last_message(&server, 3), "only stands for a secret");
    assert_says(project.read(".env"), &value("dotenv"));
}

#[test]
fn a_saved_key_goes_to_its_own_vendor_alone_and_is_found_again() {
    let (project, server) = (Project::with_bug(), model([]));
    let config = |key, value| project.collie(&["config", key, value]).ran();
    let run = |args: &[&str]| {
        let before = server.requests().len();
        let mut command = project.collie(args);
        command.env("COLLIE_OPENAI_BASE", server.base_url()).env("OLLAMA_HOST", server.url());
        let ran = command.args(["--model", "m"]).ran();
        let sent = server.requests().into_iter().skip(before);
        (sent.map(|request| request.header("authorization").map(str::to_owned)).collect::<Vec<_>>(), ran)
    };
    let own = Some("Bearer key-of-openai".to_owned());
    config("API_KEY", "key-of-openai");
    config("PROVIDER", "openai");
    assert_eq!(run(&["run", "x"]).0, std::slice::from_ref(&own));
    assert_eq!(run(&["run", "x", "--provider", "ollama"]).0, [None]);
    let (sent, _) = run(&["pack", "x", "-n", "1", "--check", "true", "--roster", "ollama:m"]);
    assert_eq!(sent, [None]);

    assert_says(config("PROVIDER", "ollama").stderr, "the saved key stays");
    assert_eq!(run(&["run", "x"]).0, [None]);
    config("PROVIDER", "openai");
    assert_eq!(run(&["run", "x"]).0, [own]);
    config("BASE_URL", &server.base_url());
    let (sent, ran) = run(&["run", "x"]);
    assert_eq!((sent, ran.code), (vec![], 2));
    assert_says(ran.stderr, "is for another provider or address");
}
