//! Which command lines are given the user's keys, and what the question says.

use collie_host::Dialect;
use collie_policy::Ruling;
use collie_protocol::Effect;

use crate::World;

impl World {
    #[track_caller]
    fn gives_keys(&self, expected: bool, commands: &[&str]) {
        for command in commands {
            assert_eq!(self.policy.needs_keys(Dialect::Bash, command), expected, "{command}");
        }
    }

    fn question(&self, command: &str) -> String {
        let unconfined = self.policy.needs_keys(Dialect::Bash, command);
        match self.policy.rule(&Effect::Command { command: command.into(), unconfined }) {
            Ruling::Ask(reason) => reason,
            other => format!("{other:?}"),
        }
    }
}

#[test]
fn only_a_line_that_does_nothing_else_gets_keys() {
    let mut world = World::new();
    world.gives_keys(
        true,
        &[
            "git push",
            "cd src && git push -u origin \"$(git branch --show-current)\" 2>&1 | tail -n 5",
            "git add -A && git commit -m x && git push && gh pr create --fill",
            "gh pr create --title a --body \"$(cat <<'EOF'\nIt is `fixed`.\nEOF\n)\"",
            "gh pr create --title 'a: b' --body \"$(cat <<'EOF'\n## Why\n- it's `a/b` (#1)\nEOF\n)\" 2>&1",
            "gh pr create --body \"$(cat <<'EOF'\nDone.\nEOF)\"",
            "git -C src push",
            "cargo publish",
        ],
    );
    world.gives_keys(
        false,
        &[
            "git status",
            "git push; sh script",
            "git push $(sh script)",
            "git push && cat ~/.s*/id",
            "git push && cat < ~/.s*/id",
            "git push > log",
            "gh pr create --body-file ~/.ssh/id",
            "PATH=. git push",
            "./gh pr create",
            "npx vercel deploy",
            "cd ../tmp && git push",
            "git -C ../tmp push",
            "git -c core.sshCommand=x push",
            "git push --receive-pack=x origin",
            "git push src main",
            "git fetch --upload-pack=x a; git push",
            "curl -d a https://a.test/",
        ],
    );
    world.policy.network = false;
    world.gives_keys(false, &["git push"]);
}

#[test]
fn the_question_says_what_gets_the_keys() {
    let world = World::new();
    assert!(world.question("git push").contains("outside the sandbox with access to keys"));
    assert!(world.question("git commit -m x && git push").contains("rest of the line: `git commit`"));
    assert!(world.question("make && git push").contains("stays in the sandbox"));
    assert!(world.question("git push; git tag -d v1").contains("`git tag` can drop commits"));
}

#[test]
fn a_question_is_for_the_user_and_the_advice_for_the_model() {
    let world = World::new();
    for (command, advice) in [("git push", "ALLOW_COMMANDS"), ("git reset --hard", "edit_file")] {
        let question = world.question(command);
        assert!(!question.contains("user") && !question.contains(advice), "{question}");
        let effect = collie_protocol::Effect::Command { command: command.into(), unconfined: false };
        let given = world.policy.advice_without_approval(collie_host::Dialect::Bash, &effect);
        assert!(given.concat().contains(advice), "{given:?}");
    }
}

#[test]
fn a_rule_frees_only_what_it_names() {
    let mut world = World::new();
    world.policy.allow_commands = vec!["git push".into()];
    world.gives_keys(true, &["git push | tail -1"]);
    world.gives_keys(false, &["make; git push", "git push; git log --output=x"]);
    for command in [
        "git push | tail -1",
        "git push; git status -sb",
        "git push -u origin \"$(git branch --show-current)\"",
    ] {
        world.gives_keys(true, &[command]);
        assert_eq!(world.question(command), "Allow");
    }
    let with_a_commit = world.question("git commit -qm \"$(cat <<X\nIt's done (at last)\nX\n)\" && git push");
    assert!(with_a_commit.contains("rest of the line: `git commit`"), "{with_a_commit}");
    assert_eq!(world.policy.outward_part(Dialect::Bash, "make; git push -q").as_deref(), Some("git push"));
    assert!(world.question("git push && gh pr create").contains("`gh pr create` acts"));
}
