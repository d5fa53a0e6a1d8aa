//! The languages, and which one the user wants.

/// Each is named as the `LANG` setting spells it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(const_into_str)]
pub enum Language {
    #[default]
    #[strum(serialize = "en")]
    English,
    #[strum(serialize = "zh-cn")]
    SimplifiedChinese,
    #[strum(serialize = "zh-tw")]
    TraditionalChinese,
}

/// One file's text in the language `$language`.
macro_rules! source {
    ($language:expr, $file:literal) => {
        match $language {
            Language::English => include_str!(concat!("../locales/en/", $file)),
            Language::SimplifiedChinese => include_str!(concat!("../locales/zh-cn/", $file)),
            Language::TraditionalChinese => include_str!(concat!("../locales/zh-tw/", $file)),
        }
    };
}

impl Language {
    pub const ALL: [Self; 3] = [Self::English, Self::SimplifiedChinese, Self::TraditionalChinese];

    /// As HTML's `lang` and JavaScript's `Intl` spell it.
    pub fn tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::SimplifiedChinese => "zh-CN",
            Self::TraditionalChinese => "zh-TW",
        }
    }

    /// Reads a locale or a language tag, such as `zh_HK.UTF-8` or `zh-Hans`. None for `auto`, and for any
    /// language that there are no words in.
    pub fn of_locale(locale: &str) -> Option<Self> {
        let locale = locale.trim().to_ascii_lowercase();
        let parts: Vec<&str> = locale.split(['.', '@']).next()?.split(['-', '_']).collect();
        match parts.as_slice() {
            ["en", ..] => Some(Self::English),
            ["zh", "hant" | "tw" | "hk" | "mo", ..] => Some(Self::TraditionalChinese),
            ["zh", ..] => Some(Self::SimplifiedChinese),
            _ => None,
        }
    }

    /// The language that the `LANG` setting names, or with `auto`, the locale's. `variable` reads the
    /// environment. Any other language gets English.
    pub fn choose<'a>(setting: &str, variable: impl Fn(&str) -> Option<&'a str>) -> Self {
        if !setting.is_empty() && !setting.eq_ignore_ascii_case("auto") {
            return Self::of_locale(setting).unwrap_or_default();
        }
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(&variable).unwrap_or("C");
        // As in gettext, LANGUAGE lists preferences, and counts only once a locale has been chosen.
        if matches!(locale.split('.').next(), Some("C" | "POSIX")) {
            return Self::English;
        }
        let preferred = variable("LANGUAGE").unwrap_or_default().split(':');
        preferred.chain([locale]).find_map(Self::of_locale).unwrap_or_default()
    }

    /// The Fluent source for the web pages: `shared.ftl`, `web.ftl`, `activity.ftl` and `desktop.ftl`.
    pub fn web_source(self) -> String {
        let pages = [source!(self, "web.ftl"), source!(self, "activity.ftl"), source!(self, "desktop.ftl")];
        [&[source!(self, "shared.ftl")][..], &pages].concat().join("\n")
    }

    pub(crate) fn chat_sources(self) -> [&'static str; 3] {
        [source!(self, "shared.ftl"), source!(self, "chat.ftl"), source!(self, "verdict.ftl")]
    }
}
