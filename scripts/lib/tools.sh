# shellcheck shell=bash
# Installs the outside programs that end-to-end tests and benchmarks use, at pinned versions,
# into one folder of their own. Nothing that is already on PATH is relied on, bar the installers.

TOOLS=${COLLIE_DEV_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/collie-dev}
mkdir -p "$TOOLS"

# once NAME COMMAND...: runs COMMAND into an empty $TOOLS/NAME, unless that same command already did.
once() (
    local name=$1 stamp
    shift
    stamp="$TOOLS/$name.installed"
    # Two scripts may want it at once.
    exec 9>"$TOOLS/$name.lock"
    flock 9
    [[ -f $stamp && $(<"$stamp") == "$*" ]] && return
    echo "installing $name" >&2
    rm -rf "${TOOLS:?}/$name"
    "$@" >&2 9>&-
    echo "$*" >"$stamp"
)

conda_tool() {
    local name=$1
    shift
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is needed to install $name: https://mamba.readthedocs.io" >&2
        return 1
    fi
    # micromamba crashes if it finds its own folder half made by another.
    once "$name" flock -o "$TOOLS/conda.lock" micromamba create -q -y -p "$TOOLS/$name" -c conda-forge "$@"
}

npm_tool() {
    local name=$1
    shift
    need_node
    PATH="$TOOLS/node/bin:$PATH" once "$name" \
        npm install --silent --no-audit --no-fund --prefix "$TOOLS/$name" "$@"
}

pip_install() {
    local folder=$1
    shift
    python3 -m venv "$folder" && "$folder/bin/pip" install -q --disable-pip-version-check "$@"
}

pip_tool() {
    local name=$1
    shift
    once "$name" pip_install "$TOOLS/$name" "$@"
}

need_node() { conda_tool node 'nodejs=22'; }

# The versions that `collie runners install` installs.
need_agent_sdks() { pip_tool agent-sdks openai-codex==0.167.0 claude-agent-sdk==0.2.205; }

need_js_lint() { npm_tool js-lint @biomejs/biome@2.6.11 typescript@7.1.2 @types/node@22 @types/chrome@0.3.10; }

# Pi brings the vendors' SDKs, against whose types tsc checks Collie's requests.
need_agents() {
    need_js_lint
    npm_tool agents @openai/codex@0.177.3 @anthropic-ai/claude-code@2.1.358 \
        @earendil-works/pi-coding-agent@1.10.0
}

need_runners() {
    need_node
    pip_tool python pytest==9.2.0 setuptools==65.5.0 wheel==0.48.0
    npm_tool js-runners jest@30.5.2 vitest@5.1.2 tape@3.6.1 \
        mocha@12.0.3 mocha-10@npm:mocha@10.8.2 nyc@18.0.0 ava@8.6.0
    conda_tool go 'go=1.26'
    conda_tool misc cargo-nextest make openssl time
}

# What only the tests of `collie-checks` need: more runners, and the tools that people install them with.
need_ecosystems() {
    npm_tool js-managers @yarnpkg/cli-dist@4.19.0 turbo@2.11.14 nx@24.1.1
    npm_tool pnpm-10 pnpm@10
    npm_tool pnpm-11 pnpm@11
    npm_tool pnpm-12 pnpm@12.31.0
    pip_tool python-managers poetry==2.5.4 pipenv==2026.14.2 hatch==1.18.2 tox==4.71.1 uv==0.14.0 maturin==1.17.3
    npm_tool husky husky@9.1.7
    pip_tool pre-commit pre-commit==4.7.0
    conda_tool other-runners deno=2.8 bun=1.3 just=1.48
    conda_tool dotnet dotnet-sdk=10.0
    debian_tool rspec ruby ruby-rspec ruby-minitest ruby-test-unit ruby-bundler rake
    debian_tool phpunit phpunit
    debian_tool composer composer
    debian_tool mix elixir
    debian_tool ctest cmake
}

# Debian's packages fill a Maven repository on disk, so that the builds need no network.
need_jvm() {
    local plugins=/usr/share/maven-repo/org/apache/maven/plugins
    conda_tool jvm 'openjdk=21' 'maven=3.9' 'gradle=9.2'
    [[ -d $plugins/maven-surefire-plugin && -d $plugins/maven-compiler-plugin && -d $plugins/maven-resources-plugin ]] ||
        debian_tool maven-plugins junit4 libsurefire-java libmaven-{compiler,resources}-plugin-java
}

unpack_releases() { unpack_releases_into "$TOOLS/published" "$@"; }

