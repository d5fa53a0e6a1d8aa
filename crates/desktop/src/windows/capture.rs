//! Pictures of a window or of the screen.

use image::RgbImage;
use windows::Win32::Foundation::HWND;
use windows::Win32::Graphics::Gdi::*;
use windows::Win32::Storage::Xps::{PRINT_WINDOW_FLAGS, PrintWindow};
use windows::Win32::UI::WindowsAndMessaging::{
    GetSystemMetrics, PW_RENDERFULLCONTENT, SM_CXVIRTUALSCREEN, SM_CYVIRTUALSCREEN, SM_XVIRTUALSCREEN,
    SM_YVIRTUALSCREEN,
};

use super::frames;
use super::messages::Messenger;
use crate::fault::{Fault, Result};
use crate::model::{Done, Layer, Rect};

const MAX_SIDE: i32 = 1 << 14;
const REPAINTING: std::time::Duration = std::time::Duration::from_millis(300);

/// The window is asked to draw itself, so that nothing that covers it is in the picture.
pub(super) fn window(messenger: &Messenger, hwnd: HWND) -> Result<(RgbImage, Done)> {
    if frames::is_minimized(hwnd) {
        return Err(Fault::failed("the window is minimized. Restore it with desktop_window."));
    }
    // SAFETY: the canvas is live while this is called.
    let print =
        |canvas, _| unsafe { PrintWindow(hwnd, canvas, PRINT_WINDOW_FLAGS(PW_RENDERFULLCONTENT)) }.as_bool();
    if let Ok(picture) = draw(frames::rect(hwnd), print)
        && picture.iter().any(|colour| *colour != 0)
    {
        return Ok((picture, Layer::System.by("PrintWindow")));
    }
    // Some windows draw only on the screen.
    frames::raise(messenger, hwnd)?;
    messenger.limit.pause(REPAINTING)?;
    from_screen(frames::rect(hwnd))
}

pub(super) fn screen() -> Result<(RgbImage, Done)> {
    let metrics = [SM_XVIRTUALSCREEN, SM_YVIRTUALSCREEN, SM_CXVIRTUALSCREEN, SM_CYVIRTUALSCREEN];
    // SAFETY: it takes only a number.
    let [x, y, width, height] = metrics.map(|metric| unsafe { GetSystemMetrics(metric) });
    from_screen(Rect { x, y, width, height })
}

fn from_screen(Rect { x, y, width, height }: Rect) -> Result<(RgbImage, Done)> {
    let copy = |canvas, screen| {
        // SAFETY: both contexts are live while this is called.
        unsafe { BitBlt(canvas, 0, 0, width, height, Some(screen), x, y, SRCCOPY | CAPTUREBLT) }.is_ok()
    };
    Ok((draw(Rect { x, y, width, height }, copy)?, Layer::System.by("BitBlt")))
}

/// `paint` is given the canvas and the screen.
fn draw(Rect { width, height, .. }: Rect, paint: impl FnOnce(HDC, HDC) -> bool) -> Result<RgbImage> {
    if ![width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
        return Err(Fault::Failed(format!("a picture of {width} by {height} cannot be taken.")));
    }
    let header = BITMAPINFOHEADER {
        biSize: size_of::<BITMAPINFOHEADER>() as u32,
        biWidth: width,
        // From the top down.
        biHeight: -height,
        biPlanes: 1,
        biBitCount: 32,
        ..Default::default()
    };
    let mut info = BITMAPINFO { bmiHeader: header, ..Default::default() };
    let mut pixels = vec![0_u8; 4 * width as usize * height as usize];
    // SAFETY: the buffer is as large as the header says, and all that is made here is freed here.
    let is_drawn = unsafe {
        let screen = GetDC(None);
        let (canvas, bitmap) =
            (CreateCompatibleDC(Some(screen)), CreateCompatibleBitmap(screen, width, height));
        let earlier = SelectObject(canvas, bitmap.into());
        let is_painted = paint(canvas, screen);
        SelectObject(canvas, earlier);
        let rows = GetDIBits(
            canvas,
            bitmap,
            0,
            height as u32,
            Some(pixels.as_mut_ptr().cast()),
            &mut info,
            DIB_RGB_COLORS,
        );
        let _ = (DeleteObject(bitmap.into()), DeleteDC(canvas), ReleaseDC(None, screen));
        is_painted && rows == height
    };
    let colours = pixels.chunks_exact(4).flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect();
    let picture = RgbImage::from_raw(width as u32, height as u32, colours).filter(|_| is_drawn);
    picture.ok_or_else(|| Fault::Boundary("Windows did not give a picture of that.".into()))
}
