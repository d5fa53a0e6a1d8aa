//! Opens an address in the user's browser.

use std::process::Stdio;

use collie_host::process;
use collie_runtime::Host;

use crate::show;

const OPENER: &[&str] = match () {
    () if cfg!(windows) => &["rundll32.exe", "url.dll,FileProtocolHandler"],
    () if cfg!(target_os = "macos") => &["open"],
    () => &["xdg-open"],
};

/// Someone else may have chosen the address, so it is one argument and no shell sees it.
pub fn open_in_browser(host: &Host, address: &str) {
    let environment = host.secrets().withhold_from(&host.environment);
    let chosen = environment.get("BROWSER");
    let mut browser = environment.command(chosen.unwrap_or(OPENER[0].as_ref()));
    process::detach(browser.args(if chosen.is_some() { &[] } else { &OPENER[1..] }).arg(address));
    match browser.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
        Ok(mut child) => drop(std::thread::spawn(move || child.wait())),
        Err(_) => show::note("no browser could be opened; open that address yourself"),
    }
}
