//! The fuzz target for shell commands, which are only read and never run. See CONTRIBUTING.md.

use collie_host::Dialect;
use collie_protocol::{Effect, Mode};
use collie_sandbox::{Hidden, Reach};

use crate::{Policy, Ruling};

/// Rules on a command with no sandbox, where all that is found in it matters. True if bash may run it, asked or not.
pub fn shell_risk(bytes: &[u8]) -> bool {
    let home = std::env::temp_dir().join("collie-fuzz-home");
    let policy = Policy {
        mode: Mode::Project,
        root: home.join("project"),
        cwd: home.join("project/src"),
        temp: home.join("tmp"),
        hidden: Hidden::of(Reach::new(
            home.join("project"),
            home.clone(),
            home.join("tmp"),
            home.join(".collie"),
        )),
        home,
        writable: Vec::new(),
        confined: false,
        sandbox_off: false,
        network: true,
        allow_commands: vec!["git push".into()],
        allow_domains: Vec::new(),
        allow_tools: Vec::new(),
    };
    let effect = Effect::Command { command: String::from_utf8_lossy(bytes).into(), unconfined: false };
    policy.rule_in(Dialect::PowerShell, &effect);
    let is_refused = |policy: &Policy| matches!(policy.rule(&effect), Ruling::Deny(_));
    if !is_refused(&policy) {
        return true;
    }
    assert!(is_refused(&Policy { mode: Mode::Auto, sandbox_off: true, ..policy }), "a mode opened it");
    false
}

#[test]
fn the_seeds_are_read() {
    collie_testkit::assert_seeds_are_read("shell_risk", shell_risk);
}
