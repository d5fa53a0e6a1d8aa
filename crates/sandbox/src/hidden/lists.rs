//! What toolchains need from the home folder, and the credentials that stay closed even beside that.
//! Names are separated by white space.

/// Programs, libraries and settings, from the home folder. Tools also search every folder above a project for
/// their settings, and most stop at a file that they cannot read.
pub(super) const TOOLCHAINS: &str = "
    .local/bin .local/lib .local/lib64 .local/libexec .local/include .local/pipx .nix-profile .linuxbrew
    .asdf .asdfrc .tool-versions .mise.toml .proto .pixi .pkgx .vfox .version-fox .spack
    .cargo .rustup .rustfmt.toml .clippy.toml
    .pyenv .python-version .rye .virtualenvs .venv .venvs .poetry .pip .pydistutils.cfg .conda .condarc .mamba
    .mambarc .flake8 .pylintrc .mypy.ini .isort.cfg .ruff.toml .pytest.ini
    .nvm .nvmrc .node-version .volta .fnm .nodenv .n .npm .npmrc .npm-global .npm-packages .node-gyp .node_modules
    .yarn .yarnrc .yarnrc.yml .pnpm-store .bun .bunfig.toml .deno .electron-gyp .browserslistrc .babelrc
    .prettierrc .prettierrc.json .eslintrc .eslintrc.json .eslintrc.js
    .gvm .goenv .golangci.yml .sdkman .jenv .jdks .jabba .gradle .m2 .mavenrc .ivy2 .sbt .konan .lein
    .gem .gemrc .rbenv .rvm .rubies .ruby-version .bundle .rspec .rubocop.yml .composer .phpenv
    .dotnet .nuget .templateengine .mix .hex .kiex .opam .ghcup .cabal .stack .elan .julia .juliaup .nimble
    .choosenim .pub-cache .swiftpm .swiftly .zvm .luarocks .perlbrew .plenv .R .platformio .espressif
    .emscripten .conan .conan2 .vcpkg .cmake .ccache .bazelrc .foundry .tfenv .terraform.d/plugins
    .terraform.d/plugin-cache .docker/cli-plugins
    .gitconfig .gitignore .gitignore_global .gitattributes .gitmessage .git-templates .huskyrc
    .editorconfig .ignore .rgignore .fdignore .ripgreprc .shellcheckrc .clang-format .clang-tidy
    .terminfo .inputrc .fonts .CFUserTextEncoding
    Library/Android/sdk Library/Developer Library/Fonts Library/Frameworks Library/Java Library/Python Library/R
    Library/pnpm Library/org.swift.swiftpm Library/Preferences/.GlobalPreferences.plist
    AppData/Local/Programs";

/// The same, by their names in any folder of applications' settings, data or caches.
pub(super) const APPLICATIONS: &str = "
    git husky pre-commit prek mise rtx asdf aqua aquaproj-aqua nix Homebrew ccache sccache bazel bazelisk
    cargo rustup rustfmt uv pip pipx pypoetry pdm hatch pipenv virtualenv virtualenvs conda mamba rattler ruff
    black flake8 pycodestyle mypy pylintrc matplotlib jupyter/kernels
    node node-gyp npm nvm fnm pnpm yarn Yarn deno bun typescript prisma electron ms-playwright Cypress puppeteer
    selenium go go-build gopls golangci-lint goimports coursier Coursier gem ruby composer NuGet dotnet zig
    cabal stack ghcup mix hex rebar3 org.swift.swiftpm clang fontconfig fonts
    huggingface/hub huggingface/datasets torch";

