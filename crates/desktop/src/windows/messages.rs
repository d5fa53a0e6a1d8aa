//! Window messages, none of which waits longer than an app is given to answer.

use windows::Win32::Foundation::{ERROR_SUCCESS, HWND, LPARAM, SetLastError, WPARAM};
use windows::Win32::UI::WindowsAndMessaging::{
    IsWindow, SMTO_BLOCK, SendMessageTimeoutW, SendNotifyMessageW, WM_NULL,
};
use windows::core::{Error, HSTRING};

use super::boundary::sent;
use super::wide_text;
use crate::fault::{Fault, Result};
use crate::limit::Limit;

#[derive(Clone)]
pub(super) struct Messenger {
    pub limit: Limit,
}

pub(super) fn exists(hwnd: HWND) -> bool {
    // SAFETY: any handle may be asked about.
    unsafe { IsWindow(Some(hwnd)) }.as_bool()
}

impl Messenger {
    /// # Safety
    /// Where the message takes a pointer, `second` must be one that suits it.
    unsafe fn send(&self, hwnd: HWND, message: u32, first: usize, second: isize) -> Result<isize> {
        let (mut answer, wait) = (0, self.limit.patience.as_millis() as u32);
        // SAFETY: the caller vouches for `second`, and `answer` outlives the call.
        let status = unsafe {
            SetLastError(ERROR_SUCCESS);
            SendMessageTimeoutW(
                hwnd,
                message,
                WPARAM(first),
                LPARAM(second),
                SMTO_BLOCK,
                wait,
                Some(&mut answer),
            )
        };
        match (status.0, Error::from_thread()) {
            (0, error) if error.code().is_ok() => Err(Fault::TimedOut),
            (0, error) => Err(error.into()),
            _ => Ok(answer as isize),
        }
    }

    pub fn ping(&self, hwnd: HWND) -> Result<()> {
        self.ask(hwnd, WM_NULL, 0).map(drop)
    }

    pub fn ask(&self, hwnd: HWND, message: u32, first: usize) -> Result<isize> {
        self.limit.check()?;
        // SAFETY: there is no pointer.
        unsafe { self.send(hwnd, message, first, 0) }
    }

    /// # Safety
    /// The message must write no more than `capacity` units and a terminator.
    pub unsafe fn ask_text(&self, hwnd: HWND, message: u32, first: usize, capacity: usize) -> Result<String> {
        let mut outcome = self.limit.check().map(|()| 0);
        let text = wide_text(capacity, |buffer| {
            // SAFETY: the buffer is as large as the caller says is needed.
            outcome = outcome
                .clone()
                .and_then(|_| unsafe { self.send(hwnd, message, first, buffer.as_mut_ptr() as isize) });
        });
        outcome.map(|_| text)
    }

    pub fn order(&self, hwnd: HWND, message: u32, first: usize, text: Option<&str>) -> Result<isize> {
        self.limit.check()?;
        let text = text.map(HSTRING::from);
        // SAFETY: the text has a terminator, and outlives the call.
        unsafe { self.send(hwnd, message, first, text.as_ref().map_or(0, |text| text.as_ptr() as isize)) }
            .map_err(Fault::after_sending)
    }

    /// For a message that runs the app's own code, which may stay in a dialog for as long as that is open. Sent
    /// messages are taken in order, so an answer to the next one shows that this one was taken.
    pub fn trigger(&self, hwnd: HWND, message: u32, first: usize, source: HWND) -> Result<()> {
        // SAFETY: the call refuses any message that takes a pointer.
        sent(unsafe { SendNotifyMessageW(hwnd, message, WPARAM(first), LPARAM(source.0 as isize)) })?;
        match self.ping(hwnd) {
            Err(_) if !exists(hwnd) => Ok(()),
            answer => answer.map_err(Fault::after_sending),
        }
    }
}
