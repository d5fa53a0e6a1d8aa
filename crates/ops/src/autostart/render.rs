//! What each service manager is given: a file, and commands. All of it is plain data.

use std::path::Path;

use super::{Manager, Service};

/// A task that started Collie itself would leave a console window open. This gives it a console with none.
const CONSOLE_HOST: &str = r"%SystemRoot%\System32\conhost.exe";

#[derive(Debug, PartialEq)]
pub(super) struct Step {
    pub program: &'static str,
    pub args: Vec<String>,
    pub may_fail: bool,
}

fn step(program: &'static str, args: &[&str], may_fail: bool) -> Step {
    Step { program, args: args.iter().map(|arg| arg.to_string()).collect(), may_fail }
}

pub(super) fn on_install(manager: Manager, name: &str, file: &Path, uid: u32) -> Vec<Step> {
    let (file, unit) = (file.display().to_string(), format!("{name}.service"));
    match manager {
        Manager::Systemd => vec![
            step("systemctl", &["--user", "daemon-reload"], false),
            step("systemctl", &["--user", "enable", &unit], false),
            step("systemctl", &["--user", "restart", &unit], false),
        ],
        Manager::XdgAutostart => Vec::new(),
        Manager::Launchd => vec![
            step("launchctl", &["bootout", &format!("gui/{uid}/{name}")], true),
            step("launchctl", &["bootstrap", &format!("gui/{uid}"), &file], false),
        ],
        Manager::TaskScheduler => vec![
            step("schtasks.exe", &["/Create", "/F", "/TN", name, "/XML", &file], false),
            step("schtasks.exe", &["/Run", "/TN", name], false),
        ],
    }
}

pub(super) fn on_uninstall(manager: Manager, name: &str, uid: u32) -> Vec<Step> {
    match manager {
        Manager::Systemd => {
            vec![step("systemctl", &["--user", "disable", "--now", &format!("{name}.service")], true)]
        }
        Manager::XdgAutostart => Vec::new(),
        Manager::Launchd => vec![step("launchctl", &["bootout", &format!("gui/{uid}/{name}")], true)],
        Manager::TaskScheduler => vec![
            step("schtasks.exe", &["/End", "/TN", name], true),
            step("schtasks.exe", &["/Delete", "/F", "/TN", name], true),
        ],
    }
}

pub(super) fn definition(manager: Manager, service: &Service, user: &str) -> Vec<u8> {
    match manager {
        Manager::Systemd => systemd_unit(service).into(),
        Manager::XdgAutostart => desktop_entry(service).into(),
        Manager::Launchd => launchd_agent(service).into(),
        // Task Scheduler reads UTF-16 with a byte-order mark.
        Manager::TaskScheduler => format!("\u{feff}{}", logon_task(service, user))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
    }
}

/// One word of a command, as it stands in that manager's file.
pub(super) fn word(manager: Manager, word: &str) -> String {
    // In a desktop entry, backslashes are read twice: once as in any value, and again as in a quoted argument.
    let in_entry = |c: char| match c {
        '\\' => r"\\\\".into(),
        '"' | '`' | '$' => format!(r"\\{c}"),
        '%' => "%%".into(),
        c => c.to_string(),
    };
    match manager {
        Manager::Systemd => {
            format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
        }
        Manager::XdgAutostart => format!("\"{}\"", word.chars().map(in_entry).collect::<String>()),
        Manager::Launchd => format!("<string>{}</string>", xml(word)),
        Manager::TaskScheduler => xml(&windows_word(word)),
    }
}

fn systemd_unit(service: &Service) -> String {
    let quote = |text: &str| word(Manager::Systemd, text);
    // Variables are expanded in the arguments, and not in the program's path.
    let args = service.args.iter().map(|arg| format!(" {}", quote(&arg.replace('$', "$$"))));
    let variables = service
        .environment
        .iter()
        .map(|(name, value)| format!("Environment={}\n", quote(&format!("{name}={value}"))));
    format!(
        "[Unit]\nDescription={}\n\n[Service]\nExecStart={}{}\n{}Restart=on-failure\nRestartSec=5\nKillMode=mixed\n\n\
         [Install]\nWantedBy=default.target\n",
        service.description.replace('%', "%%"),
        quote(&service.program.display().to_string()),
        args.collect::<String>(),
        variables.collect::<String>(),
    )
}

