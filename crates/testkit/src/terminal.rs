//! A program on a real pseudo-terminal, with an emulator to read its screen.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

const PATIENCE: Duration = Duration::from_secs(60);
const SCROLLBACK: usize = 10_000;

/// What programs ask a terminal as they start, and an ordinary terminal's answers.
const QUERIES: [(&str, &str); 4] = [
    ("\x1b[6n", "\x1b[1;1R"),
    ("\x1b]10;?", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"),
    ("\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x1b\\"),
    ("\x1b[c", "\x1b[?62c"),
];

/// The program is killed when this is dropped.
pub struct Terminal {
    pub child: Child,
    keyboard: File,
    /// Held so that the modes can be read after the program has gone.
    device: OwnedFd,
    shown: Arc<(Mutex<Shown>, Condvar)>,
}

struct Shown {
    emulator: vt100::Parser,
    bytes: Vec<u8>,
}

impl Terminal {
    pub fn start(mut command: Command, columns: u16, rows: u16) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).expect("a pseudo-terminal");
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).expect("its flags");
        let name = grantpt(&master).and_then(|()| unlockpt(&master)).and_then(|()| ptsname(&master, []));
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device =
            name.and_then(|name| rustix::fs::open(name, flags, Mode::empty())).expect("its other end");
        set_size(&device, columns, rows);
        let end = || device.try_clone().expect("a descriptor");
        command.stdin(end()).stdout(end()).stderr(end());
        if !command.get_envs().any(|(name, _)| name == "TERM") {
            // Like xterm, the emulator does not fold its lines again when it is resized.
            command.env("TERM", "xterm-256color").env("XTERM_VERSION", "XTerm(390)");
        }
        #[allow(unsafe_code)]
        // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
        unsafe {
            command.pre_exec(|| {
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(std::os::fd::BorrowedFd::borrow_raw(0))?)
            });
        }
        let shown =
            Shown { emulator: vt100::Parser::new(size(rows), size(columns), SCROLLBACK), bytes: Vec::new() };
        let (keyboard, shown) = (File::from(master), Arc::new((Mutex::new(shown), Condvar::new())));
        let (display, shared) = (keyboard.try_clone().expect("a descriptor"), shown.clone());
        std::thread::spawn(move || watch(display, &shared));
        Self { child: command.spawn().expect("the program starts"), keyboard, device, shown }
    }

    pub fn press(&self, keys: &str) -> &Self {
        (&self.keyboard).write_all(keys.as_bytes()).expect("the terminal takes input");
        self
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        let mut shown = self.lock();
        shown.emulator.screen_mut().set_size(size(rows), size(columns));
        set_size(&self.device, columns, rows);
    }

    /// Waits for `text` to be on the screen, and returns the screen.
    #[track_caller]
    pub fn expect(&self, text: &str) -> String {
        self.until(text, |screen| screen.contains(text))
    }

    /// Waits for the cursor's row to be `text`. For timing: reading the whole screen takes longer the fuller it is.
    #[track_caller]
    pub fn expect_row(&self, text: &str) {
        let row = |screen: &vt100::Screen| {
            let (row, _) = screen.cursor_position();
            let cells = (0..)
                .map_while(|column| screen.cell(row, column))
                .filter(|cell| !cell.is_wide_continuation());
            cells.map(|cell| if cell.has_contents() { cell.contents() } else { " " }).collect()
        };
        self.watch_for(text, row, |row| row == text);
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        self.watch_for(what, vt100::Screen::contents, holds)
    }

    /// Frames that are only half drawn are passed over.
    #[track_caller]
    fn watch_for(
        &self,
        what: &str,
        read: impl Fn(&vt100::Screen) -> String,
        holds: impl Fn(&str) -> bool,
    ) -> String {
        let (started, mut shown) = (Instant::now(), self.lock());
        loop {
            let screen = shown.emulator.screen();
            let text = read(screen).lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
            if !screen.hide_cursor() && holds(&text) {
                return text.trim_end().into();
            }
            assert!(started.elapsed() < PATIENCE, "gave up waiting for {what:?} on:\n{text}");
            self.shown.1.wait_for(&mut shown, Duration::from_secs(1));
        }
    }

    /// The rows of the scrollback and then of the screen.
    pub fn history(&self) -> Vec<String> {
        let mut screen = self.lock().emulator.screen().clone();
        let columns = screen.size().1.get();
        screen.set_scrollback(usize::MAX);
        let mut rows = Vec::new();
        for offset in (1..=screen.scrollback()).rev() {
            screen.set_scrollback(offset);
            rows.extend(screen.rows(0, columns).next());
        }
        screen.set_scrollback(0);
        rows.extend(screen.rows(0, columns));
        rows
    }

    /// Everything that the program has written.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.lock().bytes).into()
    }

    /// The cursor's row and column.
    pub fn cursor(&self) -> (u16, u16) {
        self.lock().emulator.screen().cursor_position()
    }

    /// Whether it is fit for a shell: echoing whole lines, with a cursor, and with no paste marks.
    pub fn is_restored(&self) -> bool {
        let modes = tcgetattr(&self.device).expect("the terminal's modes").local_modes;
        let shown = self.lock();
        let screen = shown.emulator.screen();
        modes.contains(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG)
            && !screen.hide_cursor()
            && !screen.bracketed_paste()
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        let started = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait().expect("the program's status") {
                return status;
            }
            assert!(started.elapsed() < PATIENCE, "the program did not end:\n{}", self.history().join("\n"));
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn lock(&self) -> MutexGuard<'_, Shown> {
        self.shown.0.lock()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn size(cells: u16) -> NonZeroU16 {
    NonZeroU16::new(cells).expect("a screen of some size")
}

fn set_size(device: &OwnedFd, ws_col: u16, ws_row: u16) {
    tcsetwinsize(device, Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 })
        .expect("the terminal's size");
}

fn watch(mut display: File, (shown, changed): &(Mutex<Shown>, Condvar)) {
    let mut buffer = [0; 16 << 10];
    while let Ok(length @ 1..) = display.read(&mut buffer) {
        let (bytes, mut shown) = (&buffer[..length], shown.lock());
        shown.emulator.process(bytes);
        shown.bytes.extend(bytes);
        changed.notify_all();
        for (_, answer) in QUERIES.iter().filter(|(query, _)| String::from_utf8_lossy(bytes).contains(query))
        {
            let _ = display.write_all(answer.as_bytes());
        }
    }
}
