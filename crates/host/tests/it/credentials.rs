//! A key goes to the route that it was given for, and nowhere else.

use collie_host::settings::{API_KEY, BASE_URL, Key, PROVIDER, RUNNER_API_KEY, RUNNER_BASE_URL};
use collie_host::{Environment, Settings};
use collie_protocol::Destination;
use tempfile::TempDir;

const HERE: &str = "https://here.test/v1";
const THERE: &str = "https://there.test/v1";

struct Home(TempDir);

impl Home {
    fn with(changes: &[(&Key, &str)]) -> Self {
        let home = Self(TempDir::new().unwrap());
        changes.iter().for_each(|(key, value)| home.config(key, value));
        home
    }

    fn stored(text: &str) -> Self {
        let home = Self::with(&[]);
        std::fs::write(home.0.path().join("settings.json"), text).unwrap();
        home
    }

    fn load(&self, variables: &[(&str, &str)]) -> Settings {
        let environment = Environment::from_iter(variables.iter().copied());
        Settings::load(&self.0.path().join("settings.json"), &environment).unwrap()
    }

    fn config(&self, key: &Key, value: &str) {
        self.load(&[]).save(key, value).unwrap();
    }

    fn sends(&self) -> Option<String> {
        sent(&self.load(&[]))
    }
}

fn mark_used(settings: &Settings, provider: &str) {
    let route =
        collie_protocol::KeyOwner { provider: settings.get(PROVIDER), address: settings.get(BASE_URL) };
    settings.mark_key_used(&route, provider);
}

/// The key that a request would carry, or why it cannot be fetched.
fn sent(settings: &Settings) -> Option<String> {
    let (provider, address) = (settings.text(PROVIDER).unwrap(), settings.text(BASE_URL));
    let destination = Destination { provider, address, is_inferred: false };
    let key = settings.credentials().iter().find_map(|credential| credential.key_for(destination))?;
    Some(key.unwrap_or_else(|cause| cause))
}

#[test]
fn a_provider_an_address_and_a_key_can_be_saved_in_any_order_and_are_then_one_route() {
    for provider in ["openai-compat", "anthropic"] {
        let steps = [(PROVIDER, provider), (BASE_URL, HERE), (API_KEY, "k")];
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let home = Home::with(&order.map(|step| steps[step]));
            for (key, other, own) in
                [(BASE_URL, THERE, HERE), (BASE_URL, "", HERE), (PROVIDER, "openai", provider)]
            {
                assert_eq!(home.sends().as_deref(), Some("k"), "{order:?}");
                home.config(key, other);
                assert_eq!(home.sends(), None, "{order:?}");
                home.config(key, own);
            }
        }
    }
}

#[test]
fn each_vendor_keeps_its_own_key() {
    let home = Home::with(&[(PROVIDER, "anthropic"), (API_KEY, "a"), (PROVIDER, "openai")]);
    assert_eq!((home.sends(), home.load(&[]).shown(API_KEY)), (None, String::new()));
    home.config(API_KEY, "o");
    home.config(PROVIDER, "Anthropic");
    assert_eq!(home.sends().as_deref(), Some("a"));
    home.config(API_KEY, "");
    assert_eq!(home.sends(), None);
    home.config(PROVIDER, "openai");
    assert_eq!(home.sends().as_deref(), Some("o"));
}

#[test]
fn a_saved_key_follows_no_flag_and_no_variable_and_once_used_no_new_address() {
    let home = Home::with(&[(PROVIDER, "anthropic"), (API_KEY, "a")]);
    assert_eq!(sent(&home.load(&[("COLLIE_BASE_URL", THERE)])), None);
    assert_eq!(sent(&home.load(&[("COLLIE_PROVIDER", "openai")])), None);
    let mut settings = home.load(&[]);
    settings.set_provider_flag("openai");
    assert_eq!((sent(&settings), settings.text(API_KEY)), (None, None));

    mark_used(&home.load(&[]), "anthropic");
    home.config(BASE_URL, THERE);
    assert_eq!(home.sends(), None);
}

#[test]
fn a_key_that_was_saved_alone_belongs_to_the_first_provider_that_uses_it() {
    let home = Home::with(&[(API_KEY, "k")]);
    let settings = home.load(&[("COLLIE_PROVIDER", "groq")]);
    assert_eq!(sent(&settings).as_deref(), Some("k"));
    mark_used(&settings, "groq");
    home.config(PROVIDER, "openai");
    assert_eq!(home.sends(), None);
}

#[test]
fn a_key_in_a_variable_is_for_the_route_that_the_command_was_started_with() {
    let home = Home::with(&[(PROVIDER, "anthropic")]);
    let mut settings = home.load(&[("COLLIE_API_KEY", "k")]);
    settings.set_provider_flag("openai");
    assert_eq!(sent(&settings).as_deref(), Some("k"));
    settings.set_flag(PROVIDER, "--roster", "groq");
    assert_eq!(sent(&settings), None);

    let mut settings = home.load(&[("COLLIE_API_KEY", "k"), ("COLLIE_BASE_URL", HERE)]);
    settings.set_flag(PROVIDER, "--roster", "groq");
    assert_eq!(sent(&settings).as_deref(), Some("k"));
    let own_address = Destination { provider: "groq", address: None, is_inferred: false };
    assert!(settings.credentials().iter().all(|credential| credential.key_for(own_address).is_none()));
}

