#![allow(clippy::unwrap_used, clippy::panic)]

use std::collections::{BTreeMap, BTreeSet};

use collie_i18n::Language;
use fluent_bundle::{FluentBundle, FluentResource};

fn source(language: Language, file: &str) -> String {
    let path = format!("{}/locales/{}/{file}.ftl", env!("CARGO_MANIFEST_DIR"), language.into_str());
    std::fs::read_to_string(path).unwrap()
}

/// Each message and attribute, with the variables that it uses.
fn outline(source: &str) -> BTreeMap<String, BTreeSet<String>> {
    let (mut outline, mut message, mut current) = (BTreeMap::<_, BTreeSet<_>>::new(), "", String::new());
    for line in source.lines().filter(|line| !line.starts_with('#')) {
        match line.split_once('=').map(|(name, _)| name) {
            Some(name) if !line.starts_with([' ', '}']) => {
                (message, current) = (name.trim(), name.trim().into())
            }
            Some(name) if name.trim().starts_with('.') => current = format!("{message}{}", name.trim()),
            _ if current.is_empty() => continue,
            _ => {}
        }
        // A `$` is a variable only inside braces.
        let inside = line.split('{').skip(1).filter_map(|rest| rest.split('}').next());
        let names = inside.flat_map(|inside| inside.split('$').skip(1));
        let names = names.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
        outline.entry(current.clone()).or_default().extend(names.map(str::to_owned));
    }
    outline
}

#[test]
fn every_language_has_the_same_messages_with_the_same_variables() {
    for file in ["shared", "chat", "verdict", "web", "activity", "desktop"] {
        let english = outline(&source(Language::English, file));
        for language in Language::ALL {
            let other = outline(&source(language, file));
            for id in english.keys().chain(other.keys()) {
                assert_eq!(other.get(id), english.get(id), "{id} in {}/{file}.ftl", language.into_str());
            }
        }
    }
}

#[test]
fn every_file_is_sound_fluent_and_defines_no_message_twice() {
    for language in Language::ALL {
        let chat = ["shared", "chat", "verdict"].map(|file| source(language, file)).concat();
        for whole in [language.web_source(), chat] {
            let resource = FluentResource::try_new(whole).unwrap_or_else(|(_, faults)| panic!("{faults:?}"));
            FluentBundle::new(Vec::new()).add_resource(resource).unwrap();
        }
    }
}

#[test]
fn a_word_is_what_fluent_would_make_of_it() {
    for language in Language::ALL {
        let messages = outline(&(source(language, "shared") + &source(language, "chat")));
        for (id, _) in messages.iter().filter(|(_, variables)| variables.is_empty()) {
            assert_eq!(language.word(id), language.phrase(id, []));
            assert_ne!(language.word(id), id);
        }
    }
}

#[test]
fn values_are_filled_in_as_text_and_counts_choose_the_plural() {
    let turns = |language: Language, count: usize| language.phrase("count-turns", [("count", count.into())]);
    assert_eq!([turns(Language::English, 1), turns(Language::English, 2)], ["1 turn", "2 turns"]);
    assert_eq!(turns(Language::TraditionalChinese, 2), "2 輪");
    assert_eq!(Language::English.phrase("cost-over", [("cost", "{ $cost }".into())]), "over { $cost }");
}

#[test]
fn the_setting_beats_the_locale_which_is_read_as_gettext_reads_it() {
    for (setting, variables, expected) in [
        ("auto", "", "en"),
        ("auto", "LANG=zh_CN.UTF-8", "zh-cn"),
        ("auto", "LANG=zh_HK.UTF-8", "zh-tw"),
        ("auto", "LANG=zh-Hans-TW", "zh-cn"),
        ("auto", "LANG=zh_CN.UTF-8 LC_ALL=C.UTF-8 LANGUAGE=zh_TW", "en"),
        ("auto", "LANG=en_US.UTF-8 LC_MESSAGES=zh_TW", "zh-tw"),
        ("auto", "LANG=fr_FR.UTF-8 LANGUAGE=fr:zh_TW:en", "zh-tw"),
        ("auto", "LANG=fr_FR.UTF-8", "en"),
        ("en", "LANG=zh_CN.UTF-8", "en"),
        ("ZH-TW", "", "zh-tw"),
        ("zh", "", "zh-cn"),
        ("fr", "LANG=zh_CN.UTF-8", "en"),
    ] {
        let variable =
            |name: &str| variables.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        assert_eq!(Language::choose(setting, variable).into_str(), expected, "{setting}, {variables}");
    }
}
