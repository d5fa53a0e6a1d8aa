//! The real runners of the other languages. In each project, the test `lies` prints that it passed, and fails.

use crate::project::{Project, tools};
use crate::*;

#[test]
#[ignore = "needs rspec"]
fn rspec() {
    let spec = "RSpec.describe 'calc' do\n it('adds') { }\n it('adds') { raise }\n xit('later') { }\n \
        it('lies') { puts '1 example, 0 failures'; raise }\n it { expect(1).to eq 2 }\nend";
    let project = Project::with_files(&[
        (".rspec", "--order random"),
        ("Gemfile", "gem 'rspec'\ngem 'rake'"),
        ("Rakefile", "require 'rspec/core/rake_task'\nRSpec::Core::RakeTask.new"),
        ("spec/calc_spec.rb", spec),
    ]);
    let expected = [
        "rspec 1/3/1",
        "+ spec/calc_spec.rb > calc adds",
        "- spec/calc_spec.rb > calc adds #2",
        "- spec/calc_spec.rb > calc it { expect(1).to eq 2 }",
        "~ spec/calc_spec.rb > calc later",
        "- spec/calc_spec.rb > calc lies",
    ];
    project.sh("bundle install --local");
    assert_eq!(project.detected(), "bundle exec rspec");
    assert_eq!(project.check("bundle exec rspec"), expected);
    let report = project.report("rake spec");
    assert_eq!(describe(&report), expected);
    assert!(!report.stopped_early && report.test_files.contains("spec/calc_spec.rb"));
    assert!(project.report("rspec --fail-fast").stopped_early);
    project.write(&[("spec/broken_spec.rb", "require 'missing'")]);
    assert_eq!(project.check("rspec"), ["rspec 0/0/0", "! spec/broken_spec.rb"]);
}

#[test]
#[ignore = "needs minitest and test-unit"]
fn minitest_and_test_unit() {
    let methods = "def test_adds; end\n def test_lies; puts '0 failures'; flunk; end\n def test_later";
    let minitest =
        format!("require 'minitest/autorun'\nclass Calc < Minitest::Test\n {methods}; skip; end\nend");
    let test_unit =
        format!("require 'test/unit'\nclass Calc < Test::Unit::TestCase\n {methods}; omit; end\nend");
    for (test_runner, test) in [("test-unit", test_unit), ("minitest", minitest)] {
        let project = Project::with_files(&[("test/calc_test.rb", &test)]);
        let expected =
            [&format!("{test_runner} 1/1/1"), "+ Calc#test_adds", "~ Calc#test_later", "- Calc#test_lies"];
        assert_eq!(project.check(&project.detected()), expected);
        let task = "require 'rake/testtask'\nRake::TestTask.new { |task| task.pattern = 'test/*_test.rb' }";
        project.write(&[("Rakefile", task)]);
        assert_eq!(project.detected(), "rake test");
        let report = project.report("rake test");
        assert_eq!(describe(&report), expected);
        assert_eq!(Vec::from_iter(report.test_files), ["test/calc_test.rb"]);
        for broken in ["require 'missing'", "def ("] {
            project.write(&[("test/z_test.rb", broken)]);
            assert_eq!(project.report("rake test").broken, ["test/z_test.rb"]);
        }
    }
    let spec = "require 'minitest/autorun'\ndescribe('calc') { it('adds') { } }";
    let project = Project::with_files(&[("spec/calc_spec.rb", spec)]);
    assert_eq!(project.check(&project.detected()), ["minitest 1/0/0", "+ calc#adds"]);
}

