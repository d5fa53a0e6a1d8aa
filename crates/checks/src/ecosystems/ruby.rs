//! Ruby, with RSpec, Minitest and test-unit. They write their results through a hook that `RUBYOPT` loads.

use std::io;

use crate::ecosystem::{Call, Ecosystem, Folder, Names, Outcome, Preparation, TestRunner, Suite};
use crate::names::{file_name, matches_any};
use crate::{env, hooks};

const RSPEC: TestRunner = TestRunner("rspec");
const MINITEST: TestRunner = TestRunner("minitest");
const TEST_UNIT: TestRunner = TestRunner("test-unit");
const HOOK: (&str, &str) = ("collie_results.rb", include_str!("../../hooks/ruby/collie_results.rb"));
const TEST_FILES: &[&str] = &["test_*.rb", "*_test.rb", "*_spec.rb", "spec_*.rb"];

pub(super) struct Ruby;

impl Ecosystem for Ruby {
    fn names(&self) -> Names {
        Names {
            code: &["rb", "rake"],
            set_up: &["rakefile", ".rspec", ".rspec-local", ".simplecov", ".rubocop*"],
            manifests: &["Gemfile"],
            set_up_words: &["test", "rspec", "minitest"],
            signs_of_test_runner: &["RSpec", "Minitest", "Test::Unit", "CollieResults"],
            ..Names::default()
        }
    }

    fn detect(&self, folder: &Folder) -> Option<String> {
        let is_manifest = |name: &String| matches_any(&["Gemfile", "Rakefile", ".rspec", "*.gemspec"], name);
        folder.files_below("", 0).iter().any(is_manifest).then(|| command(folder))?
    }

    fn detect_undeclared(&self, folder: &Folder) -> Option<String> {
        command(folder)
    }

    fn test_runner_of(&self, call: &Call) -> Option<TestRunner> {
        match call.start() {
            ("rspec", _) => Some(RSPEC),
            ("rails", "test") | ("minitest", _) => Some(MINITEST),
            _ => None,
        }
    }

    fn prepare(&self, run: &mut Preparation) -> io::Result<()> {
        if !run.may_run(&[RSPEC, MINITEST, TEST_UNIT]) {
            return Ok(());
        }
        let folder = hooks::install(run.support_dir, &[HOOK])?;
        let mut hook = folder.join(HOOK.0).to_string_lossy().into_owned();
        // `RUBYOPT` has no quoting.
        if hook.contains(char::is_whitespace) {
            hooks::put_first(run.env, "RUBYLIB", &folder);
            hook = HOOK.0.into();
        }
        env::prepend(run.env, "RUBYOPT", format!("-r{hook}"), " ");
        // Rails' preloader would run the code that it loaded earlier.
        env::set(run.env, "DISABLE_SPRING", "1");
        Ok(())
    }

    fn read(&self, run: &Outcome) -> Vec<Suite> {
        [RSPEC, MINITEST, TEST_UNIT].into_iter().flat_map(|test_runner| run.recorded(test_runner)).collect()
    }
}

/// However the name is spelled: `task :spec`, `task "spec"`, `task(spec: …)`. A `TestTask` is `test` unless named.
fn defines_task(rakefile: &str, name: &str) -> bool {
    rakefile.lines().any(|line| {
        let words: Vec<&str> =
            line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
        match words.as_slice() {
            ["task", own, ..] => *own == name,
            [_, "TestTask", "new" | "create", "spec", ..] => name == "spec",
            [_, "TestTask", ..] | ["Hoe", ..] => name == "test",
            _ => false,
        }
    })
}

fn command(folder: &Folder) -> Option<String> {
    let tests_in = |dir: &str| {
        let mut files = folder.files_below(dir, 3);
        files.retain(|path| matches_any(TEST_FILES, file_name(path)));
        files
    };
    let (specs, tests) = (tests_in("spec"), tests_in("test"));
    // Without a lock file the gems were not installed with Bundler, which would then try to resolve them.
    let bundler =
        if folder.has("Gemfile.lock") && folder.files.on_path("bundle") { "bundle exec " } else { "" };
    let uses_minitest = specs.iter().take(20).any(|path| folder.mentions(path, "minitest"));
    if !specs.is_empty() && (folder.has(".rspec") || !uses_minitest) {
        return Some(format!("{bundler}rspec"));
    }
    let dir = [("test", &tests), ("spec", &specs)].into_iter().find(|(_, files)| !files.is_empty())?.0;
    if folder.has("bin/rails") {
        return Some("bin/rails test".into());
    }
    let rakefile = folder.text("Rakefile").unwrap_or_default();
    let task = ["test", "spec"].into_iter().find(|name| defines_task(&rakefile, name));
    if let Some(task) = task.filter(|_| folder.files.on_path("rake")) {
        return Some(format!("{bundler}rake {task}"));
    }
    let files = format!("{dir}/**/{{{}}}", TEST_FILES.join(","));
    Some(format!("{bundler}ruby -Ilib -I{dir} -e 'Dir[\"./{files}\"].sort.each {{ |file| require file }}'"))
}

#[cfg(test)]
mod tests {
    use super::defines_task;

    #[test]
    fn a_rake_task_is_found_however_it_is_spelled() {
        for (rakefile, task) in [
            ("task default: :spec\ntask \"spec\" do", "spec"),
            ("task(:test) { }", "test"),
            ("task test: [:compile]", "test"),
            ("Rake::TestTask.new do |t|", "test"),
            ("Rake::TestTask.new(:spec)", "spec"),
        ] {
            let found = ["test", "spec"].map(|name| defines_task(rakefile, name));
            assert_eq!(found, [task == "test", task == "spec"], "{rakefile}");
        }
    }
}
