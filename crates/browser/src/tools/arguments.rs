//! Arguments that name something on this computer: a page in the workspace, or a file to upload.

use std::path::{Path, PathBuf};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use collie_host::RealPath;
use serde_json::{Value, json};
use url::Url;

use super::verbs::{VERBS, Verb};
use crate::Setup;
use crate::session::Session;

const MAX_UPLOAD_BYTES: u64 = 20 << 20;
/// Each of these needs an approval, or a result, of its own.
const NEVER_A_STEP: [&str; 5] = ["upload", "eval", "screenshot", "tabs", "script"];

pub(super) async fn resolve(session: &Session, verb: &Verb, given: &Value) -> Result<Value, String> {
    let mut arguments = resolve_one(session, verb, given).await?;
    for step in arguments.get_mut("steps").and_then(Value::as_array_mut).into_iter().flatten() {
        let action = step["action"].as_str().unwrap_or_default().trim_start_matches("browser_");
        let mut allowed = VERBS.iter().filter(|verb| !NEVER_A_STEP.contains(&verb.action()));
        let names: Vec<&str> = allowed.clone().map(Verb::action).collect();
        let verb = allowed.find(|verb| verb.action() == action);
        let verb = verb.ok_or_else(|| format!("a step's `action` must be one of {}.", names.join(", ")))?;
        step.as_object_mut().map(|fields| fields.shift_remove("action"));
        *step = resolve_one(session, verb, step).await?;
        if let Value::Object(fields) = step {
            fields.shift_insert(0, "action".into(), verb.action().into());
        }
    }
    Ok(arguments)
}

async fn resolve_one(session: &Session, verb: &Verb, given: &Value) -> Result<Value, String> {
    let mut arguments = (verb.read)(given)?;
    if let Some(url) = arguments["url"].as_str() {
        arguments["url"] = address(session, url.trim()).await?.into();
    }
    if let Some(path) = arguments["path"].as_str() {
        arguments["path"] = uploadable(&session.setup, path)?.to_string_lossy().into();
    }
    Ok(arguments)
}

async fn address(session: &Session, given: &str) -> Result<String, String> {
    let unreadable = || format!("`{given}` is neither a web address nor a file of the workspace.");
    let Setup { root, cwd, .. } = &session.setup;
    let local = Url::from_directory_path(cwd).ok().and_then(|base| base.join(given).ok());
    let file = local.as_ref().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
    if let Some((real, mut local)) = file.and_then(|file| file.real_path().ok()).zip(local) {
        let inside = real
            .strip_prefix(root)
            .map_err(|_| format!("{given} is outside the workspace, so it is not opened."))?;
        let inside = Url::from_file_path(Path::new("/").join(inside)).map_err(|()| unreadable())?;
        let slash = if real.is_dir() && real != *root { "/" } else { "" };
        local.set_path(&format!("{}{slash}", inside.path()));
        return Ok(format!("{}{}", session.preview_origin().await?, &local[url::Position::BeforePath..]));
    }
    let guess = |scheme: &str| {
        Url::parse(&format!("{scheme}://{given}")).ok().filter(|_| !given.starts_with(['.', '/']))
    };
    let url = match given.contains("://") {
        true => Url::parse(given).ok(),
        false => guess("http").filter(collie_net::is_loopback).or_else(|| guess("https")),
    };
    url.filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from).ok_or_else(unreadable)
}

/// The real path, which is what the user is shown.
fn uploadable(setup: &Setup, given: &str) -> Result<PathBuf, String> {
    let real = setup
        .cwd
        .join(setup.paths.expand(given))
        .real_path()
        .map_err(|cause| format!("cannot read {given}: {cause}."))?;
    if setup.hidden.covers(&real) || real.starts_with("/proc") {
        return Err(format!("{given} may hold keys or Collie's own state, and is never uploaded."));
    }
    if !real.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_UPLOAD_BYTES) {
        return Err(format!("{given} is not a file of at most {} MB.", MAX_UPLOAD_BYTES >> 20));
    }
    Ok(real)
}

/// Adds an upload's bytes, which leave this process only once the upload is approved.
pub(super) fn attach_file(verb: &Verb, arguments: &mut Value) -> Result<(), String> {
    let Some(path) = arguments["path"].as_str().filter(|_| verb.action() == "upload").map(Path::new) else {
        return Ok(());
    };
    if path.real_path().ok().as_deref() != Some(path) {
        return Err(format!("{} was moved or replaced while this waited for approval.", path.display()));
    }
    let bytes = collie_host::input::read_file(path, MAX_UPLOAD_BYTES)
        .map_err(|cause| format!("cannot read {}: {cause}.", path.display()))?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let kind = mime_guess::from_path(path).first_or_octet_stream().to_string();
    arguments["file"] = json!({"name": name, "type": kind, "base64": STANDARD.encode(bytes)});
    Ok(())
}