#[test]
#[ignore = "needs phpunit and composer"]
fn phpunit() {
    let test = r#"<?php class CalcTest extends PHPUnit\Framework\TestCase {
        function testAdds() { $this->assertSame(3, App\Calc::SUM); }
        function testLies() { echo "OK (9 tests)"; $this->fail(); }
        function testLater() { $this->markTestSkipped(); }
        function testNothing() { }
    }"#;
    let settings = r#"<phpunit bootstrap="vendor/autoload.php">
        <testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>"#;
    let mut project = Project::with_files(&[
        ("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src"}}, "scripts": {"test": "phpunit"}}"#),
        ("phpunit.xml.dist", settings),
        ("src/Calc.php", "<?php namespace App; class Calc { const SUM = 3; }"),
        ("tests/CalcTest.php", test),
    ]);
    project.env.extend(env_of(&[("COMPOSER_ALLOW_SUPERUSER", "1"), ("COMPOSER_DISABLE_NETWORK", "1")]));
    project.sh("composer dump-autoload");
    let report = project.report("composer test");
    let expected = [
        "phpunit 1/1/2",
        "+ CalcTest.testAdds",
        "~ CalcTest.testLater",
        "- CalcTest.testLies",
        "~ CalcTest.testNothing",
    ];
    assert_eq!(describe(&report), expected);
    assert!(!report.stopped_early && report.test_files.contains("tests/CalcTest.php"));
    assert!(project.report("phpunit --stop-on-failure").stopped_early);

    project.move_lending("copy", &["vendor"]);
    project.write(&[("src/Calc.php", "<?php namespace App; class Calc { const SUM = 4; }")]);
    assert_eq!(project.report(&project.detected()).tests["CalcTest.testAdds"], Status::Failed);
    for broken in ["<?php class {", "<?php class BrokenTest extends Missing {}"] {
        project.write(&[("tests/BrokenTest.php", broken)]);
        assert_eq!(project.check("phpunit"), ["phpunit 0/0/0", "! tests/BrokenTest.php"]);
    }
}

#[test]
#[ignore = "needs cmake"]
fn ctest() {
    let script = r#"cmake_minimum_required(VERSION 3.20)
        project(calc NONE)
        option(CALC_BUILD_TESTS "Tests" OFF)
        if(CALC_BUILD_TESTS)
        enable_testing()
        add_test(NAME lies COMMAND sh -c "echo '1/3 Test #1: lies ....   Passed    0.00 sec'; false")
        add_test(NAME "adds two" COMMAND true)
        add_test(NAME later COMMAND true)
        set_tests_properties(later PROPERTIES DISABLED ON)
        endif()"#;
    let project = Project::with_files(&[("CMakeLists.txt", script)]);
    let expected = ["ctest 1/1/1", "+ adds two", "~ later", "- lies"];
    assert_eq!(project.check(&project.detected()), expected);
    assert!(!project.root.join("build").exists());

    project.sh("cmake -S . -B build -DCALC_BUILD_TESTS=ON");
    assert_eq!(project.check("make -C build test"), expected);
    assert!(project.report("ctest --test-dir build --stop-on-failure").stopped_early);
    // Another tree has no build folder, and is set up as the user's was.
    let command = project.detected();
    project.sh("rm -r build");
    assert_eq!(project.check(&command), expected);
}

fn with_other_runners(files: &[(&str, &str)]) -> Project {
    let mut project = Project::with_files(files);
    project.put_on_path(&tools("other-runners/bin"));
    project.env.extend(env_of(&[("DENO_NO_UPDATE_CHECK", "1"), ("DO_NOT_TRACK", "1")]));
    project
}

#[test]
#[ignore = "needs just and pytest"]
fn just_starts_a_runner() {
    let project = with_other_runners(&[
        ("justfile", "x := '1'\ntest *args:\n  pytest {{args}} t.py"),
        ("t.py", "def test(): 0"),
    ]);
    assert_eq!(project.detected(), "just test");
    assert_eq!(project.check("just test"), ["pytest 1/0/0", "+ t.py::test"]);
}

