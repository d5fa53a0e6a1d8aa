//! The home folder's private files, and the user's deny rules.

use collie_sandbox::{DenyRules, Hidden};

use crate::World;

impl World {
    /// The shell and the file tools agree that each of `files`, given from the world's folder, is closed or open.
    #[track_caller]
    fn expect(&self, is_open: bool, files: &[&str]) {
        let (confined, hidden) = (self.confine(), Hidden::of(self.reach.clone()));
        let listed = hidden.existing();
        for file in files {
            let (script, real) =
                (format!("cat \"$BASE/{file}\""), self.base.join(file).canonicalize().unwrap());
            if is_open {
                confined.allows(&script)
            } else {
                confined.refuses(&script)
            };
            assert_eq!(hidden.covers(&real), !is_open, "{file}");
            assert_eq!(
                listed.iter().any(|closed| real.starts_with(closed)),
                !is_open,
                "{file} in {listed:?}"
            );
        }
    }

    fn plant(&self, files: &[&str]) {
        files.iter().for_each(|file| self.write(file, "x"));
    }

    fn deny(&mut self, patterns: &[&str]) {
        let patterns: Vec<String> = patterns.iter().map(|pattern| pattern.to_string()).collect();
        self.reach.protected.denied = DenyRules::new(&patterns, &self.reach.root, &self.reach.home).unwrap();
    }
}

#[test]
fn dot_files_and_application_data_are_closed_but_toolchains_are_open() {
    let mut world = World::new();
    world.set("XDG_DATA_HOME", world.base.join("data"));
    let closed = [
        "home/.bash_history",
        "home/.zsh_history",
        "home/.local/share/fish/fish_history",
        "home/.cache/huggingface/token",
        "home/.my.cnf",
        "home/.hgrc",
        "home/.Rprofile",
        "home/.julia/logs/repl_history.jl",
        "home/.sbt/1.0/sonatype.sbt",
        "home/.cabal/config",
        "home/.config/hatch/config.toml",
        "home/.config/pdm/config.toml",
        "home/.virtualenvs/a/bin/postactivate",
        "home/.config/microsoft-edge/Default/Cookies",
        "home/.config/BraveSoftware/Brave-Browser/Default/Login Data",
        "home/.some-new-tool/login",
        "home/Library/Mail/inbox",
        "home/AppData/Roaming/app/login",
        "home/snap/firefox/common/cookies",
        "home/.cargo/credentials.toml",
        "home/.config/pypoetry/auth.toml",
        "home/.config/git/credentials",
        "data/uv/credentials/credentials.toml",
        "data/app/login",
    ];
    let open = [
        "home/Documents/.notes",
        "home/.rustup/settings.toml",
        "home/.cargo/config.toml",
        "home/.nvm/versions/node/v22/bin/node",
        "home/.config/git/ignore",
        "home/.cache/huggingface/hub/model",
        "home/.local/bin/tool",
        "home/.virtualenvs/a/bin/activate",
        "home/.julia/packages/a",
        "data/uv/python/bin/python",
    ];
    world.plant(&[&closed[..], &open].concat());
    world.expect(false, &closed);
    world.expect(true, &open);
}

#[test]
fn the_environment_and_git_s_settings_lead_to_toolchains_that_no_list_has() {
    let mut world = World::new();
    let home = world.reach.home.display().to_string();
    world.set("PATH", format!("{home}/.sdk/bin:{home}/.cloud/bin:{home}/.local/bin:/usr/bin:/bin"));
    world.set("JAVA_HOME", format!("{home}/.java/21"));
    let open = [
        "home/.sdk/bin/compiler",
        "home/.sdk/lib/library",
        "home/.cloud/bin/cloud",
        "home/.local/share/linked/bin/tool",
        "home/.local/share/linked/lib/library",
        "home/.java/21/release",
        "home/.pythons/3/lib/python3.12/os.py",
        "home/.gitconfig.work",
    ];
    let closed = ["home/.cloud/login", "home/.local/share/other/login", "home/.app/bin/x", "home/.app/login"];
    world.plant(&[&open[..], &closed, &["home/.local/bin/keep", "home/.pythons/3/bin/python"]].concat());
    world.write("project/.venv/pyvenv.cfg", &format!("home = {home}/.pythons/3/bin\n"));
    world.write("project/forged/pyvenv.cfg", &format!("home = {home}/.app/bin\n"));
    world.set_up(
        "ln -s ../share/linked/bin/tool ~/.local/bin; git config --global include.path .gitconfig.work",
    );
    world.expect(true, &open);
    world.expect(false, &closed);
}

