use std::path::Path;

use crate::World;

fn with_rust(world: &mut World) {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    world.set("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", toolchain.display()));
}

fn with_outside_programs(world: &mut World) {
    world.set("PATH", std::env::var_os("COLLIE_E2E_PATH").expect("COLLIE_E2E_PATH must be set"));
}

/// Where the gate keeps its copies.
fn move_into_state(world: &mut World) {
    world.write("home/.collie/scratch/copy/.keep", "");
    world.reach.root = world.reach.state_dir.join("scratch/copy");
}

#[test]
fn the_usual_devices_and_shared_memory_work() {
    World::new()
        .confine()
        .allows("echo x > /dev/null; echo x > /dev/stderr; head -c1 /dev/urandom /dev/zero; cat <(echo x)")
        .allows("exec 3<> /dev/ptmx; stty -a <&3")
        .allows("name=$(mktemp -p /dev/shm); echo x > $name; rm $name")
        .allows("mkfifo pipe; printf '#!/bin/sh\\n' > tool; chmod +x tool; ./tool");
}

#[test]
fn renames_and_hard_links_cross_writable_folders() {
    // `mv` would hide a refusal by copying, so the inode is compared.
    World::new().confine().allows(
        "mkdir a b; echo x > $TMPDIR/x; inode=$(stat -c %i $TMPDIR/x); mv $TMPDIR/x a/x; mv a b/a; \
         ln b/a/x $TMPDIR/y; test $(stat -c %i b/a/x) = $inode",
    );
}

#[test]
fn commits_work_from_a_subfolder_a_linked_worktree_and_a_submodule() {
    let mut world = World::new();
    let commit = "mkdir -p sub; cd sub; echo $RANDOM$PWD > new; git add .; git commit -qm change; git gc -q";
    world.confine().allows("git init -q").allows(commit);
    world.set_up(
        "cd other; git init -q; git -c protocol.file.allow=always submodule -q add ../project part; \
         cd ../project; git worktree add -q ../linked",
    );
    for root in ["linked", "other/part"] {
        world.reach.root = world.base.join(root);
        world
            .confine()
            .allows(commit)
            .refuses("echo x > $BASE/project/file")
            .refuses("echo x > $BASE/other/.git/config");
    }
}

#[test]
fn cargo_fetches_into_a_cache_that_did_not_exist_but_cannot_change_its_own_set_up() {
    let mut world = World::new();
    with_rust(&mut world);
    move_into_state(&mut world);
    world.set_up("cargo new -q --lib dep; cd dep; git add .; git commit -qm a; rm -rf ~/.cargo");
    let confined = world.confine();
    confined.allows(
        "cargo init -q --name app; echo \"dep = { git = 'file://$BASE/dep' }\" >> Cargo.toml; \
         cargo check -q 2> said; cat said >&2; test ! -s said; ls $CARGO_HOME/git/db/dep-*",
    );
    // A change beside the home has the rules made again, and the project now shows that it uses Cargo.
    let home = "${CARGO_HOME:-~/.cargo}";
    confined.refuses(&format!("mkdir {home}/bin")).refuses(&format!("echo x > {home}/config.toml"));
    let confined = world.confine();
    confined.allows("cargo check -q; ls ~/.cargo/git/db/dep-*");
    confined.refuses("mkdir ~/.cargo/bin").refuses("echo x > ~/.cargo/config.toml");
}

#[test]
fn caches_are_made_only_for_tools_that_are_present_and_that_the_project_uses() {
    let mut world = World::new();
    world.set("PATH", world.base.join("other"));
    world.set("XDG_CACHE_HOME", world.base.join("caches"));
    world.set("GOCACHE", world.base.clone());
    for file in ["other/uv", "other/npm", "other/mvn", "other/cargo", "project/services/api/uv.lock"] {
        world.write(file, "");
    }
    world.write("project/gradlew", "");
    world
        .confine()
        .allows(": > $XDG_CACHE_HOME/uv/x; : > ~/.gradle/caches/x")
        .allows("test ! -e ~/.npm -a ! -e ~/.m2 -a ! -e ~/.cargo -a ! -e $XDG_CACHE_HOME/node-gyp")
        .allows(": > ${npm_config_cache:?}/x")
        .refuses(": > ~/.gradle/init.gradle")
        .refuses(": > ~/notes");
    assert!(!world.base.join("home/.npm").exists() && !world.base.join("home/.m2").exists());
    world.confine().allows(": > pom.xml").allows(": > ~/.m2/repository/x # mvn");
}

#[test]
#[ignore = "needs Python and pytest"]
fn pytest_venv_and_ptys_work_in_a_copy_inside_the_state() {
    let mut world = World::new();
    with_outside_programs(&mut world);
    move_into_state(&mut world);
    world.write(
        "home/.collie/scratch/copy/test_it.py",
        "import multiprocessing, os, pty\n\
         def test_it(tmp_path):\n    \
         assert pty.spawn(['true']) == 0\n    \
         with multiprocessing.Manager() as manager:\n        \
         manager.list().append(1)\n    \
         (tmp_path / 'a').write_text('x')\n    \
         os.rename(tmp_path / 'a', 'a')\n",
    );
    world.confine().allows(
        "pytest -q -W error::pytest.PytestWarning; python -m venv --without-pip .venv; .venv/bin/python -V",
    );
}

#[test]
#[ignore = "needs Node and npm"]
fn npm_installs_with_a_fresh_cache_in_a_copy_inside_the_state() {
    let mut world = World::new();
    with_outside_programs(&mut world);
    move_into_state(&mut world);
    world.set("npm_config_offline", "true");
    world.write("home/.collie/scratch/copy/dep/package.json", r#"{"name":"dep","version":"1.0.0"}"#);
    world.write("home/.collie/scratch/copy/dep/index.js", "");
    world.confine().allows(
        "npm init -y; npm pack ./dep; npm install ./dep-1.0.0.tgz; node -e 'require(\"dep\")'; ls ~/.npm/_cacache",
    );
}

#[test]
#[ignore = "needs Go"]
fn go_builds_with_a_fresh_cache() {
    let mut world = World::new();
    with_outside_programs(&mut world);
    world.write("project/main.go", "package main\nfunc main() {}\n");
    // Go asks git about the nearest repository, which must be this one and not a stray one further up.
    let script = "git init -q; go mod init app; GOPROXY=off go build; ./app; ls $GOCACHE/00";
    world.confine().allows(script);
}

#[test]
fn a_cache_that_was_made_and_not_used_goes_with_the_last_sandbox() {
    let world = World::new();
    for file in ["pom.xml", "gradlew", "cargo", "Cargo.toml", "npm", "package.json"] {
        world.write(&format!("project/{file}"), "");
    }
    let exists = |name: &str| world.reach.home.join(name).exists();
    let (first, second) = (world.confine(), world.confine());
    assert!(!exists(".m2"), "a sandbox that has run nothing made a folder");
    first.allows("test -d ~/.m2/repository");
    second.allows("true");
    drop(first);
    second.allows(": > ~/.gradle/caches/used");
    drop(second);
    assert_eq!([".m2", ".npm", ".cargo", ".cache", ".gradle/daemon"].map(exists), [false; 5]);
    assert!(exists(".gradle/caches/used"));
}
