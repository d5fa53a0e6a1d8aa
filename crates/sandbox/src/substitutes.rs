//! Settings that confined commands get in place of the user's own, where those need or hold a credential.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::git::{self, config};
use crate::hidden::Map;
use crate::paths::{create_private_folder, real, small_text};
use crate::{Reach, repositories};

/// Tools that stop at settings which they cannot read: the variable that moves the file, and its usual name.
const WITH_LOGINS: &[(&str, &str)] = &[
    ("HATCH_CONFIG", "hatch/config.toml"),
    ("PDM_CONFIG_FILE", "pdm/config.toml"),
    ("CABAL_CONFIG", "cabal/config"),
];
const LOGIN_WORDS: &[&str] = &["password", "token", "auth", "secret"];
const SIGNING: &[(&str, &str)] = &[("commit", "gpgsign"), ("tag", "gpgsign"), ("tag", "forcesignannotated")];

pub(crate) struct Substitutes {
    holder: PathBuf,
    /// For commands to read, and not to write.
    pub files: Vec<PathBuf>,
    pub variables: Vec<(OsString, OsString)>,
}

impl Substitutes {
    pub fn prepare(reach: &Reach, map: &Map) -> Self {
        let holder = real(&reach.state_dir).join("tool-settings");
        let mut substitutes = Self { holder, files: Vec::new(), variables: Vec::new() };
        substitutes.leave_out_logins(reach, map);
        substitutes.turn_off_signing(reach);
        substitutes
    }

    fn leave_out_logins(&mut self, reach: &Reach, map: &Map) {
        let settings = reach.paths_in("XDG_CONFIG_HOME").next().unwrap_or_else(|| reach.home.join(".config"));
        for (variable, name) in WITH_LOGINS.iter().filter(|(variable, _)| reach.variable(variable).is_none())
        {
            let on_macos = reach.home.join("Library/Application Support").join(name);
            let places = [reach.home.join(format!(".{name}")), settings.join(name), on_macos];
            let Some(file) = places.iter().find(|file| file.is_file()).map(|file| real(file)) else {
                continue;
            };
            let is_wanted = map.is_closed(&file) && !map.denied.matches(&file);
            let Some(text) = small_text(&file).filter(|_| is_wanted) else { continue };
            let rest: String = text.split_inclusive('\n').filter(|line| !holds_a_login(line)).collect();
            let copy = self.file_with(&rest);
            self.variables.extend(copy.map(|copy| (variable.into(), copy.into())));
        }
    }

    /// The key is hidden, so a test could not commit in a repository of its own. The user's go on asking for it, and
    /// so never get an unsigned commit.
    fn turn_off_signing(&mut self, reach: &Reach) -> Option<()> {
        let of_the_user = config::Included::of_the_user(reach);
        let signing = |settings: &[config::Setting]| -> String {
            let line = |(section, name): &(&str, &str)| {
                let value = config::last(settings, section, name).unwrap_or_default().to_lowercase();
                format!("[{section}]\n{name} = {}\n", matches!(value.as_str(), "true" | "yes" | "on" | "1"))
            };
            SIGNING.iter().map(line).collect()
        };
        if signing(&of_the_user.settings) == signing(&[]) {
            return None;
        }
        let (root, temp, off) = (real(&reach.root), real(&reach.temp), self.file_with(&signing(&[]))?);
        let mut rules = vec![
            (format!("{}/", escaped(&temp)), off.clone()),
            (format!("{}/*/**/.git", escaped(&root)), off),
        ];
        for dot_git in repositories::of_the_user(reach) {
            let Some(own) = git::own_folder(&dot_git) else { continue };
            if own.starts_with(&temp) || (own.starts_with(&root) && !own.starts_with(root.join(".git"))) {
                let mut settings = of_the_user.clone();
                settings.add(&git::shared_folder(&own).join("config"), &reach.home);
                let file = self.file_with(&signing(&settings.settings))?;
                rules.extend([(escaped(&own), file.clone()), (format!("{}/", escaped(&own)), file)]);
            }
        }
        let given = reach.variable("GIT_CONFIG_COUNT").and_then(|count| count.to_str()?.parse::<u16>().ok());
        let mut count = usize::from(given.unwrap_or(0));
        for (pattern, file) in rules {
            let key = format!("includeIf.gitdir:{pattern}.path");
            self.variables.push((format!("GIT_CONFIG_KEY_{count}").into(), key.into()));
            self.variables.push((format!("GIT_CONFIG_VALUE_{count}").into(), file.into()));
            count += 1;
        }
        self.variables.push(("GIT_CONFIG_COUNT".into(), count.to_string().into()));
        Some(())
    }

    /// Named after its content and never replaced, as another run's sandbox may be holding it.
    fn file_with(&mut self, text: &str) -> Option<PathBuf> {
        let mut name = DefaultHasher::new();
        text.hash(&mut name);
        let file = self.holder.join(format!("{:016x}", name.finish()));
        if !file.is_file() {
            create_private_folder(&self.holder).ok()?;
            let draft = tempfile::NamedTempFile::new_in(&self.holder).ok()?;
            std::fs::write(draft.path(), text).ok()?;
            let _ = draft.persist_noclobber(&file);
        }
        self.files.push(file.clone());
        Some(file)
    }
}

fn holds_a_login(line: &str) -> bool {
    let has_user = line.split_once("://").is_some_and(|(_, address)| address.contains('@'));
    let key = line.rsplit_once('=').or_else(|| line.split_once(':')).unwrap_or_default().0.to_lowercase();
    has_user || LOGIN_WORDS.iter().any(|word| key.contains(word))
}

/// As a pattern that matches only `path`.
fn escaped(path: &Path) -> String {
    let escape = |c: char| "*?[\\".contains(c).then_some('\\').into_iter().chain([c]);
    path.to_string_lossy().chars().flat_map(escape).collect()
}