#[test]
fn a_link_that_a_command_plants_on_the_path_opens_nothing() {
    let mut world = World::new();
    world.reach.root = world.base.join("home/project");
    world.set("PATH", format!("{0}/bin:{0}/more:/usr/bin:/bin", world.reach.root.display()));
    world.plant(&["home/project/bin/keep", "home/.history", "home/.app/login"]);
    world.confine().allows("ln -s ~/.history bin/x; ln -s ~/.app more");
    world.expect(false, &["home/.history", "home/.app/login"]);
}

#[test]
fn what_a_private_link_leads_to_is_closed_where_it_really_is() {
    let mut world = World::new();
    let [history, settings, login] =
        ["home/dotfiles/history", "home/dotfiles/collie.json", "home/dotfiles/app/login"];
    world.plant(&[history, settings, login, "home/dotfiles/README", "home/dotfiles/ignore"]);
    world.set_up(
        "cd; mkdir -p .config/app; ln -s dotfiles/history .zsh_history; ln -s dotfiles/ignore .gitignore
         ln -sf ../dotfiles/collie.json .collie/settings.json; ln -s ~/dotfiles/app/login .config/app
         ln -s / .config/app/disk; ln -s ~ .config/app/home; ln -s /usr/bin/cat .config/app/viewer",
    );
    world.expect(false, &[history, settings, login]);
    world.expect(true, &["home/dotfiles/README", "home/dotfiles/ignore", "home/notes"]);
    world.reach.root = world.base.join("home/dotfiles");
    world.expect(true, &[history, login]);
    world.expect(false, &[settings]);
}

#[test]
fn a_project_in_a_dot_folder_works_and_a_setting_opens_more() {
    let mut world = World::new();
    world.plant(&["home/.config/editor/init", "home/.config/app/login", "home/.kube/config"]);
    world.reach.root = world.base.join("home/.config/editor");
    world.reach.readable = vec![world.base.join("home/.kube")];
    world.expect(true, &["home/.config/editor/init", "home/.kube/config"]);
    world.expect(false, &["home/.config/app/login"]);
    world
        .confine()
        .allows("git init -q; echo x > new; chmod +x new; git add .")
        .refuses("echo x > ~/.kube/config");
}

#[test]
fn the_mode_owner_and_times_of_a_file_change_only_where_it_could_be_written() {
    let world = World::new();
    let confined = world.confine();
    for file in ["~/.ssh/id", "~/.ssh", "~/notes", "link"] {
        for change in ["chmod 777", "touch -c -d 2001-01-01", "chown $(id -u)"] {
            confined.refuses(&format!("ln -sf ~/notes link; {change} {file}"));
        }
    }
    confined
        .refuses("exec 3< ~/notes; chmod 777 /dev/fd/3")
        .allows(
            "chmod 700 file $TMPDIR/file .; touch -d 2001-01-01 file; touch -h link; chown -h $(id -u) link",
        )
        .allows("cp -a ~/notes link $TMPDIR; touch /dev/null");
}

#[test]
fn a_deny_rule_closes_its_files_and_leaves_their_folders_usable() {
    let mut world = World::new();
    let closed = [
        "project/a.pem",
        "project/deep/b.pem",
        "project/config/prod.yml",
        "project/data/rows",
        "home/taxes/2030",
    ];
    let open = ["project/config/dev.yml", "project/deep/config/prod.yml", "other/a.pem"];
    world.plant(&[&closed[..], &open].concat());
    world.deny(&["*.pem", "config/prod.*", "data/", "~/taxes"]);
    world.expect(false, &closed);
    world.expect(true, &open);
    world
        .confine()
        .refuses("echo y > a.pem")
        .refuses("echo y > new.pem")
        .refuses("rm a.pem")
        .refuses("mv a.pem a.txt")
        .refuses("mv file config/prod.yml")
        .refuses("mv config settings")
        .refuses("ln a.pem hard")
        .refuses("ln -s a.pem soft; cat soft")
        .refuses("ln -s /proc/self/cwd here; cat here/a.pem")
        .refuses("cd data; cat ./rows")
        .allows("echo y > config/new; cat config/new; sed -i s/x/y/ config/dev.yml; rm config/new")
        .allows(
            "find . > $TMPDIR/list; mv deep deeper; git init -q; git add file; git commit -qm a; git status",
        );
}

#[test]
fn a_deny_rule_holds_in_a_copy_of_the_project_and_a_bad_one_is_an_error() {
    let mut world = World::new();
    world.deny(&["config/key"]);
    world.plant(&["other/config/key"]);
    world.reach.root = world.base.join("other");
    world.expect(false, &["other/config/key"]);
    let error = DenyRules::new(&["a[".into()], &world.reach.root, &world.reach.home).unwrap_err();
    assert!(error.to_string().contains("`a[`"), "{error}");
}
