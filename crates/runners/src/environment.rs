//! What a worker sees of Collie's environment. Dozens of variables change who is billed or where requests
//! go, and new ones keep coming, so only known harmless ones pass.

use collie_host::Environment;

const SYSTEM: &str = "PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_ALL LC_CTYPE LC_MESSAGES TZ TMPDIR \
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR XDG_STATE_HOME \
    SSL_CERT_DIR SSL_CERT_FILE NODE_EXTRA_CA_CERTS GIT_CONFIG_NOSYSTEM";

/// Folders without which the project's own tools are not found.
const TOOLCHAINS: &str = "CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME RUSTUP_TOOLCHAIN GOCACHE GOMODCACHE GOPATH \
    GOROOT JAVA_HOME VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYTHONPATH NODE_PATH NVM_DIR VOLTA_HOME \
    ASDF_DATA_DIR GEM_HOME GEM_PATH DOTNET_ROOT";

pub fn allowed_environment(environment: &Environment) -> Environment {
    let names = SYSTEM.split_whitespace().chain(TOOLCHAINS.split_whitespace());
    let mut allowed = environment.essentials();
    allowed.variables.extend(names.filter_map(|name| Some((name.into(), environment.get(name)?.into()))));
    allowed
}
