//! Keeps the time on a live line moving while nothing else happens.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

const TICK: Duration = Duration::from_millis(500);

/// Calls `redraw` now and then, for as long as `state` lives. It does nothing where no line is live.
pub(super) fn keep_redrawing<T: Send + 'static>(state: &Arc<Mutex<T>>, redraw: fn(&mut T)) {
    let state: Weak<Mutex<T>> = Arc::downgrade(state);
    let tick = move || {
        loop {
            std::thread::sleep(TICK);
            let Some(state) = state.upgrade() else { return };
            redraw(&mut state.lock());
        }
    };
    if super::live_width().is_some() {
        // Without the thread, the time still moves with each event.
        let _ = std::thread::Builder::new().name("clock".into()).spawn(tick);
    }
}