#[test]
fn version_1_keys_are_migrated_to_the_routes_that_they_were_saved_for() {
    let version_1 = include_str!("settings-1.json");
    for (stored, expected) in [("sk-ant-dummy", "sk-ant-dummy"), ("keyring:0a0b:0c0d", "cannot get the key")]
    {
        let home = Home::stored(&version_1.replace("sk-ant-dummy", stored));
        for (key, other, own) in [(BASE_URL, THERE, ""), (PROVIDER, "openai", "anthropic")] {
            assert!(home.sends().unwrap().starts_with(expected));
            home.config(key, other);
            assert_eq!(home.sends(), None);
            home.config(key, own);
        }
        assert!(home.sends().unwrap().starts_with(expected));
        assert_eq!(home.load(&[]).gateway_key(HERE), Some("gateway-dummy".into()));
        assert_eq!(home.load(&[]).shown(collie_host::settings::MODE), "plan");
    }
}

#[test]
fn a_gateways_key_stays_with_its_address() {
    let home = Home::with(&[(RUNNER_API_KEY, "g"), (RUNNER_BASE_URL, HERE)]);
    assert_eq!(home.load(&[]).gateway_key(HERE), Some("g".into()));
    assert_eq!(home.load(&[("COLLIE_RUNNER_BASE_URL", THERE)]).gateway_key(THERE), None);
}

#[test]
fn an_address_stays_behind_with_its_provider_and_comes_back_with_it() {
    let compatible = (PROVIDER, "openai-compat");
    for (steps, is_run) in [
        (&[compatible, (BASE_URL, HERE)][..], false),
        (&[(BASE_URL, HERE), compatible], false),
        (&[(PROVIDER, "openai"), (BASE_URL, HERE), compatible], false),
        (&[(BASE_URL, HERE)], true),
    ] {
        let home = Home::with(steps);
        home.config(API_KEY, "gateway");
        if is_run {
            mark_used(&home.load(&[]), "openai-compat");
        }
        assert_eq!(home.load(&[]).address_owner().as_deref(), Some("openai-compat"));
        let settings = home.load(&[("COLLIE_PROVIDER", "openai"), ("COLLIE_API_KEY", "o")]);
        assert_eq!((settings.text(BASE_URL), sent(&settings).as_deref()), (None, Some("o")));
        let mut settings = home.load(&[]);
        settings.set_provider_flag("openai");
        assert_eq!(settings.text(BASE_URL), None);

        home.config(PROVIDER, "openai");
        home.config(API_KEY, "o");
        assert_eq!((home.load(&[]).text(BASE_URL), home.sends().as_deref()), (None, Some("o")));
        let settings = home.load(&[("COLLIE_PROVIDER", "openai-compat")]);
        assert_eq!((settings.text(BASE_URL), sent(&settings).as_deref()), (Some(HERE), Some("gateway")));
        assert_eq!(settings.address_for("openai"), None);
        assert_eq!(home.load(&[]).address_for("openai-compat").as_deref(), Some(HERE));
        home.config(PROVIDER, "openai-compat");
        assert_eq!((home.load(&[]).text(BASE_URL), home.sends().as_deref()), (Some(HERE), Some("gateway")));
    }
}

#[test]
fn an_address_that_a_run_has_used_is_not_handed_to_the_next_provider() {
    let home = Home::with(&[(PROVIDER, "ollama"), (BASE_URL, HERE)]);
    mark_used(&home.load(&[]), "ollama");
    home.config(PROVIDER, "openai-compat");
    assert_eq!(home.load(&[]).text(BASE_URL), None);
}

#[test]
fn a_key_that_is_saved_just_before_its_route_leaves_the_used_key_in_place() {
    for (key, next, own) in [(BASE_URL, THERE, HERE), (PROVIDER, "openai", "openai-compat")] {
        let home = Home::with(&[(PROVIDER, "openai-compat"), (BASE_URL, HERE), (API_KEY, "a")]);
        mark_used(&home.load(&[]), "openai-compat");
        home.config(API_KEY, "b");
        home.config(key, next);
        assert_eq!(home.sends().as_deref(), Some("b"));
        home.config(key, own);
        assert_eq!(home.sends().as_deref(), Some("a"));

        home.config(API_KEY, "renewed");
        mark_used(&home.load(&[]), "openai-compat");
        home.config(BASE_URL, "https://third.test");
        assert_eq!(home.sends(), None);
        home.config(BASE_URL, HERE);
        assert_eq!(home.sends().as_deref(), Some("renewed"));
    }
}

#[test]
fn a_renewed_key_that_names_its_vendor_stays_with_it() {
    let home = Home::stored(r#"{"PROVIDER": "anthropic", "API_KEY": "sk-ant-old"}"#);
    home.config(API_KEY, "sk-ant-new");
    home.config(PROVIDER, "openai");
    assert_eq!(home.sends(), None);
    home.config(PROVIDER, "anthropic");
    assert_eq!(home.sends().as_deref(), Some("sk-ant-new"));
}

#[test]
fn with_no_provider_an_address_keeps_the_provider_and_the_key_that_it_was_used_with() {
    let home = Home::with(&[(BASE_URL, HERE), (API_KEY, "a")]);
    mark_used(&home.load(&[]), "openai-compat");
    let sends = || sent(&home.load(&[("COLLIE_PROVIDER", "openai-compat")]));
    home.config(API_KEY, "b");
    home.config(BASE_URL, THERE);
    assert_eq!(sends().as_deref(), Some("b"));
    home.config(BASE_URL, HERE);
    assert_eq!(home.load(&[]).address_owner().as_deref(), Some("openai-compat"));
    assert_eq!(sends().as_deref(), Some("a"));
}
