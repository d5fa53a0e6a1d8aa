//! Elixir, with ExUnit. It writes its results through a formatter that `ELIXIR_ERL_OPTIONS` adds. A test is
//! named `file > test title`.

use std::io;

use crate::ecosystem::{Call, Counts, Ecosystem, Folder, Names, Outcome, Preparation, TestRunner, Suite};
use crate::formats::text::counts;
use crate::{env, hooks};

const EXUNIT: TestRunner = TestRunner("exunit");
/// Every Elixir that a check starts runs this. It compiles the formatter only for `mix test`.
const LOADER: &str = r#"
RunsTests = lists:any(fun(Word) -> lists:prefix("test", Word) end, init:get_plain_arguments()),
case {os:getenv("COLLIE_RESULTS"), RunsTests} of
  {[_ | _], true} ->
    catch begin
      {ok, _} = application:ensure_all_started(elixir),
      File = filename:join(filename:dirname(os:getenv("COLLIE_EXUNIT")), "collie_results.exs"),
      'Elixir.Code':require_file(unicode:characters_to_binary(File)),
      Formatters = ['Elixir.ExUnit.CLIFormatter', 'Elixir.CollieResults'],
      application:set_env(ex_unit, formatters, Formatters, [{persistent, true}])
    end;
  _ -> ok
end.
"#;
const HOOKS: &[(&str, &str)] =
    &[("loader.erl", LOADER), ("collie_results.exs", include_str!("../../hooks/elixir/collie_results.exs"))];

pub(super) struct Elixir;

impl Ecosystem for Elixir {
    fn names(&self) -> Names {
        Names {
            code: &["ex", "exs", "heex", "erl"],
            set_up: &[".credo.exs", "coveralls.json"],
            manifests: &["mix.exs"],
            set_up_words: &["test", "aliases"],
            signs_of_test_runner: &["ExUnit", "CollieResults", "COLLIE_EXUNIT"],
            ..Names::default()
        }
    }

    fn detect(&self, folder: &Folder) -> Option<String> {
        folder.has("mix.exs").then(|| "mix test".into())
    }

    fn covers(&self, root: &Folder, member: &str) -> bool {
        root.mentions("mix.exs", &format!("apps_path: \"{}\"", crate::names::parent(member)))
    }

    fn test_runner_of(&self, call: &Call) -> Option<TestRunner> {
        (call.start() == ("mix", "test")).then_some(EXUNIT)
    }

    fn prepare(&self, run: &mut Preparation) -> io::Result<()> {
        if run.may_run(&[EXUNIT]) {
            // The options are split at spaces, so the path goes by a variable.
            env::set(run.env, "COLLIE_EXUNIT", hooks::install(run.support_dir, HOOKS)?.join(HOOKS[0].0));
            env::prepend(
                run.env,
                "ELIXIR_ERL_OPTIONS",
                "-eval file:eval(os:getenv(atom_to_list('COLLIE_EXUNIT')))",
                " ",
            );
            // `--stale` skips the tests that passed last time.
            run.remove_options(EXUNIT, &["--stale", "--listen-on-stdin"]);
        }
        Ok(())
    }

    fn read(&self, run: &Outcome) -> Vec<Suite> {
        let mut suites = run.recorded(EXUNIT);
        // A project that chooses its own formatters displaces the hook, and leaves only totals.
        if suites.is_empty() && run.mentions("s async, ") {
            suites.extend(run.lines.iter().filter_map(|line| totals(line)).map(|totals| {
                let mut suite = Suite::new(EXUNIT);
                suite.end(totals);
                suite
            }));
        }
        let uncompiled =
            run.lines.iter().filter_map(|line| line.strip_prefix("== Compilation error in file "));
        let broken: Vec<String> = uncompiled.map(|rest| rest.trim_end_matches(" ==").into()).collect();
        if !broken.is_empty() && (run.invocation.names(EXUNIT) || !suites.is_empty()) {
            suites.push(Suite { broken, stopped_early: true, ..run.suite_at_start(EXUNIT) });
        }
        suites
    }
}

/// From `1 doctest, 3 tests, 1 failure, 1 skipped`.
fn totals(line: &str) -> Option<Counts> {
    let all = ["test", "tests", "doctest", "doctests", "property", "properties"];
    let read = counts(line, &all, &["failure", "failures", "invalid"], &["skipped", "excluded"]);
    let passed = read.passed.checked_sub(read.failed)?.checked_sub(read.skipped)?;
    (read.passed > 0 && line.contains(" failure")).then_some(Counts { passed, ..read })
}