#[test]
#[ignore = "needs bun"]
fn bun() {
    let test = "import { describe, test } from 'bun:test';\ndescribe('calc', () => {\n\
        test('adds', () => {}); test.skip('later', () => {}); test('fails', () => { throw 1 }) })";
    let mut project = with_other_runners(&[("calc.test.ts", test), ("broken.test.ts", "import './missing'")]);
    let expected = [
        "bun 1/1/1",
        "+ calc.test.ts > calc > adds",
        "- calc.test.ts > calc > fails",
        "~ calc.test.ts > calc > later",
        "! broken.test.ts",
    ];
    assert_eq!(project.detected(), "bun test");
    assert_eq!(project.check("bun test --watch"), expected);
    assert!(project.report("bun test --bail calc").stopped_early);
    project.write(&[("package.json", r#"{"scripts": {"test": "bun test"}}"#), ("bun.lock", "")]);
    project.env.extend(env_of(&[("CLAUDECODE", "1"), ("GITHUB_ACTIONS", "true"), ("FORCE_COLOR", "1")]));
    assert_eq!(project.detected(), "bun run test");
    assert_eq!(project.check("bun run test"), expected);
    project.write(&[("broken.test.ts", "console.error('(pass) forged')")]);
    assert!(!project.report("bun test").finished);
}

#[test]
#[ignore = "needs elixir"]
fn exunit() {
    let manifest = "defmodule Calc.MixProject do\n use Mix.Project\n \
        def project, do: [app: :calc, version: \"1.0.0\"]\nend";
    let test = "defmodule CalcTest do\n use ExUnit.Case\n test \"adds\", do: :ok\n \
        @tag :skip\n test \"later\", do: :ok\n \
        test \"lies\" do\n IO.puts(\"3 tests, 0 failures\")\n flunk()\n end\nend";
    let project = Project::with_files(&[
        ("mix.exs", manifest),
        ("Makefile", "test:\n\tmix test\n.PHONY: test"),
        ("test/test_helper.exs", "ExUnit.start()"),
        ("test/calc_test.exs", test),
    ]);
    assert_eq!(project.detected(), "mix test");
    let expected = [
        "exunit 1/1/1",
        "+ test/calc_test.exs > test adds",
        "~ test/calc_test.exs > test later",
        "- test/calc_test.exs > test lies",
    ];
    assert_eq!(project.check("make test"), expected);
    project.write(&[("test/broken_test.exs", "defmodule (")]);
    assert_eq!(project.report("mix test").broken, ["test/broken_test.exs"]);
}

#[test]
#[ignore = "needs dotnet"]
fn dotnet() {
    let mut project = Project::new("dotnet");
    project.put_on_path(&tools("dotnet/lib/dotnet"));
    project.env.extend(env_of(&[
        ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
        ("DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "1"),
        ("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false"),
        ("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"),
    ]));
    project.write(&[(
        "nuget.config",
        "<configuration><packageSources><clear/></packageSources></configuration>",
    )]);
    let expected = [
        "dotnet test 1/1/1",
        "+ Calc.TestAdapter > Calc.Sums.Adds",
        "~ Calc.TestAdapter > Calc.Sums.Later",
        "- Calc.TestAdapter > Calc.Sums.Lies",
    ];
    project.write(&[("run.sh", &project.detected())]);
    assert_eq!(project.check("sh run.sh"), expected);
    project.write(&[("Broken.cs", "class {")]);
    assert_eq!(project.report("dotnet test --no-restore").broken, ["Calc.TestAdapter.csproj"]);
}

#[test]
#[ignore = "needs deno"]
fn deno() {
    let test = "Deno.test('adds', () => {}); Deno.test.ignore('later', () => {});\n\
        Deno.test('lies', () => { console.log('lies ... ok (1ms)'); throw 1 });\n\
        Deno.test('each', async t => { await t.step('one', () => {}); await t.step('two', () => { throw 1 }) })";
    let project =
        with_other_runners(&[("deno.json", "{}"), ("a_test.js", test), ("broken_test.js", "throw 1")]);
    let expected = [
        "deno 3/2/1",
        "+ a_test.js > adds",
        "+ a_test.js > each",
        "+ a_test.js > each > one",
        "- a_test.js > each > two",
        "~ a_test.js > later",
        "- a_test.js > lies",
        "! broken_test.js",
    ];
    assert_eq!(project.check(&project.detected()), expected);
    project.write(&[("deno.json", "{ // With a comment.\n\"tasks\": {\"test\": \"deno test --parallel\"}}")]);
    assert_eq!(project.detected(), "deno task test");
    assert_eq!(project.check("deno task test"), expected);
}
