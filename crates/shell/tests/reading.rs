use collie_shell::{Command, Quoting, chain, commands, quote, quoting_after, unwrapped};

fn each<T>(script: &str, read: impl Fn(&Command) -> T) -> Vec<T> {
    commands(script).iter().map(read).collect()
}

fn shown(command: &Command) -> String {
    command.arguments().iter().fold(command.program().into(), |text, word| format!("{text} {}", word.text))
}

#[test]
fn the_program_is_found_behind_every_wrapper() {
    for (script, expected) in [
        ("X=1 env -u A B=2 timeout -k 1 5 nohup .venv/bin/python3.11 -W error -m pytest -q", "pytest -q"),
        ("uv run --group dev --python 3.12 coverage run --source a -m pytest -m slow", "pytest -m slow"),
        ("poetry -C api run python -Im unittest", "unittest"),
        ("pipenv run hatch run pdm run pytest-3", "pytest"),
        ("bundle exec rspec spec", "rspec spec"),
        ("pnpm --filter web exec vitest run", "vitest run"),
        ("npm exec -- jest --ci", "jest --ci"),
        ("npx -y jest@29", "jest"),
        ("yarn jest", "jest"),
        ("yarn run mocha", "mocha"),
        ("cross-env A=1 nyc --reporter text c8 -r lcov xvfb-run -a mocha.cmd x", "mocha x"),
        ("sh -ec 'nice -n 5 go test'", "go test"),
        ("yarn test", "yarn test"),
        ("pnpm run lint", "pnpm run lint"),
        ("nyc report", "nyc report"),
        ("uv sync", "uv sync"),
        ("command -v jest", "command -v jest"),
        ("python check.py -m x", "python check.py -m x"),
        ("env", "env"),
        ("base64 x", "base64 x"),
    ] {
        assert_eq!(each(script, shown), [expected], "{script}");
    }
    let words = ["A=1", "timeout", "5", "cargo", "test"].map(String::from);
    assert_eq!(unwrapped(&words), ["cargo", "test"]);
}

#[test]
fn commands_come_in_the_order_written_with_known_variables_filled_in() {
    let script =
        "T='a b'; one \"$(two)\" && eval three; bash -c \"four '$T'\"; for n in 5 6; do run $n; done";
    assert_eq!(each(script, shown), ["one $(two)", "two", "three", "four a b", "run 5", "run 6"]);
}

#[test]
fn a_word_has_a_span_only_in_the_script_given() {
    let script = "é 2>/dev/null 'a b' && sh -c 'x y'";
    let written = |command: &Command| -> Vec<_> {
        command.words.iter().map(|word| word.span.clone().map(|span| &script[span])).collect()
    };
    assert_eq!(each(script, written), [[Some("é"), Some("'a b'")], [None, None]]);
}

#[test]
fn the_executed_file_is_found_behind_wrappers_and_interpreters() {
    for (script, file) in [
        ("X=1 timeout 5 python3.11 -u 'my check.py' a", Some("my check.py")),
        ("bash -c './run.sh now'", Some("./run.sh")),
        ("bash -euo pipefail run.sh -c x", Some("run.sh")),
        ("python -m tools.check", Some("tools/check.py")),
        ("uv run check.py", Some("check.py")),
        ("node -r ./hook.js check.js", Some("check.js")),
        ("ruby -Ilib -I test check.rb", Some("check.rb")),
        ("deno run -A check.ts", Some("check.ts")),
        (". lib.sh", Some("lib.sh")),
        ("python -c 'import a'", None),
        ("sh -n run.sh", None),
        ("grep -q fixed a.txt", None),
    ] {
        assert_eq!(commands(script)[0].script().as_deref(), file, "{script}");
    }
}

#[test]
fn a_program_whose_output_is_examined_is_told_from_one_whose_status_is() {
    let used = |script| each(script, |command| command.output_is_used);
    assert_eq!(used("./app 2>&1 | grep 5"), [true, false]);
    assert_eq!(used("test \"$(./app)\" = 5"), [false, true]);
    assert_eq!(used("make && ./app > out"), [false, true]);
    assert_eq!(used("make && ./app 2>&1 | grep 5"), [false, true, false]);
    assert_eq!(used("(a && b) | grep 5"), [true, true, false]);
    assert_eq!(used("sh -c 'a; b' > out"), [true, true]);
    assert_eq!(used("./check >/dev/null 2>&1"), [false]);
    assert_eq!(each("a | b | c > out", |command| command.ends_pipeline), [false, false, true]);
    assert_eq!(each("a || sh -c b; c", |command| command.follows_or), [false, true, false]);
}

#[test]
fn a_chain_is_split_into_its_steps() {
    let links = |script| -> Vec<_> {
        chain(script)
            .unwrap()
            .iter()
            .map(|link| (link.text, link.next_needs_success, link.only_sets_up))
            .collect()
    };
    assert_eq!(
        links("cd web && A=1 lint > log && test 2>&1 | tee out; export B=2 # why\na || b && (cd c && d)"),
        [
            ("cd web", true, true),
            ("A=1 lint > log", true, false),
            ("test 2>&1 | tee out", false, false),
            ("export B=2", false, true),
            ("a || b", true, false),
            ("(cd c && d)", false, false),
        ]
    );
    assert_eq!(
        links("a &&\n  # why\n  b && \\\n c"),
        [("a", true, false), ("b", true, false), ("c", false, false)]
    );
    assert_eq!(
        links("set -eu; a; set +e; exec b"),
        [("set -eu", true, true), ("a", true, false), ("set +e", false, true), ("exec b", false, false)]
    );
}

#[test]
fn a_script_whose_steps_depend_on_each_other_is_not_split() {
    for script in [
        "serve & test",
        "f() { a; }; f",
        "cat <<E\nx\nE\nb",
        "a && b || c",
        "a && b > log || c",
        "a; test $? = 1",
        "a || exit 1; b",
        "if a; then cd b; fi; c",
        "a && 'b",
    ] {
        assert_eq!(chain(script), None, "{script}");
    }
}

#[test]
fn quoted_text_is_read_back_as_it_was() {
    let text = r#"a b'c"$d`e`\f"#;
    for (open, close, quoting) in
        [(r"\'", "", Quoting::Bare), ("'\"", "'", Quoting::Single), (r#""\"'"#, "\"", Quoting::Double)]
    {
        assert_eq!(quoting_after(open), quoting);
        let script = format!("echo {open}{}{close}", quote(text, quoting));
        assert!(commands(&script)[0].arguments()[0].text.ends_with(text), "{script}");
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let script = format!("first; {}a{}", "( ".repeat(5000), " )".repeat(5000));
    assert_eq!(each(&script, shown), ["first"]);
    assert_eq!(chain(&script).map(|links| links.len()), Some(2));
}
