//! The time that the current step has left, shared by everything on the worker's thread.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use collie_protocol::CancellationToken;

use crate::fault::{Fault, Result};

const POLL: Duration = Duration::from_millis(25);

#[derive(Clone)]
pub(crate) struct Limit {
    /// How long an app may take over one answer.
    pub patience: Duration,
    step: Rc<RefCell<(Instant, CancellationToken)>>,
}

impl Limit {
    pub fn new(patience: Duration) -> Self {
        Self { patience, step: Rc::new(RefCell::new((Instant::now(), CancellationToken::new()))) }
    }

    pub fn begin_step(&self, until: Instant, cancel: CancellationToken) {
        self.step.replace((until, cancel));
    }

    /// Comes before every action, so that a step which was given up on does nothing later.
    pub fn check(&self) -> Result<()> {
        let (until, cancel) = &*self.step.borrow();
        if cancel.is_cancelled() {
            Err(Fault::Cancelled)
        } else if Instant::now() >= *until {
            Err(Fault::TimedOut)
        } else {
            Ok(())
        }
    }

    pub fn pause(&self, time: Duration) -> Result<()> {
        self.comes_true(time, || Ok(false)).map(drop)
    }

    pub fn comes_true(&self, within: Duration, mut holds: impl FnMut() -> Result<bool>) -> Result<bool> {
        let until = Instant::now() + within;
        loop {
            self.check()?;
            if holds()? {
                return Ok(true);
            }
            match until.checked_duration_since(Instant::now()) {
                Some(left) => std::thread::sleep(left.min(POLL)),
                None => return Ok(false),
            }
        }
    }
}
