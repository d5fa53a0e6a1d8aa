//! What projects' own scripts do to repositories: it works, and nothing of the user's is lost.

use std::time::{Duration, Instant};

use collie_protocol::GuardAction::{Kept, PutBack};
use collie_sandbox::{Permit, Repositories};

use crate::World;
use crate::repositories::guarded;

fn command(
    world: &World,
    guard: &Repositories,
    is_confined: bool,
    script: &str,
) -> Vec<collie_protocol::Guarded> {
    guard.before_commands();
    world.succeeds(is_confined, script);
    guard.review(true)
}

#[test]
fn a_suite_replaces_its_repository_and_only_the_first_time_is_news() {
    let suite = "rm -rf .scratch; git init -q .scratch/r; git -C .scratch/r commit -q --allow-empty -m made";
    for is_confined in [true, false] {
        let (mut world, _) = guarded(is_confined);
        world.bare(&format!("echo .scratch/ >> .gitignore; {}", suite.replace("made", "mine")));
        let mut run = |script| {
            let guard = Repositories::new(&world.reach, is_confined);
            world.reach.protected.repositories = Some(guard.clone());
            command(&world, &guard, is_confined, script)
        };
        let (first, second, moved) = (run(suite), run(suite), run("mv .scratch/r .scratch/s"));
        let last = run("rm -rf .scratch");
        assert_eq!((second, moved), (Vec::new(), Vec::new()));
        for (reports, name, subject) in [(first, "r", "mine\n"), (last, "s", "made\n")] {
            assert!(
                matches!(&reports[..], [only] if only.action == Kept && only.path == ".scratch"),
                "{reports:?}"
            );
            let kept = reports[0].kept.as_ref().unwrap();
            assert_eq!(world.bare(&format!("git -C {kept}/.scratch/{name} log --format=%s")), subject);
        }
    }
}

const WORK: &str = "
    for name in keep tagged; do git switch -qc $name main; git commit -q --allow-empty -m $name; done
    git tag -am v1 v1; git switch -q main; git branch -qD tagged; git branch merged; git pack-refs --all
    for text in one two; do echo $text > file; git stash -q; done; touch -d yesterday file";
const DROP: &str = "git branch -qD keep merged; git tag -d v1; git stash clear
    git reflog expire --expire=now --all; git gc -q --prune=now";

#[test]
fn what_a_script_drops_comes_back_unless_the_user_approved() {
    let state =
        "git log --format=%s keep v1 --; git stash list; git show stash@{1}:file; git fsck --no-dangling";
    for is_confined in [true, false] {
        let (world, guard) = guarded(is_confined);
        world.bare(WORK);
        let before = world.bare(state);
        let reports = command(&world, &guard, is_confined, DROP);
        let paths: Vec<&str> = reports.iter().filter(|it| it.action == PutBack).map(|it| &*it.path).collect();
        assert_eq!(paths, [".git/refs/heads/keep", ".git/refs/tags/v1", ".git/refs/stash"], "{reports:?}");
        assert_eq!(world.bare(state), before);

        let moved = command(&world, &guard, is_confined, "git tag -f v1").pop().unwrap();
        assert_eq!(world.bare(&format!("git log -1 --format=%s {}", moved.kept.unwrap())), "tagged\n");

        guard.permit(Permit { drops_commits: true, ..Permit::default() });
        world.succeeds(is_confined, "git branch -qD keep; git stash clear");
        assert_eq!(
            (guard.review(true), world.bare("git branch -l keep; git stash list")),
            (vec![], "".into())
        );
    }
}

#[test]
fn amending_rebasing_and_popping_are_silent() {
    for is_confined in [true, false] {
        let (world, guard) = guarded(is_confined);
        world.bare(WORK);
        for work in [
            "git stash pop -q; git commit -qam two",
            "git commit -q --amend -m other",
            "git rebase -q main keep; git branch -m renamed; git commit -q --allow-empty --amend -m a",
            "git stash branch old",
        ] {
            assert_eq!(command(&world, &guard, is_confined, work), [], "{work}");
        }
    }
    let (world, guard) = guarded(true);
    world.bare(WORK);
    guard.before_commands();
    world.confine().allows("git commit -q --allow-empty -m a");
    world.bare("git branch -D keep; git stash clear");
    assert_eq!(guard.review(true), []);
}

#[test]
fn installing_a_hook_succeeds_and_does_not_last() {
    let (world, guard) = guarded(true);
    world.bare("echo true > same; chmod +x same .git/hooks/pre-push");
    for install in ["cp same .git/hooks/pre-push", "install -m755 same .git/hooks/pre-push", "chmod -R g+w ."]
    {
        assert_eq!(command(&world, &guard, true, install), [], "{install}");
    }
    guard.before_commands();
    world.confine().allows("ln -sf ../../same .git/hooks/pre-push; cp same .git/hooks/pre-commit");
    // With no review, as under a job that goes on running.
    let (hooks, started) = (world.reach.root.join(".git/hooks"), Instant::now());
    while guard.reports().len() < 2 {
        assert!(started.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(50));
    }
    assert!(!hooks.join("pre-commit").exists() && !hooks.join("pre-push").is_symlink());
}

#[test]
fn only_the_user_s_own_repositories_ask_for_their_signing_key() {
    let (world, _) = guarded(true);
    world.bare("git config --global commit.gpgsign true; git config --global gpg.program false");
    let confined = world.confine();
    for folder in ["$TMPDIR/a", "build/a", "new"] {
        confined.allows(&format!("git init -q {folder}; git -C {folder} commit -q --allow-empty -m a"));
    }
    for folder in [".", "sub", "linked", "libs/part"] {
        let output = confined.run(&format!("git -C {folder} commit -q --allow-empty -m a"));
        assert!(String::from_utf8_lossy(&output.stderr).contains("failed to sign"), "{folder}: {output:?}");
    }
}

#[test]
fn a_filter_other_than_git_lfs_counts_as_the_project_s_code() {
    let (world, guard) = guarded(true);
    world.bare("git config --global filter.lfs.clean 'git-lfs clean -- %f'; git config diff.tool vimdiff");
    assert!(!guard.has_file_drivers());
    world.bare("git config filter.strip.clean .venv/bin/nbstripout");
    assert!(guard.has_file_drivers());
}

#[test]
fn tools_get_their_settings_without_the_logins_and_npm_none_of_pnpm_s() {
    let mut world = World::new();
    world
        .write("home/.config/pdm/config.toml", "[pypi.a]\nurl = \"https://a.test\"\npassword = \"secret\"\n");
    world.write("other/bin/pnpm", "");
    world.write("project/package.json", "{}");
    world.set("PATH", format!("{}/other/bin:/usr/bin:/bin", world.base.display()));
    let confined = world.confine();
    assert_eq!(confined.run("cat $PDM_CONFIG_FILE").stdout, b"[pypi.a]\nurl = \"https://a.test\"\n");
    confined.refuses("echo >> $PDM_CONFIG_FILE");
    confined
        .allows("test -z \"$npm_config_store_dir\"")
        .allows("test -n \"$npm_config_store_dir\" # pnpm add");
}
