use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use collie_host::process::is_alive;
use collie_host::{Dialect, Ending, Environment, Finished, Processes, Script, Settings, Shell, settings};
use collie_protocol::CancellationToken;

const MINUTE: Duration = Duration::from_secs(60);
/// Starts a process that would outlive its shell, and prints its id.
const START_ANOTHER: &str =
    "[Diagnostics.Process]::Start((Get-Process -Id $PID).Path, '-NoProfile -Command Start-Sleep 600').Id";

/// This computer's, with nothing that leads to Git Bash.
fn without_bash() -> Environment {
    let own = Environment::of_this_process();
    let mut environment = own.essentials();
    environment
        .set("PATH", own.find_program("pwsh").as_deref().and_then(Path::parent).unwrap_or(Path::new("")));
    ["programfiles", "LocalAppData"].iter().for_each(|name| environment.set(name, ""));
    environment
}

fn id_in(output: &str) -> u32 {
    output.trim().parse().map_err(|_| output).unwrap()
}

fn script(command: &str) -> Script<'_> {
    Script { command, cwd: Path::new(r"C:\"), unconfined: false, pipefail: true, max_output: 3000 }
}

async fn run(environment: Environment, processes: &Processes, command: &str) -> Finished {
    let shell = Shell::new(environment, None, processes.clone());
    shell.run(script(command), MINUTE, &CancellationToken::new(), &|_| {}).await.unwrap()
}

#[tokio::test]
async fn powershell_fails_when_its_command_does() {
    assert_eq!(Shell::new(without_bash(), None, Processes::default()).dialect(), Dialect::PowerShell);
    for (command, exit) in [
        ("'fine' # a comment", 0),
        ("exit 3", 3),
        ("& $env:ComSpec /c exit 4 | Select-Object -Last 1", 4),
        ("no-such-program", 1),
        ("Get-Item missing", 1),
        ("throw 'no'", 1),
        ("'unfinished", 1),
    ] {
        let finished = run(without_bash(), &Processes::default(), command).await;
        assert_eq!(finished.ending, Ending::Exited(exit), "{command}: {}", finished.output);
    }
}

#[tokio::test]
async fn powershell_is_given_a_long_command_as_it_is_and_all_its_output_is_kept() {
    let command =
        format!("# {}\n'語 \"a\" %OS% \\\\\"'; [pscustomobject]@{{ last = 'row' }}", "x".repeat(100_000));
    let output = run(without_bash(), &Processes::default(), &command).await.output;
    assert!(output.starts_with("語 \"a\" %OS% \\\\\"") && output.contains("row"), "{output}");
}

#[tokio::test]
async fn a_process_that_outlives_its_shell_lives_until_the_end() {
    let processes = Processes::default();
    let id = id_in(&run(without_bash(), &processes, START_ANOTHER).await.output);
    assert!(is_alive(id));
    processes.end_all().await;
    assert!(!is_alive(id));
}

#[tokio::test]
async fn cancelling_ends_a_grandchild() {
    let (cancel, seen) = (CancellationToken::new(), Mutex::new(String::new()));
    let on_output = |line: &str| {
        seen.lock().unwrap().push_str(line);
        cancel.cancel();
    };
    let (shell, command) =
        (Shell::new(without_bash(), None, Processes::default()), format!("{START_ANOTHER}; Start-Sleep 600"));
    assert_eq!(
        shell.run(script(&command), MINUTE, &cancel, &on_output).await.unwrap().ending,
        Ending::Cancelled
    );
    assert!(!is_alive(id_in(&seen.lock().unwrap())));
}

#[tokio::test]
#[ignore = "needs bash"]
async fn bash_is_preferred_and_is_given_a_command_as_it_is() {
    let mut environment = without_bash();
    environment.set("PATH", std::env::var_os("COLLIE_E2E_PATH").unwrap());
    let finished =
        run(environment, &Processes::default(), r#"echo '語 "a" \\" * %OS%|' $((1 + 2)); exit 3"#).await;
    assert_eq!(finished.ending, Ending::Exited(3));
    assert!(finished.output.ends_with("語 \"a\" \\\\\" * %OS%| 3\n"), "{}", finished.output);
}

#[test]
fn a_batch_file_is_found_by_its_bare_name_and_an_argument_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("tool", "#!/bin/sh");
    write("tool.cmd", "@echo ran>ran\r\n");
    write("shim.cmd", "\"%dp0%\\real.exe\"   %*\r\n");
    let mut environment = without_bash();
    environment.set("Path", folder.path());
    let command = |name| environment.command(environment.find_program(name).unwrap());
    command("tool").arg("a & echo x>escaped").current_dir(&folder).output().unwrap();
    assert_eq!(["ran", "escaped"].map(|name| folder.path().join(name).exists()), [true, false]);
    assert_eq!(command("shim").get_program(), folder.path().join("real.exe"));
}

#[test]
#[ignore = "needs a throw-away Windows"]
fn a_key_goes_to_the_credential_manager_and_comes_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings.json");
    let load = || Settings::load(&path, &Environment::default()).unwrap();
    load().save_pasted_key("dummy-key-1234").unwrap();
    assert!(!std::fs::read_to_string(&path).unwrap().contains("dummy"));
    let loaded = load();
    loaded.unlock_key().unwrap();
    let destination = collie_protocol::Destination { provider: "any", address: None, is_inferred: true };
    assert_eq!(loaded.credentials()[0].key_for(destination), Some(Ok("dummy-key-1234".into())));
    assert!(loaded.shown(settings::API_KEY).contains("keyring"));
    loaded.discard_keys();
    assert!(load().unlock_key().is_err());
}