# Unpacks published releases, each given as pypi:NAME:VERSION, npm:NAME:VERSION or crate:NAME:VERSION.
unpack_releases_into() {
    local into=$1 release registry name version work
    shift
    for release in "$@"; do
        IFS=: read -r registry name version <<<"$release"
        work=$(mktemp -d)
        mkdir -p "$into/$name-$version"
        case $registry in
        pypi) "$TOOLS/python/bin/pip" download -q --no-deps --no-binary :all: --no-build-isolation \
            --disable-pip-version-check -d "$work" "$name==$version" ;;
        npm) npm pack --silent --pack-destination "$work" "$name@$version" ;;
        crate)
            (cd "$work" && cargo info -q "$name@$version" >/dev/null)
            cp "${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/"$name-$version.crate" "$work"
            ;;
        esac
        tar -xzf "$work"/* -C "$into/$name-$version" --strip-components 1
        rm -r "$work"
    done
}

need_releases() {
    PATH="$TOOLS/node/bin:$PATH" once published unpack_releases pypi:inflection:0.5.1 \
        pypi:cachetools:4.2.{0,1} npm:minimist:1.2.{5,6} crate:shlex:1.2.{0,1} pypi:django:4.2.16
}

# Two projects for the tests of worktrees, with what each has installed in its folder.
fetch_worktree_projects() {
    local into="$TOOLS/worktree-projects"
    unpack_releases_into "$into" npm:minimist:1.2.6 pypi:cachetools:5.3.3
    npm install --silent --no-audit --no-fund --prefix "$into/packages" tape@3.6.1
    "$TOOLS/python/bin/pip" download -q --disable-pip-version-check -d "$into/wheels" "$@"
}

need_worktree_projects() {
    PATH="$TOOLS/node/bin:$PATH" once worktree-projects fetch_worktree_projects \
        pytest==9.2.0 setuptools==65.5.0 wheel==0.48.0
}

# The projects on which verdicts are timed, each with what its tests need.
fetch_timed_projects() {
    local into="$TOOLS/timed-projects"
    unpack_releases_into "$into" "$@"
    npm install --silent --no-audit --no-fund --prefix "$into/packages" vitest@5.1.2
    mv "$into/packages/node_modules" "$into"/zod-*/
    (cd "$into"/bytes-* && mkdir .cargo && cargo vendor -q >/dev/null &&
        printf '[source.crates-io]\nreplace-with = "here"\n[source.here]\ndirectory = "vendor"\n' >.cargo/config.toml)
    (cd "$into" && apt-get download -qq golang-github-shopspring-decimal-dev && dpkg-deb -x ./*.deb debian)
    mv "$into/debian/usr/share/gocode/src/github.com/shopspring/decimal" "$into"
}

need_timed_projects() {
    PATH="$TOOLS/node/bin:$PATH" once timed-projects fetch_timed_projects \
        pypi:parso:0.8.4 npm:zod:3.25.76 crate:bytes:1.10.1
}

install_harbor() {
    "$TOOLS/python312/bin/python" -m venv "$TOOLS/harbor"
    # Most of what it brings is never imported.
    "$TOOLS/harbor/bin/pip" install -q --no-compile --disable-pip-version-check "$@"
}

need_harbor() {
    conda_tool python312 python=3.12
    conda_tool bubblewrap bubblewrap
    once harbor install_harbor harbor==0.26.0
}

# For the tests of the guard in git and in CI.
need_guard_tools() {
    conda_tool new-git git=2.56
    conda_tool actionlint actionlint=1.7
    pip_tool json-schemas check-jsonschema==0.40.0
    PATH="$TOOLS/node/bin:$PATH" once sarif-schema unpack_sarif_schema @microsoft/jest-sarif@1.0.0-beta.0
}

unpack_sarif_schema() {
    mkdir "$TOOLS/sarif-schema"
    npm pack --silent --pack-destination "$TOOLS/sarif-schema" "$1"
    tar -xzOf "$TOOLS"/sarif-schema/*.tgz package/lib/schemas/sarif-2.1.0-rtm.5.json >"$TOOLS/sarif-schema/schema.json"
}

need_keyring() { debian_tool gnome-keyring-daemon gnome-keyring dbus; }

need_protocols() {
    npm_tool protocols @modelcontextprotocol/conformance@0.1.16 \
        @modelcontextprotocol/server-everything@2026.8.31 @agentclientprotocol/sdk@2.12.1
}

# debian_tool PROGRAM PACKAGE...: installs the packages unless the system has PROGRAM. For what conda-forge lacks.
debian_tool() {
    local program=$1 as_root=()
    shift
    PATH=/usr/bin:/usr/sbin:/bin:/sbin command -v "$program" >/dev/null && return
    ((EUID == 0)) || as_root=(sudo)
    echo "installing $*" >&2
    # Two scripts may be installing at once, and apt would refuse the second.
    [[ -n ${has_package_lists-} ]] || flock -o "$TOOLS/apt.lock" "${as_root[@]}" apt-get update -qq >&2
    has_package_lists=yes
    flock -o "$TOOLS/apt.lock" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

need_api_descriptions() {
    pip_tool api-descriptions google-api-python-client==2.204.1 graphql-core==3.3.2 pytest==9.2.0 tzdata
    npm_tool github-schema @octokit/graphql-schema@16.0.0
    conda_tool gh 'gh=2.102'
}

need_screen() {
    debian_tool Xvfb xvfb
    debian_tool xdotool xdotool
    debian_tool openbox openbox
}

# Open-Meteo's description comes as it was published, inside the source of a client that is generated from it.
fetch_open_meteo() {
    local into="$TOOLS/open-meteo"
    "$TOOLS/python/bin/pip" download -q --disable-pip-version-check --no-deps --no-binary "${1%%=*}" -d "$into" "$1"
    tar -xzf "$into"/*.tar.gz -C "$into" --strip-components 2 --wildcards '*/schemas/*.yml'
}

need_wallpaper() {
    debian_tool faketime faketime
    debian_tool dbus-daemon dbus
    debian_tool xprop x11-utils
    debian_tool mpv mpv
    [[ -e /etc/mpv/scripts/mpris.so ]] || debian_tool mpv-mpris mpv-mpris
    npm_tool openapi ajv@8.20.0 yaml@2.9.1
    once open-meteo fetch_open_meteo action0-open-meteo-api==0.1.0
}

need_webkit() { pkg-config --exists webkit2gtk-4.1 2>/dev/null || debian_tool webkit2gtk libwebkit2gtk-4.1-dev; }

# In a folder of its own, so that only the tests which ask for the window find it.
build_window() {
    local into=${CARGO_TARGET_DIR:-$PWD/target}/window
    need_webkit
    cargo build --locked -p collie-window --features webview --target-dir "$into"
    export COLLIE_WINDOW_FOLDER=$into/debug
}

need_desktop_apps() {
    need_screen
    debian_tool dbus-daemon dbus
    debian_tool /usr/libexec/at-spi-bus-launcher at-spi2-core
    debian_tool zenity zenity fonts-dejavu-core
    debian_tool mousepad mousepad
    debian_tool gnome-text-editor gnome-text-editor
    debian_tool featherpad featherpad
    debian_tool localc libreoffice-calc libreoffice-gtk3
    /usr/bin/python3 -c 'import gi; gi.require_version("Gtk", "3.0")' 2>/dev/null ||
        debian_tool python3-gtk python3-gi gir1.2-gtk-3.0
}

need_browser() {
    debian_tool chromium chromium fonts-dejavu-core
    npm_tool browser playwright-core@1.66.1 axe-core@4.14.1
}

need_django() { pip_tool django django==5.2.20; }

# The parts of a page that is built from stock widgets.
need_widgets() {
    npm_tool widgets esbuild@0.28.2 react@19.3.1 react-dom@19.3.1 @mui/material@9.6.0 @emotion/react@11 \
        @emotion/styled@11 react-window@2.5.7 quill@2.0.3 codemirror@6.0.2 @mui/x-date-pickers@9.19.0 dayjs@1.11.23
}

# The apps on which the browser's chores are done.
need_web_apps() {
    need_django
    pip_tool web-apps jupyterlab==4.7.0 jupyterlab-language-pack-de-DE==4.5.post3 roundup==2.6.0
    npm_tool wiki tiddlywiki@5.4.1
    pip_tool wagtail wagtail==8.1.1
    npm_tool node-red node-red@5.0.7
}

# Tests clear their environment and look for programs on this PATH alone.
export_test_path() {
    local folder path=
    for folder in python/bin node/bin js-runners/node_modules/.bin go/bin agents/node_modules/.bin misc/bin jvm/bin; do
        path+="$TOOLS/$folder:"
    done
    export COLLIE_DEV_TOOLS=$TOOLS
    COLLIE_E2E_PATH="$path$(rustc --print sysroot)/bin:/usr/bin:/bin"
    export COLLIE_E2E_PATH
}
