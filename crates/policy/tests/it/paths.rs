use crate::Is::{Allowed, Asked, Denied};
#[cfg(unix)]
use crate::MODES;
use crate::World;

#[cfg(unix)]
#[test]
fn a_write_is_judged_by_where_it_really_lands() {
    let mut world = World::new();
    world.link("proj/out", "../proj-2");
    world.link("proj/dangling", "../proj-2/new/file");
    world.link("proj/inner", "src");
    world.link("proj/loop", "loop");
    for path in ["proj/new/deep/a", "proj/inner/a", "proj/src/../a", "tmp/a"] {
        assert_eq!(world.write(path), Allowed, "{path}");
    }
    for path in
        ["proj-2/a", "proj/../proj-2/a", "proj/out/a", "proj/dangling", "proj/out/../a", "proj/no/../out/a"]
    {
        assert_eq!(world.write(path), Asked, "{path}");
    }
    assert_eq!((world.write("proj/loop"), world.read("proj/loop/a")), (Denied, Denied));
    world.policy.writable = vec![world.base.join("proj-2")];
    assert_eq!(world.write("proj/out/a"), Allowed);
}

#[cfg(unix)]
#[test]
fn hidden_paths_are_denied_in_every_mode_however_they_are_reached() {
    let mut world = World::new();
    world.link("proj/keys", "../home/.ssh");
    world.link("home/.aws", "../proj-2");
    world.hide(&["*.pem".into()]);
    for mode in MODES {
        world.policy.mode = mode;
        for path in [
            "home/.ssh/id",
            "proj/keys/id",
            "proj/../home/.collie/settings.json",
            "proj-2/credentials",
            "home/.history",
            "proj/src/a.pem",
        ] {
            assert_eq!((world.read(path), world.write(path)), (Denied, Denied), "{path}");
        }
        assert_eq!(world.read("home/ssh-notes"), Allowed);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn collie_s_own_environment_is_not_a_file_to_read() {
    let world = World::new();
    for path in ["/proc/self/environ", "/proc/thread-self/environ", "/proc/self/mem", "/dev/fd/../environ"] {
        assert_eq!(world.read(path), Denied, "{path}");
    }
    assert_eq!(world.read("/proc/cpuinfo"), Allowed);
}

#[test]
fn a_workspace_inside_a_hidden_folder_is_open_but_one_around_it_opens_nothing() {
    let mut world = World::new();
    world.policy.root = world.base.join("home/.collie/copy");
    world.hide(&[]);
    assert_eq!(
        (world.write("home/.collie/copy/a"), world.read("home/.collie/settings.json")),
        (Allowed, Denied)
    );
    world.policy.root = world.base.join("home");
    world.hide(&[]);
    assert_eq!((world.write("home/a"), world.read("home/.ssh/id")), (Allowed, Denied));
}

#[test]
fn a_home_inside_temp_is_not_temp() {
    let mut world = World::new();
    world.policy.temp = world.base.clone();
    assert_eq!((world.write("scratch"), world.write("home/notes")), (Allowed, Asked));
    world.commands_are(Denied, &["rm -rf ~/work", "rm -rf ~", "rm -rf $TMPDIR/*"]);
}

#[cfg(unix)]
#[test]
fn what_git_and_collie_would_run_cannot_be_changed_unasked() {
    let mut world = World::new();
    world.link("proj/shortcut", ".git/hooks");
    for mode in [MODES[1], MODES[3]] {
        world.policy.mode = mode;
        for path in [
            ".git/hooks/pre-commit",
            ".git/config",
            ".collie/hooks.json",
            "sub/.git",
            "shortcut/x",
            ".GIT/config",
        ] {
            assert_eq!(world.write(&format!("proj/{path}")), Asked, "{path}");
        }
        assert_eq!((world.write("proj/.gitignore"), world.read("proj/.git/config")), (Allowed, Allowed));
        world.commands_are(
            Asked,
            &[
                "echo x > .git/hooks/pre-commit",
                "cp a .collie/",
                "git config core.hooksPath x",
                "rm -rf .git",
            ],
        );
    }
}
