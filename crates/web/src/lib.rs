//! The workbench: a server on this computer, and the pages that it serves.
//!
//! Every request passes `guard` and then reaches one file in `routes`. Runs belong to `runs`, which keeps
//! their events so that any number of pages can read them from any point. The pages are in `pages/`.

mod app;
mod beacon;
mod desk;
mod failure;
mod guard;
mod identity;
mod pairing;
mod routes;
mod runs;
mod secret;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use collie_protocol::CancellationToken;
use collie_runtime::{Host, StartError, Task};
use futures_util::future::join;

use crate::app::App;
use crate::beacon::Beacon;
pub use crate::desk::{Errand, Instance, Seat};
pub use crate::identity::{Dog, Identity, Kennel, NameSource};
pub use crate::pairing::{Device, Devices};

/// How many ports after the wanted one are tried.
const MORE_PORTS: u16 = 11;
/// How long closing waits for runs to write their receipts. The keepers end whatever is left.
const WIND_UP: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// 0 takes any free port.
    pub port: u16,
    /// Also listen on this computer's network addresses.
    pub lan: bool,
    /// Outranks every other source of the companion's name.
    pub name: Option<String>,
    /// The folder and the check that a run has unless a page chooses others.
    pub task: Task,
    /// The first page is the wallpaper, and not the workbench.
    pub wallpaper: bool,
    /// To whoever shows the pages. With none, a page opens its own links.
    pub errands: Option<tokio::sync::mpsc::UnboundedSender<Errand>>,
}

/// A server that has its port, and answers once [`Server::serve`] is called.
pub struct Server {
    listener: TcpListener,
    app: Arc<App>,
    has_restarted: bool,
    _beacon: Beacon,
}

/// A pairing code, for a terminal.
pub struct Invitation {
    pub qr: String,
    pub address: String,
}

impl Server {
    pub fn bind(host: Host, options: Options) -> Result<Self, StartError> {
        let resumed = beacon::forerunners(&host.paths, options.port).into_iter().find_map(|forerunner| {
            Some((TcpListener::bind((interface(&options), forerunner.port)).ok()?, Some(forerunner.token)))
        });
        let (listener, token) = resumed.map_or_else(|| listen(&options).map(|fresh| (fresh, None)), Ok)?;
        let (mut app, has_restarted) =
            (App::new(host, options, listener.local_addr()?.port())?, token.is_some());
        app.token = token.unwrap_or(app.token);
        Ok(Self { _beacon: Beacon::light(&app)?, listener, app: Arc::new(app), has_restarted })
    }

    /// Whether this takes over from a server that an update stopped, whose pages are still open.
    pub fn has_restarted(&self) -> bool {
        self.has_restarted
    }

    pub fn port(&self) -> u16 {
        self.app.port
    }

    /// The address of the first page, with the token in it.
    pub fn address(&self) -> String {
        self.app.address_of(&format!("{}?token={}", self.app.first_page(), self.app.token))
    }

    /// An address that leads to the first page once. It is for a browser's command line, which every
    /// process can read and which must therefore not hold the token.
    pub fn launch_address(&self) -> io::Result<String> {
        self.app.launch_address(self.app.first_page())
    }

    /// Where other devices reach this server. None without `lan`, or with no network.
    pub fn network_address(&self) -> Option<Ipv4Addr> {
        self.app.network_address()
    }

    pub fn invite(&self) -> io::Result<Invitation> {
        let address = self.app.offer()?.app_address();
        Ok(Invitation { qr: pairing::codes::qr_for_terminal(&address)?, address })
    }

    /// Answers requests until `closing` is set, and then stops every run.
    pub async fn serve(self, closing: CancellationToken) -> io::Result<()> {
        self.listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        let service = routes::router(self.app.clone()).into_make_service_with_connect_info::<guard::Link>();
        let serving = tokio::spawn(axum::serve(listener, service).into_future());
        let chores = join(routes::check_daily(self.app.clone()), desk::schedule::keep(self.app.clone()));
        closing.run_until_cancelled(chores).await;
        let _ = tokio::time::timeout(WIND_UP, self.app.runs.stop_all()).await;
        serving.abort();
        Ok(())
    }
}

fn interface(options: &Options) -> Ipv4Addr {
    if options.lan { Ipv4Addr::UNSPECIFIED } else { Ipv4Addr::LOCALHOST }
}

fn listen(options: &Options) -> Result<TcpListener, StartError> {
    let (first, last) = (options.port, options.port.saturating_add(MORE_PORTS));
    for port in first..=last {
        match TcpListener::bind((interface(options), port)) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => {}
            bound => {
                let refused =
                    |error| format!("cannot listen on port {port}: {error}. Choose another with --port.");
                return bound.map_err(|error| StartError::Usage(refused(error)));
            }
        }
    }
    Err(StartError::Usage(format!("ports {first} to {last} are all taken. Choose another with --port.")))
}

fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
