//! Running the system's own programs, within the time that an app has to answer.

use std::io::{Read, Seek, Write};
use std::process::{Command, Stdio};

use collie_host::Environment;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::fault::{Fault, Result};
use crate::limit::Limit;

const SCRIPT: &str = include_str!("system_events.js");
/// Walking a window is many questions in one run of the script.
const PATIENCES: u32 = 2;

pub(super) struct Runner {
    pub environment: Environment,
    pub limit: Limit,
}

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    data: Value,
    fault: Option<String>,
    number: Option<i64>,
}

impl Runner {
    /// The script is always the same. Whatever a model chose goes in on standard input, where `ps` does not show it.
    pub fn ask<T: DeserializeOwned>(&self, request: &Value) -> Result<T> {
        let printed =
            self.run("/usr/bin/osascript", &["-l", "JavaScript", "-e", SCRIPT], &request.to_string())?;
        read(&printed)
    }

    pub fn run(&self, program: &str, args: &[&str], input: &str) -> Result<Vec<u8>> {
        let failed = |cause: std::io::Error| Fault::Failed(format!("cannot run {program}: {cause}."));
        // Files with no name, since a pipe that filled up would stop one side or the other.
        let start = || {
            let (mut given, printed) = (tempfile::tempfile()?, tempfile::tempfile()?);
            given.write_all(input.as_bytes())?;
            given.rewind()?;
            let mut command = Command::new(program);
            command.args(args).env_clear().envs(self.environment.variables.iter().cloned());
            Ok((command.stdin(given).stdout(printed.try_clone()?).stderr(Stdio::null()).spawn()?, printed))
        };
        self.limit.check()?;
        let (mut child, mut printed) = start().map_err(failed)?;
        let ended = self
            .limit
            .comes_true(self.limit.patience * PATIENCES, || Ok(child.try_wait().map_err(failed)?.is_some()));
        if ended != Ok(true) {
            let _ = child.kill().and_then(|()| child.wait());
            return Err(ended.err().unwrap_or(Fault::TimedOut));
        }
        let mut bytes = Vec::new();
        printed.rewind().and_then(|()| printed.read_to_end(&mut bytes)).map_err(failed)?;
        Ok(bytes)
    }
}

fn read<T: DeserializeOwned>(printed: &[u8]) -> Result<T> {
    let garbled = |_| Fault::failed("the answer of System Events cannot be read.");
    let Answer { data, fault, number } = serde_json::from_slice(printed).map_err(garbled)?;
    let needs = |pane: &str| {
        Fault::Boundary(format!(
            "macOS has not allowed this. The user can allow the app that runs Collie in System Settings, under \
             Privacy & Security, {pane}."
        ))
    };
    Err(match (fault.as_deref(), number.unwrap_or(0)) {
        (None, _) => return T::deserialize(data).map_err(garbled),
        (Some("unsupported"), _) => Fault::unsupported("the control does not offer that."),
        (Some("missing"), _) => Fault::failed("the menus have no such item."),
        (Some("disabled"), _) => Fault::failed("that menu item is disabled."),
        (Some("gone"), _) | (_, -1728) => Fault::gone(),
        (_, -1743) => needs("Automation"),
        (_, -25211) => needs("Accessibility"),
        // The number stands both for a bad index and for a lack of that permission.
        (_, -1719) => {
            Fault::failed("the control is gone, or macOS has not given Collie's app Accessibility access.")
        }
        (_, -1712) => Fault::TimedOut,
        (_, other) => Fault::Failed(format!("System Events refused the request (error {other}).")),
    })
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;

    #[test]
    fn a_missing_permission_is_a_boundary_and_never_a_reason_to_try_another_way() {
        assert_eq!(read(br#"{"data": "text"}"#), Ok("text".to_owned()));
        assert_eq!(read(b"{}"), Ok(()));
        for (number, pane) in [(-1743, "Automation"), (-25211, "Accessibility")] {
            let fault = read::<()>(format!(r#"{{"fault": "error", "number": {number}}}"#).as_bytes());
            assert!(matches!(fault, Err(Fault::Boundary(why)) if why.contains(pane)));
        }
    }

    #[test]
    fn a_program_gets_its_input_as_data_and_is_ended_if_it_hangs() {
        let runner = |patience| {
            let limit = Limit::new(patience);
            limit.begin_step(Instant::now() + Duration::from_secs(600), Default::default());
            Runner { environment: Environment::default(), limit }
        };
        let text = "\"; do shell script \"$(x)\" 語\n".repeat(10_000);
        assert_eq!(runner(Duration::from_secs(60)).run("/bin/cat", &[], &text), Ok(text.into_bytes()));
        assert_eq!(runner(Duration::from_millis(10)).run("/bin/sleep", &["600"], ""), Err(Fault::TimedOut));
    }
}
