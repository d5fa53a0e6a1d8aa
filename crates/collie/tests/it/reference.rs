//! The reference pages are generated from the program. `COLLIE_BLESS=1` rewrites them.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use collie_host::settings;

use crate::support::*;

const MARK: &str = "<!-- The rest of this page is generated. See CONTRIBUTING.md. -->\n";

fn assert_current(page: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(page);
    let text = fs::read_to_string(&path).unwrap();
    let (written, current) = text.split_once(MARK).unwrap();
    if std::env::var_os("COLLIE_BLESS").is_some() {
        return fs::write(&path, format!("{written}{MARK}{generated}")).unwrap();
    }
    assert!(current == generated, "docs/{page} is out of date. Run this test again with COLLIE_BLESS=1.");
}

/// The help of the command that `words` name, and then that of each command under it.
fn helps(project: &Project, words: &[&str]) -> Vec<(usize, String, String)> {
    let wrapped = project.collie(words).arg("--help").env("COLUMNS", "110").ran().stdout;
    // The rest of a wrapped line is indented further than any line begins.
    let lines = wrapped.lines().map(|line| match line.strip_prefix("        ") {
        Some(rest) => format!(" {}", rest.trim()),
        None => format!("\n{line}"),
    });
    let help = lines.collect::<String>().trim().to_owned();
    let title = ["collie"].iter().chain(words).copied().collect::<Vec<_>>().join(" ");
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands =
        listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let grouped =
        help.lines().skip_while(|line| *line != "More commands:").skip(1).take_while(|line| !line.is_empty());
    let commands =
        commands.chain(grouped.flat_map(|line| line.split_once(':').unwrap().1.split_whitespace()));
    let below =
        commands.filter(|name| *name != "help").flat_map(|name| helps(project, &[words, &[name]].concat()));
    [(words.len(), title, help.clone())].into_iter().chain(below).collect()
}

/// An option's names and its meaning, if `line` is about one.
fn option(line: &str) -> Option<(&str, &str)> {
    let (names, meaning) = line.trim().split_once("  ").filter(|_| line.trim().starts_with('-'))?;
    Some((names, meaning.trim()))
}

#[test]
fn the_help_fits_one_screen() {
    let help = Project::empty().collie(&["--help"]).ran().stdout;
    assert!(help.lines().count() <= 24 && help.lines().all(|line| line.len() <= 80), "{help}");
}

#[test]
#[cfg(unix)]
fn the_manual_has_a_page_for_each_command_with_its_options() {
    let project = Project::empty();
    assert_eq!(project.collie(&["manual", "man"]).ran().code, 0);
    assert_says(project.read("man/collie.1"), "collie\\-verify(1)");
    assert_says(project.read("man/collie-guard-install.1"), "\\-\\-project");
    assert!(!project.exists("man/collie-guard-hook.1"));
}

#[test]
fn the_command_reference_is_current() {
    let helps = helps(&Project::empty(), &[]);
    let options: Vec<_> = helps.iter().flat_map(|(.., help)| help.lines().filter_map(option)).collect();
    // Of one option's meanings, the most usual is given once, if three commands share it.
    let uses = |wanted: &(&str, &str)| options.iter().filter(|option| *option == wanted).count();
    let mut shared = BTreeMap::new();
    for option in options.iter().filter(|option| uses(option) >= 3) {
        let meaning = shared.entry(option.0).or_insert(option.1);
        if uses(option) > uses(&(option.0, meaning)) {
            *meaning = option.1;
        }
    }
    let mut page = "\n## Shared options\n\nEvery command takes `--help`, and its section ends with the other shared options that it takes.\n\n".to_owned();
    shared.iter().for_each(|(names, meaning)| writeln!(page, "- `{names}`: {meaning}").unwrap());
    for (depth, title, help) in &helps {
        let is_shared =
            |line: &&str| option(line).is_some_and(|(names, meaning)| shared.get(names) == Some(&meaning));
        // Each command under this one has its own section.
        let sections =
            help.trim_end().split("\n\n").filter(|part| *depth == 0 || !part.starts_with("Commands:"));
        let own = sections
            .map(|part| part.lines().filter(|line| !is_shared(line)).map(str::trim_end).collect::<Vec<_>>());
        let own = own.filter(|lines| !matches!(lines[..], [heading] if heading.ends_with(':')));
        let own = own.map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n");
        write!(page, "\n{} {title}\n\n```text\n{own}\n```\n", if *depth > 1 { "###" } else { "##" }).unwrap();
        let names = help
            .lines()
            .filter(is_shared)
            .filter_map(|line| line.split_whitespace().find(|it| it.starts_with("--")));
        let names: Vec<String> =
            names.filter(|name| *name != "--help").map(|name| format!("`{name}`")).collect();
        if !names.is_empty() {
            writeln!(page, "\nAlso {}.", names.join(", ")).unwrap();
        }
    }
    assert_current("cli.md", &page);
}

#[test]
fn the_settings_reference_is_current() {
    let mut page = String::new();
    for keys in settings::ALL.chunk_by(|a, b| a.group == b.group) {
        write!(page, "\n## {}\n\n| Key | Takes | Default | Meaning |\n|---|---|---|---|\n", keys[0].group)
            .unwrap();
        for key in keys {
            let default = if key.default.is_empty() { String::new() } else { format!("`{}`", key.default) };
            writeln!(page, "| `{}` | {} | {default} | {} |", key.name, key.kind.expected(), key.help())
                .unwrap();
        }
    }
    assert_current("settings.md", &page);
}
