use std::ffi::{OsStr, OsString};

/// A whole environment, for a command that inherits nothing else.
pub type Env = Vec<(OsString, OsString)>;

fn is_named(name: &OsStr, key: &str) -> bool {
    if cfg!(windows) { name.eq_ignore_ascii_case(key) } else { name == key }
}

/// An empty value counts as none.
pub(crate) fn get<'a>(env: &'a Env, key: &str) -> Option<&'a OsStr> {
    env.iter()
        .rfind(|(name, _)| is_named(name, key))
        .map(|(_, value)| value.as_os_str())
        .filter(|value| !value.is_empty())
}

pub(crate) fn unset(env: &mut Env, key: &str) {
    env.retain(|(name, _)| !is_named(name, key));
}

pub(crate) fn set(env: &mut Env, key: &str, value: impl Into<OsString>) {
    unset(env, key);
    env.push((key.into(), value.into()));
}

/// Puts `value` ahead of what the variable holds.
pub(crate) fn prepend(env: &mut Env, key: &str, value: impl Into<OsString>, separator: &str) {
    let mut value = value.into();
    if let Some(rest) = get(env, key) {
        value.extend([separator.as_ref(), rest]);
    }
    set(env, key, value);
}

/// Leaves a value that the user has set.
pub(crate) fn set_default(env: &mut Env, key: &str, value: impl Into<OsString>) {
    if get(env, key).is_none() {
        set(env, key, value);
    }
}
