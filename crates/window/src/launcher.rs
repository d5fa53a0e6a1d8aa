//! `collie-window app`, which Windows' shortcuts start. It runs `collie app`, which as a console program would
//! keep a console window open if a shortcut started it.
#![allow(unsafe_code)]

use std::io::{self, Read};
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use windows::Win32::System::Threading::CREATE_NO_WINDOW;
use windows::Win32::UI::WindowsAndMessaging::{
    ASFW_ANY, AllowSetForegroundWindow, MB_ICONERROR, MessageBoxW,
};
use windows::core::{HSTRING, w};

pub fn run() -> ExitCode {
    let complaint =
        complaint_of_app().unwrap_or_else(|cause| Some(format!("Cannot start collie.exe: {cause}")));
    let Some(complaint) = complaint else { return ExitCode::SUCCESS };
    // SAFETY: both texts outlive the call.
    unsafe { MessageBoxW(None, &HSTRING::from(complaint), w!("Collie"), MB_ICONERROR) };
    ExitCode::FAILURE
}

/// What it said, if it failed.
fn complaint_of_app() -> io::Result<Option<String>> {
    // SAFETY: it takes only a number. Without it, a window that is already open could not come to the front.
    let _ = unsafe { AllowSetForegroundWindow(ASFW_ANY) };
    let ((mut errors, their_end), (sender, said)) = (io::pipe()?, mpsc::channel());
    let mut app = Command::new(std::env::current_exe()?.with_file_name("collie.exe"))
        .arg("app")
        .creation_flags(CREATE_NO_WINDOW.0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(their_end)
        .spawn()?;
    // On a thread, because what the app has started may hold the pipe open long after it.
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = errors.read_to_end(&mut bytes);
        sender.send(String::from_utf8_lossy(&bytes).trim().to_owned())
    });
    let status = app.wait()?;
    Ok((!status.success()).then(|| {
        let said = said.recv_timeout(Duration::from_secs(2)).ok().filter(|said| !said.is_empty());
        said.unwrap_or_else(|| format!("Collie ended unexpectedly ({status})."))
    }))
}
