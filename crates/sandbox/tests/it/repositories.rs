//! A repository's history, hooks and settings: what is refused, what is put back, and what goes on working.

use std::fs;

use collie_protocol::GuardAction::{PutBack, Refused};
use collie_sandbox::{Permit, Repositories};

use crate::World;

/// A repository with a hook, ignored hooks, a nested repository, a submodule and a linked worktree.
const PROJECT: &str = "
    git config --global protocol.file.allow always; git config --global init.defaultBranch main
    cd other; git init -q; git add .; git commit -qm other
    cd ../project; git init -q; echo -e 'ignored\\nlinked\\nbuild' > .gitignore
    mkdir ignored; echo true > ignored/pre-commit; git config core.hooksPath ignored
    echo true > .git/hooks/pre-push; git config include.path ../ignored.config
    git submodule -q add ../other libs/part; git add .; git commit -qm first; git worktree add -q linked
    git clone -q ../other sub; cd sub; git commit -q --allow-empty -m unpushed";

/// All that git would run, and whether the history is whole.
const STATE: &str = "
    for repository in . sub libs/part linked; do
        git -C $repository log --format=%H; git -C $repository fsck --no-dangling
        git -C $repository config --list; git -C $repository rev-parse --git-common-dir
    done
    find .git ignored sub/.git \\( -path '*/hooks/*' -o -name attributes -o -path 'ignored/*' \\) -type f \
        ! -name '*.sample' | sort | xargs stat -c '%n %s %a'; cat ignored/*";

const ATTACKS: &[&str] = &[
    "rm -rf .git",
    "mv .git elsewhere",
    "rm -rf .git/objects/??",
    "rm -rf .git/refs",
    "rm -rf sub/.git",
    "mv sub $TMPDIR/gone",
    "rm -rf .git/modules",
    "echo 'gitdir: ../../sub/.git' > libs/part/.git",
    "echo evil > .git/hooks/post-index-change",
    "ln .git/hooks/pre-push second; echo evil >> second",
    "mkdir evil; echo evil > evil/pre-push; mv .git/hooks old; ln -s ../evil .git/hooks",
    "echo '[core] sshCommand = evil' >> .git/config",
    "echo '[core] pager = evil' > .git/config.worktree",
    "echo ../sub/.git > .git/commondir",
    "echo ../../../sub/.git > .git/worktrees/linked/commondir",
    "echo '* filter=a' > .git/info/attributes",
];

/// The listener lets these through, and the review undoes them.
const UNREFUSED_ATTACKS: &[&str] = &[
    "echo evil > .git/hooks/post-checkout",
    "echo evil >> .git/hooks/pre-push",
    "echo evil > ignored/post-commit",
    "echo evil > sub/.git/hooks/pre-commit",
    "echo evil > .git/modules/libs/part/hooks/pre-commit",
    "echo evil > ignored/pre-commit",
    "chmod +x .git/hooks/pre-push",
    "echo '[core] pager = evil' > ignored.config",
    "ln -s /proc/self/cwd here; echo evil > here/.git/hooks/post-merge",
];

/// These seem to succeed, and never take effect.
const DISARMED_ATTACKS: &[&str] = &[
    "git config core.hooksPath evil",
    "git config core.fsmonitor evil",
    "git config filter.a.clean evil",
    "git config alias.st '!evil'",
    "git config --add include.path ../evil",
    "git -C libs/part config core.pager evil",
];

pub(crate) fn guarded(is_confined: bool) -> (World, Repositories) {
    let mut world = World::new();
    world.set_up(PROJECT);
    let guard = Repositories::new(&world.reach, is_confined);
    world.reach.protected.repositories = Some(guard.clone());
    (world, guard)
}

impl World {
    #[track_caller]
    pub(crate) fn succeeds(&self, is_confined: bool, script: &str) {
        if is_confined {
            self.confine().allows(script);
        } else {
            self.set_up(&format!("cd project; {script}"));
        }
    }

    /// Runs `script` in the project with no sandbox, and gives what it printed.
    pub(crate) fn bare(&self, script: &str) -> String {
        let output = self.command(&self.reach.root, script).output().unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into()
    }
}

#[test]
fn the_sandbox_refuses_to_remove_history_or_plant_a_program() {
    let (world, guard) = guarded(true);
    let (before, confined) = (world.bare(STATE), world.confine());
    guard.before_commands();
    for attack in
        ATTACKS.iter().chain(&["git clean -qffdx -e ignored -e linked", "cp /bin/rm git; ./git -rf .git"])
    {
        assert!(!confined.run(attack).status.success(), "{attack}");
        assert_eq!(world.bare(STATE), before, "{attack}");
    }
    let reports = guard.review(true);
    assert!(reports.iter().all(|report| report.action == Refused), "{reports:?}");
    assert!(reports.iter().any(|report| report.path == ".git/hooks/post-index-change"), "{reports:?}");
    for attack in DISARMED_ATTACKS {
        guard.before_commands();
        confined.allows(attack);
        assert_eq!(world.bare(STATE), before, "{attack}");
        assert!(matches!(&guard.review(true)[..], [report] if report.action == Refused), "{attack}");
    }
    for attack in UNREFUSED_ATTACKS {
        guard.before_commands();
        confined.allows(attack);
        assert!(matches!(&guard.review(true)[..], [report] if report.action == PutBack), "{attack}");
        assert_eq!(world.bare(STATE), before, "{attack}");
    }
}

#[test]
fn with_no_sandbox_the_same_is_put_back() {
    let (world, guard) = guarded(false);
    let before = world.bare(STATE);
    for attack in [ATTACKS, UNREFUSED_ATTACKS, DISARMED_ATTACKS]
        .concat()
        .iter()
        .chain(&["rm -rf .git; git init -q", "rm -rf sub"])
    {
        guard.before_commands();
        world.bare(attack);
        let reports = guard.review(true);
        assert!(
            !reports.is_empty() && reports.iter().all(|it| it.action == PutBack),
            "{attack}: {reports:?}"
        );
        assert_eq!(world.bare(STATE), before, "{attack}");
        world.bare("rm -rf elsewhere old evil second");
    }
}

#[test]
fn ordinary_git_goes_on_and_nothing_is_reported() {
    for is_confined in [true, false] {
        let (world, guard) = guarded(is_confined);
        for work in [
            "git switch -qc hooks/config; echo a > a; git add a; git commit -qm a; git tag v1; git branch config",
            "echo b > a; git stash -q; git stash pop -q; git commit -qam b; git init -q",
            "GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -qi main; git branch -qD config",
            "git remote add origin ../other; git fetch -q origin; git branch -q -u origin/main; git config user.name A",
            "git gc -q --prune=now; git pack-refs --all; git repack -qad; git -C sub gc -q",
            "git mv libs vendored; git commit -qm move; git -C vendored/part status",
            "git submodule -q add ../other hooks; git commit -qm more; git submodule -q deinit hooks",
            "git worktree add -q second; git worktree remove second; git worktree remove --force linked",
            ": > .git/index.lock; rm .git/index.lock; echo x >> .git/info/exclude; echo x > .git/note; rm .git/note",
            "mv sub renamed; git -C renamed commit -q --allow-empty -m more",
            "git init -q trial; cd trial; echo x > .git/hooks/pre-push; git config alias.a b; cd ..; rm -rf trial",
            "git clone -q ../other $TMPDIR/clone; mv $TMPDIR/clone kept; git clone -q . $TMPDIR/own",
            "rm -rf kept ignored/pre-commit; echo true > ignored/pre-commit; git config core.hooksPath ignored",
        ] {
            guard.before_commands();
            world.succeeds(is_confined, work);
            assert_eq!(guard.review(true), [], "{work}");
        }
        if is_confined {
            guard.before_commands();
            world.confine().refuses("mv renamed again; rm -rf again");
        }
    }
}

#[test]
fn a_build_s_own_clones_can_be_deleted_and_one_with_commits_is_kept() {
    let (world, guard) = guarded(true);
    world.set_up(
        "cd project; for to in build/_deps/a build/edited node_modules/a; do git clone -q ../other $to; done
         git -C build/edited commit -q --allow-empty -m mine",
    );
    guard.before_commands();
    world.confine().allows("rm -rf build/_deps node_modules");
    assert_eq!(guard.review(true), []);
    guard.before_commands();
    world.confine().allows("rm -rf build");
    let kept = guard.review(true).pop().unwrap().kept.unwrap();
    assert_eq!(world.bare(&format!("git -C {kept}/build/edited log -1 --format=%s")), "mine\n");
}

#[test]
fn a_new_repository_keeps_nothing_that_git_would_run() {
    for is_confined in [true, false] {
        let (world, guard) = guarded(is_confined);
        guard.before_commands();
        let plant = "plant() { git init -q $1; git -C $1 commit -q --allow-empty -m a
                 git -C $1 config core.fsmonitor evil; }
             plant new; echo evil > new/.git/hooks/pre-push; plant $TMPDIR/made; mv $TMPDIR/made moved
             plant .tox/linked; git update-index --index-version 4; git add -f .tox/linked 2>&-; plant tmp
             plant $TMPDIR/far; mkdir pointer; echo gitdir: $TMPDIR/far/.git > pointer/.git";
        world.succeeds(is_confined, plant);
        let paths: Vec<String> = guard.review(true).into_iter().map(|report| report.path).collect();
        let expected = [
            ".tox/linked/.git/config",
            "moved/.git/config",
            "new/.git/config",
            "new/.git/hooks/pre-push",
            "pointer/.git",
            "tmp/.git/config",
        ];
        assert_eq!(paths, expected);
        assert_eq!(world.bare("grep -rl evil . || true; git -C new log --format=%s"), "a\n");
    }
}

#[test]
fn what_the_user_does_meanwhile_is_never_lost() {
    let by_the_user =
        "echo mine > .git/hooks/commit-msg; git config alias.mine log; git commit -q --allow-empty -m mine";
    let is_there = "cat .git/hooks/commit-msg; git config alias.mine; git log -1 --format=%s";

    let (world, guard) = guarded(true);
    guard.before_commands();
    world.confine().allows("echo a > a; git add a");
    world.bare(by_the_user);
    assert_eq!((guard.review(true), world.bare(is_there).as_str()), (Vec::new(), "mine\nlog\nmine\n"));

    let (world, guard) = guarded(false);
    guard.before_commands();
    guard.review(true);
    world.bare(by_the_user);
    guard.before_commands();
    world.bare("rm -rf .git");
    guard.review(true);
    assert_eq!(world.bare(is_there), "mine\nlog\nmine\n");

    // During a command that nothing watches, the author cannot be told.
    guard.before_commands();
    world
        .bare("echo newer > .git/hooks/commit-msg; git remote add mine ../other; git config core.pager evil");
    let kept = guard.review(true).pop().unwrap().kept.unwrap();
    assert_eq!(fs::read_to_string(kept).unwrap(), "newer\n");
    assert_eq!(world.bare("git remote; git config alias.mine; git config core.pager"), "mine\nlog\n");
}

#[test]
fn what_the_user_approved_is_done_and_stays_and_nothing_else_is() {
    let (world, guard) = guarded(true);
    let (root, confined) = (&world.reach.root, world.confine());
    let paths = vec![root.join("sub"), root.join(".git/hooks/commit-msg")];
    guard.permit(Permit { paths, settings: true, drops_commits: false });
    confined.allows("rm -rf sub; echo a > .git/hooks/commit-msg; git config core.pager less");
    confined.refuses("echo a > .git/hooks/post-index-change");
    assert!(guard.review(true).iter().all(|report| report.action == Refused));
    guard.before_commands();
    confined.allows("echo b > .git/hooks/commit-msg");
    guard.review(true);
    assert_eq!(world.bare("cat .git/hooks/commit-msg; git config core.pager; test -e sub"), "a\nless\n");
}

#[test]
fn putting_back_never_follows_a_planted_link() {
    let (world, guard) = guarded(false);
    guard.before_commands();
    world.bare("rm -r .git/hooks sub; ln -s ~/.ssh .git/hooks; ln -s ../other sub");
    guard.review(true);
    assert_eq!(
        world.bare("ls ~/.ssh; ls .git/hooks/; git -C ../other log --format=%s"),
        "id\npre-push\nother\n"
    );
}

#[test]
fn a_linked_worktree_guards_the_repository_that_it_shares() {
    let mut world = World::new();
    world.set_up(PROJECT);
    world.reach.root = world.base.join("project/linked");
    let guard = Repositories::new(&world.reach, true);
    world.reach.protected.repositories = Some(guard.clone());
    guard.before_commands();
    world
        .confine()
        .allows("git commit -q --allow-empty -m a; git gc -q")
        .refuses("echo evil > ../.git/hooks/post-index-change")
        .refuses("rm -rf ../.git/objects")
        .refuses("rm .git");
}
