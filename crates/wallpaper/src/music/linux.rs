//! MPRIS, on the session bus.

use std::collections::HashMap;
use std::time::Duration;

use collie_host::Environment;
use tokio::sync::Mutex;
use zbus::Connection;
use zbus::zvariant::{OwnedValue, Value};

use super::{Control, Playing};

const NAME_PREFIX: &str = "org.mpris.MediaPlayer2.";
const OBJECT: &str = "/org/mpris/MediaPlayer2";
const PLAYER: &str = "org.mpris.MediaPlayer2.Player";
/// One player that hangs must not hide the others.
const PATIENCE: Duration = Duration::from_secs(1);

type Properties = HashMap<String, OwnedValue>;

#[derive(Default)]
pub(super) struct Players(Mutex<Bus>);

#[derive(Default)]
struct Bus {
    connection: Option<Connection>,
    /// The player that was last shown. Once it is paused, Play must go to it and not to another.
    shown: String,
}

impl Players {
    pub async fn playing(&self, environment: &Environment) -> Option<Playing> {
        Some(self.0.lock().await.choose(environment).await?.1)
    }

    pub async fn control(&self, environment: &Environment, control: Control) -> Result<(), String> {
        let mut bus = self.0.lock().await;
        let (connection, _) = bus.choose(environment).await.ok_or("none is running")?;
        let method: &str = control.into();
        let call = connection.call_method(Some(bus.shown.as_str()), OBJECT, Some(PLAYER), method, &());
        call.await.map(drop).map_err(|cause| cause.to_string())
    }
}

impl Bus {
    async fn choose(&mut self, environment: &Environment) -> Option<(Connection, Playing)> {
        // Taken, so that a connection that has failed is made again next time.
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => connect(environment).await?,
        };
        let names = zbus::fdo::DBusProxy::new(&connection).await.ok()?.list_names().await.ok()?;
        self.connection = Some(connection.clone());
        let mut players = Vec::new();
        for name in names.iter().map(|name| name.as_str()).filter(|name| name.starts_with(NAME_PREFIX)) {
            if let Ok(Some(playing)) = tokio::time::timeout(PATIENCE, ask(&connection, name)).await {
                players.push((name, playing));
            }
        }
        players.retain(|(_, playing)| playing.is_playing || !playing.title.is_empty());
        let (name, playing) =
            players.into_iter().max_by_key(|(name, playing)| (playing.is_playing, *name == self.shown))?;
        self.shown = name.into();
        Some((connection, playing))
    }
}

async fn connect(environment: &Environment) -> Option<Connection> {
    let usual = || Some(format!("unix:path={}/bus", environment.text("XDG_RUNTIME_DIR")?));
    let address = environment.text("DBUS_SESSION_BUS_ADDRESS").map(String::from).or_else(usual)?;
    zbus::connection::Builder::address(address.as_str()).ok()?.build().await.ok()
}

async fn ask(connection: &Connection, name: &str) -> Option<Playing> {
    let interface = Some("org.freedesktop.DBus.Properties");
    let reply = connection.call_method(Some(name), OBJECT, interface, "GetAll", &PLAYER).await.ok()?;
    let mut player: Properties = reply.body().deserialize().ok()?;
    let track = player.remove("Metadata").and_then(|track| Properties::try_from(track).ok());
    let track = track.unwrap_or_default();
    let words = |from: &Properties, key| from.get(key).map(|value| text(value)).unwrap_or_default();
    let can = |key| player.get(key).is_some_and(|value| **value == Value::Bool(true));
    Some(Playing {
        title: words(&track, "xesam:title"),
        artist: words(&track, "xesam:artist"),
        is_playing: words(&player, "PlaybackStatus") == "Playing",
        has_previous: can("CanGoPrevious"),
        has_next: can("CanGoNext"),
    })
}

/// Artists should be a list, but some players give one string.
fn text(value: &Value<'_>) -> String {
    match value {
        Value::Str(text) => text.to_string(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(", "),
        Value::Value(inner) => text(inner),
        _ => String::new(),
    }
}
