//! The thread that talks to apps. Some system calls cannot be interrupted, so one that hangs is left behind
//! with its thread, and the next step gets a new one.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use collie_protocol::CancellationToken;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::Setup;
use crate::backend::Connect;
use crate::driver::Driver;
use crate::fault::{Fault, Result};
use crate::limit::Limit;
use crate::select::Refs;

/// Time for a step that is told to stop to let go of its keys and buttons.
const GRACE: Duration = Duration::from_secs(2);
/// A step is several questions to an app.
const PATIENCES_IN_A_STEP: u32 = 3;

type Job = Box<dyn FnOnce(&Limit, &mut Option<Driver>) + Send>;

pub(crate) struct DriverThread {
    pub setup: Setup,
    pub refs: Arc<Mutex<Refs>>,
    connect: Connect,
    jobs: Mutex<Option<mpsc::Sender<Job>>>,
}

impl DriverThread {
    pub fn new(setup: Setup, connect: Connect) -> Self {
        Self { setup, refs: Arc::default(), connect, jobs: Mutex::default() }
    }

    /// None if it never came back.
    pub async fn run<T: Send + 'static>(
        &self,
        own_time: Duration,
        cancel: &CancellationToken,
        work: impl FnOnce(&mut Driver) -> Result<T> + Send + 'static,
    ) -> Option<Result<T>> {
        let allowed = self.setup.patience * PATIENCES_IN_A_STEP + own_time;
        let (until, stop) = (Instant::now() + allowed, cancel.child_token());
        let _stop_if_dropped = stop.clone().drop_guard();
        let (setup, refs, connect) = (self.setup.clone(), self.refs.clone(), self.connect.clone());
        let (reply, mut outcome) = oneshot::channel();
        let job: Job = Box::new(move |limit, slot| {
            limit.begin_step(until, stop);
            let connected = || {
                let (backend, last_focus) = (connect(&setup, limit.clone())?, Default::default());
                Ok(Driver { backend, limit: limit.clone(), refs, last_focus, last_walk: None, setup })
            };
            let driver = slot.take().map_or_else(connected, Ok);
            let _ = reply.send(driver.and_then(|driver| work(slot.insert(driver))));
        });
        if let Err(cause) = self.send(job) {
            return Some(Err(Fault::Failed(format!("cannot start a thread for the desktop: {cause}."))));
        }
        let answer = match cancel.run_until_cancelled(tokio::time::timeout(allowed, &mut outcome)).await {
            Some(Ok(answer)) => answer.ok(),
            _ => tokio::time::timeout(GRACE, outcome).await.ok().and_then(|answer| answer.ok()),
        };
        if answer.is_none() {
            self.jobs.lock().take();
        }
        answer
    }

    fn send(&self, job: Job) -> std::io::Result<()> {
        let mut jobs = self.jobs.lock();
        let sender = match jobs.take() {
            Some(sender) => sender,
            None => {
                let (sender, queue) = mpsc::channel::<Job>();
                let patience = self.setup.patience;
                std::thread::Builder::new().name("desktop".into()).spawn(move || {
                    let (limit, mut driver) = (Limit::new(patience), None);
                    queue.into_iter().for_each(|job| job(&limit, &mut driver));
                })?;
                sender
            }
        };
        // If the thread has died, the job's reply is dropped with it, which the caller sees.
        let _ = jobs.insert(sender).send(job);
        Ok(())
    }
}