fn desktop_entry(service: &Service) -> String {
    let variables = service.environment.iter().map(|(name, value)| format!("{name}={value}"));
    let words =
        variables.chain(service.words()).map(|text| format!(" {}", word(Manager::XdgAutostart, &text)));
    format!(
        "[Desktop Entry]\nType=Application\nName={}\nExec=env{}\nTerminal=false\nNoDisplay=true\n",
        service.description.replace('\\', r"\\"),
        words.collect::<String>()
    )
}

fn launchd_agent(service: &Service) -> String {
    let words: String = service.words().map(|text| word(Manager::Launchd, &text)).collect();
    let variables = service
        .environment
        .iter()
        .map(|(name, value)| format!("<key>{}</key><string>{}</string>", xml(name), xml(value)));
    fill(include_str!("agent.plist"), &[&service.name, &words, &variables.collect::<String>()])
}

fn logon_task(service: &Service, user: &str) -> String {
    let words: Vec<String> = service.words().map(|word| windows_word(&word)).collect();
    let args = format!("--headless {}", words.join(" "));
    let texts = [&service.description, user, user, CONSOLE_HOST, &args].map(xml);
    fill(include_str!("task.xml"), &texts.each_ref().map(String::as_str))
}

/// Puts `values` in the places of each `{}`, in one pass, so that a value may hold those characters too.
fn fill(template: &str, values: &[&str]) -> String {
    template
        .split("{}")
        .zip(values.iter().chain([&""]))
        .flat_map(|(before, value)| [before, *value])
        .collect()
}

fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Backslashes are literal, except before a quote.
fn windows_word(word: &str) -> String {
    let doubled = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", word.split('"').map(doubled).collect::<Vec<_>>().join("\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn awkward() -> Service {
        Service {
            name: "collie-test".into(),
            description: "A & B".into(),
            program: "/bin/sh".into(),
            args: vec![r#"50% of "$HOME" <{}>\"#.into()],
            environment: vec![("PATH".into(), "/a b:/$c".into())],
        }
    }

    #[test]
    fn each_manager_is_given_an_awkward_argument_as_text() {
        let service = awkward();
        for (rendered, expected) in [
            (systemd_unit(&service), r#"ExecStart="/bin/sh" "50%% of \"$$HOME\" <{}>\\""#),
            (systemd_unit(&service), r#"Environment="PATH=/a b:/$c""#),
            (
                desktop_entry(&service),
                r#"Exec=env "PATH=/a b:/\\$c" "/bin/sh" "50%% of \\"\\$HOME\\" <{}>\\\\""#,
            ),
            (
                launchd_agent(&service),
                r#"<string>/bin/sh</string><string>50% of "$HOME" &lt;{}&gt;\</string>"#,
            ),
            (launchd_agent(&service), "<dict><key>PATH</key><string>/a b:/$c</string></dict>"),
            (
                logon_task(&service, "ann"),
                r#"<Arguments>--headless "/bin/sh" "50% of \"$HOME\" &lt;{}&gt;\\"</Arguments>"#,
            ),
            (logon_task(&service, "ann"), "<LogonTrigger><UserId>ann</UserId>"),
        ] {
            assert!(rendered.contains(expected), "{expected}\nis not in\n{rendered}");
        }
        assert_eq!(definition(Manager::TaskScheduler, &service, "ann")[..4], [0xff, 0xfe, b'<', 0]);
    }

    #[test]
    fn an_agent_is_loaded_into_its_users_own_domain() {
        let steps = on_install(Manager::Launchd, "collie-test", Path::new("/a.plist"), 501);
        assert_eq!(steps.last(), Some(&step("launchctl", &["bootstrap", "gui/501", "/a.plist"], false)));
    }

    #[test]
    #[ignore = "needs systemd-analyze"]
    fn systemd_accepts_the_unit() {
        let folder = tempfile::tempdir().unwrap();
        let verify = |text: String| {
            let unit = folder.path().join("collie-test.service");
            std::fs::write(&unit, text).unwrap();
            let mut command = std::process::Command::new("systemd-analyze");
            command.env_clear().env("PATH", std::env::var_os("COLLIE_E2E_PATH").unwrap());
            command.env("HOME", folder.path()).env("XDG_RUNTIME_DIR", folder.path());
            let output = command.args(["--user", "--man=no", "verify"]).arg(unit).output().unwrap();
            (output.status.success(), String::from_utf8(output.stderr).unwrap())
        };
        let (accepted, said) = verify(systemd_unit(&awkward()));
        assert!(accepted && !said.contains("collie-test"), "{said}");
        assert!(!verify(systemd_unit(&Service { program: "/no/such".into(), ..awkward() })).0);
    }
}
