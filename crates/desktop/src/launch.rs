//! Starting an app. It is the user's from then on, so it has no keeper and outlives the run.

use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::Setup;
use crate::fault::{Fault, Result};
use crate::limit::Limit;
use crate::steps::Launch;

/// Long enough to see most programs refuse their arguments.
const FIRST_MOMENTS: Duration = Duration::from_millis(300);

/// The program and its arguments. No shell reads them.
pub(crate) fn command_line(setup: &Setup, launch: &Launch) -> Result<(PathBuf, Vec<String>)> {
    let (app, args) = (launch.app.trim(), launch.args.clone().unwrap_or_default());
    // A rule that allows a folder's programs goes by the path as it is written.
    if Path::new(app).components().any(|part| part == Component::ParentDir) {
        return Err(Fault::failed("give the program's path with no `..` in it."));
    }
    if cfg!(target_os = "macos") {
        return Ok((
            "/usr/bin/open".into(),
            ["-a".into(), app.into(), "--args".into()].into_iter().chain(args).collect(),
        ));
    }
    let program = match Path::new(app) {
        path if path.is_absolute() => path.is_file().then(|| path.to_owned()),
        path if path.components().count() == 1 => setup.environment.find_program(app),
        _ => None,
    };
    let missing =
        || format!("there is no program {app:?}. Give a name on PATH or a full path, with `args` apart.");
    Ok((program.ok_or_else(|| Fault::Failed(missing()))?, args))
}

/// Gives the process's id.
pub(crate) fn start(setup: &Setup, launch: &Launch, limit: &Limit) -> Result<u32> {
    let (program, args) = command_line(setup, launch)?;
    let mut command = Command::new(&program);
    command.args(args).current_dir(&setup.cwd).env_clear().envs(setup.environment.variables.iter().cloned());
    if cfg!(target_os = "linux") {
        // Qt decides as it starts whether to offer its controls.
        command.env("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1");
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Or Ctrl-C in Collie's terminal would end it too, and on Windows it would hold Collie's output open.
    collie_host::process::detach(&mut command);
    limit.check()?;
    let mut child = command.spawn().map_err(|cause| match cause.raw_os_error() {
        Some(740) if cfg!(windows) => Fault::Boundary("Windows starts this app only with elevation.".into()),
        _ => Fault::Failed(format!("cannot start {}: {cause}.", program.display())),
    })?;
    std::thread::sleep(FIRST_MOMENTS);
    let id = child.id();
    match child.try_wait() {
        Ok(Some(status)) if !status.success() => {
            Err(Fault::Failed(format!("the app ended at once, with {status}.")))
        }
        _ => {
            let _ = std::thread::Builder::new().spawn(move || child.wait());
            Ok(id)
        }
    }
}
