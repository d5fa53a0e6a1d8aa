//! A window of classic controls, which prints what happens to it. It is this same program, started again.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use windows::Win32::Foundation::{COLORREF, HWND, LPARAM, LRESULT, POINT, RECT, WPARAM};
use windows::Win32::Graphics::Gdi::{ClientToScreen, CreateSolidBrush};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{HSTRING, w};

pub const TITLE: &str = "Collie test form";
const BE_THE_FORM: &str = "COLLIE_TEST_FORM";

const NAME: i32 = 1;
const SECRET: i32 = 2;
const AGREE: i32 = 3;
const LIST: i32 = 4;
const COMBO: i32 = 5;
const SEND: i32 = 6;
const ASK: i32 = 7;
const HANG: i32 = 8;

/// There is one keyboard and one mouse.
static TURN: Mutex<()> = Mutex::new(());

pub struct Form {
    child: Child,
    events: mpsc::Receiver<String>,
    _turn: MutexGuard<'static, ()>,
}

impl Form {
    /// In the second process, the first test to call this becomes the form.
    pub fn open() -> Self {
        if std::env::var_os(BE_THE_FORM).is_some() {
            show();
        }
        let turn = TURN.lock();
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--ignored", "--nocapture", "--test-threads=1"]).env(BE_THE_FORM, "1");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, events)) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), mpsc::channel());
        let mut said =
            lines.map_while(Result::ok).filter_map(|line| Some(line.split_once("form: ")?.1.to_owned()));
        std::thread::spawn(move || said.try_for_each(|event| sender.send(event)));
        let form = Self { child, events, _turn: turn };
        form.expect("ready");
        form
    }

    #[track_caller]
    pub fn expect(&self, next: &str) {
        assert_eq!(self.events.recv_timeout(Duration::from_secs(60)).as_deref(), Ok(next));
    }

    pub fn wake(&mut self) {
        writeln!(self.child.stdin.as_mut().unwrap()).unwrap();
    }
}

impl Drop for Form {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn show() -> ! {
    // SAFETY: every handle is one that was just made, and every text outlives its call.
    unsafe {
        let (name, red) = (w!("CollieForm"), CreateSolidBrush(COLORREF(0xff)));
        RegisterClassW(&WNDCLASSW {
            lpfnWndProc: Some(handle),
            lpszClassName: name,
            hbrBackground: red,
            ..Default::default()
        });
        let create = |class: &str, text: &str, style: u32, [x, y, width, height]: [i32; 4], parent, menu| {
            let (class, text, style) =
                (HSTRING::from(class), HSTRING::from(text), WS_VISIBLE | WINDOW_STYLE(style));
            CreateWindowExW(
                Default::default(),
                &class,
                &text,
                style,
                x,
                y,
                width,
                height,
                parent,
                Some(menu),
                None,
                None,
            )
            .unwrap()
        };
        let form =
            create("CollieForm", TITLE, WS_OVERLAPPEDWINDOW.0, [40, 60, 600, 450], None, HMENU::default());
        let add = |id: i32, class, text, style: i32, place| {
            create(class, text, WS_CHILD.0 | style as u32, place, Some(form), HMENU(id as usize as _))
        };
        add(100, "Static", "Name:", 0, [10, 10, 60, 20]);
        add(NAME, "Edit", "", ES_AUTOHSCROLL, [80, 10, 200, 20]);
        add(101, "Static", "Secret:", 0, [10, 40, 60, 20]);
        add(SECRET, "Edit", "hunter2", ES_PASSWORD, [80, 40, 200, 20]);
        add(AGREE, "Button", "&Agree", BS_AUTOCHECKBOX, [10, 70, 100, 20]);
        let list = add(LIST, "ListBox", "", LBS_NOTIFY, [10, 100, 100, 70]);
        let combo = add(COMBO, "ComboBox", "", CBS_DROPDOWNLIST, [120, 100, 100, 100]);
        for colour in [w!("Red"), w!("Green"), w!("Blue")] {
            SendMessageW(list, LB_ADDSTRING, None, Some(LPARAM(colour.0 as isize)));
            SendMessageW(combo, CB_ADDSTRING, None, Some(LPARAM(colour.0 as isize)));
        }
        for (id, label, x) in [(SEND, "Send", 10), (ASK, "Ask", 80), (HANG, "Hang", 150)] {
            add(id, "Button", label, BS_PUSHBUTTON, [x, 190, 60, 24]);
        }
        println!("form: ready");
        let mut message = MSG::default();
        while GetMessageW(&mut message, None, 0, 0).as_bool() {
            let _ = TranslateMessage(&message);
            DispatchMessageW(&message);
        }
    }
    std::process::exit(0)
}

extern "system" fn handle(form: HWND, message: u32, first: WPARAM, second: LPARAM) -> LRESULT {
    // SAFETY: the window is this thread's own, and each buffer's length goes with it.
    unsafe {
        let ask = |id, message| SendDlgItemMessageW(form, id, message, WPARAM(0), LPARAM(0)).0;
        let text = |id| {
            let mut buffer = [0; 256];
            let length = GetDlgItemTextW(form, id, &mut buffer);
            String::from_utf16_lossy(&buffer[..length as usize])
        };
        let point = || {
            let (mut at, mut frame) =
                (POINT { x: (second.0 as i16).into(), y: ((second.0 >> 16) as i16).into() }, RECT::default());
            let _ = (ClientToScreen(form, &mut at), GetWindowRect(form, &mut frame));
            format!("{} {}", at.x - frame.left, at.y - frame.top)
        };
        match (message, i32::from(first.0 as u16), (first.0 >> 16) as u32) {
            (WM_COMMAND, AGREE, BN_CLICKED) => println!("form: agree"),
            (WM_COMMAND, LIST, LBN_SELCHANGE) => println!("form: list {}", ask(LIST, LB_GETCURSEL)),
            (WM_COMMAND, COMBO, CBN_SELCHANGE) => println!("form: combo {}", ask(COMBO, CB_GETCURSEL)),
            (WM_COMMAND, SEND, BN_CLICKED) => {
                println!("form: send {}|{}|{}", text(NAME), text(SECRET), ask(AGREE, BM_GETCHECK))
            }
            (WM_COMMAND, ASK, BN_CLICKED) => {
                MessageBoxW(Some(form), w!("Go on?"), w!("Collie question"), MB_OK);
                println!("form: answered");
            }
            (WM_COMMAND, HANG, BN_CLICKED) => {
                println!("form: hanging");
                std::io::stdin().lines().next();
            }
            (WM_LBUTTONDOWN, ..) => println!("form: down {}", point()),
            (WM_LBUTTONUP, ..) => println!("form: up {}", point()),
            (WM_DESTROY, ..) => PostQuitMessage(0),
            _ => return DefWindowProcW(form, message, first, second),
        }
    }
    LRESULT(0)
}
