//! Opens an address in the user's browser.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use collie_runtime::Host;

use crate::show;

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// Someone else may have chosen the address, so it is one argument and no shell sees it.
pub fn open_in_browser(host: &Host, address: &str) {
    let environment = host.secrets().withhold_from(&host.environment);
    let mut browser = Command::new(environment.get("BROWSER").unwrap_or(OPENER.as_ref()));
    // Its own group, so that Ctrl-C here does not close the browser.
    browser.arg(address).env_clear().envs(environment.variables.clone()).process_group(0);
    match browser.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
        Ok(mut child) => drop(std::thread::spawn(move || child.wait())),
        Err(_) => show::note("no browser could be opened; open that address yourself"),
    }
}
