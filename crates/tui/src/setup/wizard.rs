//! The steps of set-up: where the model is, which one, one request to prove it, and saving the choice.

use collie_host::Settings;
use collie_host::settings::{self, Source as Origin};
use collie_llm::Config;
use collie_runtime::Host;

use super::dialogue::Dialogue;
use super::{Error, survey};
use crate::model;
use crate::words::{BOLD, DIM, YELLOW, paint, phrase, word};

const MODELS_LISTED: usize = 15;

pub(super) async fn run(host: &mut Host) -> Result<(), Error> {
    let dialogue = Dialogue::new(host);
    dialogue.say(&paint(BOLD, word("setup-title")));
    loop {
        let mut config = choose_provider(host, &dialogue).await?;
        config.model = Some(choose_model(host, &config, &dialogue).await?);
        dialogue.say(&paint(DIM, format!("\n{}", word("setup-trying"))));
        let trial = survey::try_model(host, &config).await;
        dialogue.say(&trial.line());
        if trial.ok {
            return save(host, &config, &dialogue);
        }
        dialogue.say(&paint(DIM, word("setup-again")));
    }
}

async fn choose_provider(host: &Host, dialogue: &Dialogue) -> Result<Config, Error> {
    let mut found = survey::sources(host).await;
    found.retain(|source| source.found);
    if found.is_empty() {
        dialogue.say(&paint(DIM, word("setup-nothing-found")));
    }
    let mut options: Vec<String> = found.iter().map(survey::Source::option).collect();
    options.extend([word("setup-paste").into(), word("setup-other-server").into()]);
    let choice = dialogue.choose(word("setup-where"), &options)?;
    let (provider, base_url, api_key) = match found.get(choice) {
        Some(source) => (source.provider.clone(), source.base_url.clone(), String::new()),
        None if choice == found.len() => {
            let names: Vec<String> =
                collie_llm::keyed_providers().iter().map(|each| each.name.into()).collect();
            let name = names[dialogue.choose(word("setup-whose-key"), &names)?].clone();
            let address = survey::saved_address(host, &name);
            (name, address, dialogue.ask_secret(word("setup-key"))?)
        }
        None => {
            let address = dialogue.ask(word("setup-address"), "")?;
            ("openai-compat".into(), Some(address), dialogue.ask_secret(word("setup-optional-key"))?)
        }
    };
    let api_key = (!api_key.is_empty()).then_some(api_key);
    Ok(Config { provider: Some(provider), base_url, api_key, ..Config::default() })
}

async fn choose_model(host: &Host, config: &Config, dialogue: &Dialogue) -> Result<String, Error> {
    let mut models = model::list(host, config, model::LIST_PATIENCE).await.unwrap_or_else(|cause| {
        dialogue.say(&paint(YELLOW, format!("! {}", phrase!("setup-list-failed", cause = cause))));
        Vec::new()
    });
    let vendor =
        collie_llm::keyed_providers().into_iter().find(|each| config.provider.as_deref() == Some(each.name));
    let usual = vendor.and_then(|vendor| vendor.default_model);
    if models.is_empty() {
        return dialogue.ask(word("menu-model"), usual.unwrap_or_default());
    }
    models.sort_by_key(|model| Some(model.as_str()) != usual);
    let listed = &models[..models.len().min(MODELS_LISTED)];
    dialogue.list(word("setup-which-model"), listed);
    if models.len() > listed.len() {
        dialogue.say(&paint(
            DIM,
            format!("     {}", phrase!("setup-more-models", count = models.len() - listed.len())),
        ));
    }
    let answer = dialogue.ask(word("setup-number-or-name"), "1")?;
    let numbered = answer.parse::<usize>().ok().and_then(|number| listed.get(number.checked_sub(1)?));
    Ok(numbered.cloned().unwrap_or(answer))
}

fn save(host: &mut Host, config: &Config, dialogue: &Dialogue) -> Result<(), Error> {
    let path = host.paths.settings.clone();
    // The old key goes first and the new one last, so that neither is ever saved beside the other's address.
    Settings::save(&path, settings::API_KEY, "")?;
    host.settings.discard_key();
    let mut saved = "setup-saved";
    for (key, value) in [
        (settings::PROVIDER, &config.provider),
        (settings::BASE_URL, &config.base_url),
        (settings::MODEL, &config.model),
        (settings::API_KEY, &config.api_key),
    ] {
        match value.as_deref() {
            Some(secret) if key.is_secret() => {
                let is_in_keyring = host.settings.save_key(&path, secret)?;
                saved = if is_in_keyring { "setup-saved-keyring" } else { "setup-saved-key" };
            }
            value => Settings::save(&path, key, value.unwrap_or_default())?,
        }
        if host.settings.source(key) == Origin::Environment && host.settings.text(key) != value.as_deref() {
            dialogue
                .say(&paint(YELLOW, format!("! {}", phrase!("setup-overridden", variable = key.variable()))));
        }
    }
    // Read again, so that a pasted key is known as a secret; what flags said of other settings still holds.
    let earlier = std::mem::replace(&mut host.settings, Settings::load(&path, &host.environment)?);
    let chosen = [settings::PROVIDER, settings::MODEL];
    for key in settings::ALL.iter().filter(|key| earlier.source(key) == Origin::Flag && !chosen.contains(key))
    {
        host.settings.set_flag(key, key.name, earlier.text(key).unwrap_or_default());
    }
    dialogue.say(&paint(DIM, phrase!(saved, path = path.display().to_string()) + "\n"));
    Ok(())
}