/// Variables that name a toolchain's files or folders, some of them as a list.
pub(super) const VARIABLES: &str = "
    CARGO_HOME RUSTUP_HOME CARGO_TARGET_DIR PYENV_ROOT PIPX_HOME POETRY_HOME WORKON_HOME PYTHONHOME PYTHONPATH
    PYTHONUSERBASE UV_PYTHON_INSTALL_DIR UV_TOOL_DIR UV_CONFIG_FILE PIP_CONFIG_FILE MAMBA_ROOT_PREFIX CONDARC
    NVM_DIR VOLTA_HOME FNM_DIR N_PREFIX NODE_PATH NPM_CONFIG_PREFIX NPM_CONFIG_USERCONFIG PNPM_HOME BUN_INSTALL
    DENO_INSTALL PLAYWRIGHT_BROWSERS_PATH ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR MISE_CONFIG_DIR SDKMAN_DIR
    GOROOT GOPATH GOENV JAVA_HOME MAVEN_HOME GRADLE_HOME GRADLE_USER_HOME CLASSPATH ANDROID_HOME ANDROID_SDK_ROOT
    GEM_HOME GEM_PATH RBENV_ROOT RUBYLIB BUNDLE_PATH PERL5LIB DOTNET_ROOT VCPKG_ROOT PRE_COMMIT_HOME
    LD_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH RIPGREP_CONFIG_PATH TERMINFO
    SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO";

/// From the home folder. Unlike other dot files, these stay closed inside a project or an opened folder.
pub(super) const CREDENTIALS: &str = "
    .collie .ssh .gnupg .netrc _netrc .git-credentials .password-store .pgpass .my.cnf .vault-token .aws .azure
    .docker .kube .pypirc .claude .claude.json .codex .gemini .pi .mozilla Library/Keychains
    .cargo/credentials .cargo/credentials.toml .gem/credentials .composer/auth.json .m2/settings-security.xml
    .ivy2/.credentials .sbt/.credentials .lein/credentials.clj .hex/hex.config .pub-cache/credentials.json
    .dotnet/corefx/cryptography .conda/aau_token .mamba/auth .conan2/credentials.json .foundry/keystores
    .stack/upload .nuget/plugins/credentials .cabal/config .julia/logs .julia/servers .sbt/sonatype_credentials
    .sbt/sonatype_central_credentials .sbt/1.0/sonatype.sbt .sbt/1.0/credentials.sbt .sbt/0.13/sonatype.sbt
    .sbt/0.13/credentials.sbt";

/// Virtualenvwrapper's scripts, in which people export their keys. Only an interactive shell runs them.
pub(super) const ACTIVATION_SCRIPTS: &str = "preactivate postactivate predeactivate postdeactivate";

/// The same, in any folder of applications' settings, data or caches.
pub(super) const APPLICATIONS_CREDENTIALS: &str = "
    git/credentials git/credential gh glab-cli op gcloud github-copilot opencode keyrings chromium google-chrome
    microsoft-edge BraveSoftware huggingface/token huggingface/stored_tokens uv/credentials pypoetry/auth.toml
    composer/auth.json gem/credentials hatch/config.toml pdm/config.toml cabal/config";

/// Variables that move a credential, each with its path from there. An empty path is the file or folder itself.
pub(super) const MOVED_CREDENTIALS: &[(&str, &str)] = &[
    ("CARGO_HOME", "credentials"),
    ("CARGO_HOME", "credentials.toml"),
    ("COMPOSER_HOME", "auth.json"),
    ("HF_HOME", "token"),
    ("HF_HOME", "stored_tokens"),
    ("CODEX_HOME", "auth.json"),
    ("CLAUDE_CONFIG_DIR", ".credentials.json"),
    ("DOCKER_CONFIG", "config.json"),
    ("GH_CONFIG_DIR", "hosts.yml"),
    ("GNUPGHOME", ""),
    ("PASSWORD_STORE_DIR", ""),
    ("CLOUDSDK_CONFIG", ""),
    ("AWS_SHARED_CREDENTIALS_FILE", ""),
    ("HISTFILE", ""),
    ("COLLIE_MCP_CONFIG", ""),
];

/// Where applications keep their settings, data and caches, from the home folder.
pub(super) const APPLICATION_FOLDERS: &[&str] = &[
    ".config",
    ".cache",
    ".local/share",
    ".local/state",
    "Library/Application Support",
    "Library/Caches",
    "Library/Preferences",
    "AppData/Local",
    "AppData/Roaming",
];

/// Variables that move those folders.
pub(super) const APPLICATION_FOLDER_VARIABLES: &str =
    "XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR APPDATA LOCALAPPDATA";

/// The folders in a home that are private although their names have no dot.
pub(super) const PRIVATE_FOLDERS: &str = "Library AppData snap";
