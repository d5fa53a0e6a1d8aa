use collie_host::Dialect;

use crate::*;

#[track_caller]
fn expect(world: &World, expected: Is, commands: &[&str]) {
    for command in commands {
        let effect = Effect::Command { command: command.to_string(), unconfined: false };
        assert_eq!(Is::from(world.policy.rule_in(Dialect::PowerShell, &effect)), expected, "{command}");
    }
}

fn without_a_sandbox() -> World {
    let mut world = World::new();
    world.policy.confined = false;
    world
}

#[test]
fn plain_commands_of_known_programs_run_unasked() {
    let commands = [
        "cargo test 2>&1 | Select-Object -Last 5",
        r"cd src; npm.cmd test && git commit -m 'a $b (c)'",
        r".\test.ps1",
        r"Get-Content src\main.rs",
    ];
    expect(&without_a_sandbox(), Is::Allowed, &commands);
}

#[test]
fn whatever_is_not_understood_is_asked_about() {
    let commands = [
        "iex 'x'",
        "Set-Content a b",
        r"Remove-Item src\a",
        "echo (Stop-Computer)",
        "echo \"$(Stop-Computer)\"",
        "echo 'a\u{2019}; Stop-Computer; \u{2018}b'",
        "echo a\rStop-Computer",
        r"echo a\; Stop-Computer",
        "& 'Stop-Computer'",
        "ls | % { kill $_ }",
        "cmd /c dir",
        "GIT.exe push",
        r"Get-Content ..\home\.ssh\id",
    ];
    expect(&without_a_sandbox(), Is::Asked, &commands);
}

#[test]
fn no_mode_deletes_outside_the_project_unasked() {
    let mut world = without_a_sandbox();
    (world.policy.mode, world.policy.sandbox_off) = (Mode::Auto, true);
    expect(&world, Is::Denied, &[r"Remove-Item -Recurse ..\proj-2", "del ~"]);
    expect(&world, Is::Asked, &["[IO.Directory]::Delete($HOME)", "ls .. | % { ri $_ }"]);
}
