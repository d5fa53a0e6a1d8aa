# shellcheck shell=bash
# Toolchains for the other two systems, on Linux. Source tools.sh first.

WINDOWS=x86_64-pc-windows-gnu
MACOS=aarch64-apple-darwin

# The standard library is built from source, so that this works whether or not rustup can add a target.
build_windows_std() {
    local root="$TOOLS/windows-std" source into part
    source="$root/lib/rustlib/src/rust/library" into="$root/lib/rustlib/$WINDOWS/lib"
    micromamba create -q -y -p "$root" -c conda-forge --no-deps "rust-src=$1"
    mkdir -p "$into"
    RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zforce-unstable-if-unmarked cargo build -q --release --locked \
        --target "$WINDOWS" --manifest-path "$source/sysroot/Cargo.toml" \
        --features backtrace,panic-unwind --target-dir "$root/build"
    cp "$root/build/$WINDOWS/release/deps/"*.{rlib,rmeta} "$into"
    for part in rsbegin rsend; do
        RUSTC_BOOTSTRAP=1 rustc --target "$WINDOWS" --emit=obj -o "$into/$part.o" "$source/rtstartup/$part.rs"
    done
    rm -r "$root/build"
}

# After this, cargo takes `--target "$WINDOWS"`.
need_windows_target() {
    debian_tool x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64
    [[ -d $(rustc --print sysroot)/lib/rustlib/$WINDOWS ]] && return
    once windows-std build_windows_std "$(rustc -V | cut -d' ' -f2)"
    export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS="--sysroot $TOOLS/windows-std"
}

# webview_loader FOLDER: the library that `collie-window.exe` imports, from the build in FOLDER.
webview_loader() { find "$1/build" -path '*/out/x64/WebView2Loader.dll' -print -quit; }

# Wine's own powershell.exe does nothing and exits 0. Bash starts under Wine 8, but cannot start another program.
need_wine() {
    conda_tool windows-shells --platform win-64 powershell=7.5.4 m2-bash=5.2.037.2
    debian_tool wine wine wine64
    debian_tool x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64
    debian_tool Xvfb xvfb
    debian_tool ip iproute2
}

# start_wine FOLDER: makes a throw-away Windows in FOLDER, with a display, and points `wine` at it.
# It is for a network and processes of the caller's own: with no socket in /tmp, the display exists only there.
start_wine() {
    Xvfb :0 -nolisten unix -nolock -noreset -screen 0 1280x800x24 &>/dev/null &
    export DISPLAY=:0
    export WINEPREFIX=$1 WINEDEBUG=-all LANG=C.UTF-8
    export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe='
    wineboot -i &>/dev/null
    # Wine 8 lacks this library, which Rust's standard library imports. Without it a program exits 53 in silence.
    x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<'C'
int SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) {
    return SystemFunction036(bytes, count);
}
C
    add_powershell
}

add_powershell() {
    ln -s "$TOOLS/windows-shells/powershell" "$WINEPREFIX/drive_c/PowerShell"
    # .NET loads its assemblies through mscoree, and PowerShell needs Windows 10.
    export WINEDLLOVERRIDES=${WINEDLLOVERRIDES#mscoree,}
    wine winecfg -v win10 2>/dev/null
    wine reg add 'HKLM\System\CurrentControlSet\Control\Session Manager\Environment' /f /v PATH \
        /d 'C:\PowerShell;C:\windows\system32;C:\windows' &>/dev/null
    # The next program then starts a new session, which has the new PATH.
    wineserver -k && wineserver -w
}

# check_macos ARGUMENT...: type-checks only. There is no Apple C compiler here, so C builds are skipped.
check_macos() {
    conda_tool macos-rust rust=1.96.0 "rust-std-$MACOS=1.96.0"
    PATH="$TOOLS/macos-rust/bin:$PATH" CC_aarch64_apple_darwin=true AR_aarch64_apple_darwin=true \
        cargo check --target "$MACOS" --target-dir "${CARGO_TARGET_DIR:-target}/macos" "$@"
}
