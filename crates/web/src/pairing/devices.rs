//! `web/devices.json`: the devices that have paired. Each has a token of its own, so that it alone can be
//! revoked, and only hashes are kept.

use std::net::IpAddr;

use collie_host::{FileError, JsonFile, Paths};
use collie_protocol::text::{one_line, plain};
use collie_runtime::StartError;
use serde::{Deserialize, Serialize};

use crate::now_ms;
use crate::secret::{self, fingerprint};

/// A token travels in the clear, so it is not good for ever.
const LIFE_SECONDS: i64 = 30 * 24 * 3600;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    pub id: String,
    /// What it called itself.
    pub name: String,
    /// Where it paired from.
    pub address: String,
    pub paired_ms: i64,
    pub expires_ms: i64,
}

#[derive(Serialize, Deserialize)]
struct Record {
    #[serde(flatten)]
    device: Device,
    token_sha256: String,
    pass_sha256: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    #[serde(default)]
    devices: Vec<Record>,
}

pub(crate) struct Credentials {
    pub token: [u8; 16],
    /// For the cookie that opens the pages.
    pub pass: String,
    pub life_seconds: i64,
}

/// The file is read at each use, so that a revocation by another process holds at once.
pub struct Devices(JsonFile);

impl Devices {
    pub fn of(paths: &Paths) -> Self {
        Self(JsonFile { path: paths.state.join("web/devices.json") })
    }

    pub fn list(&self) -> Result<Vec<Device>, FileError> {
        Ok(self.current()?.map(|record| record.device).collect())
    }

    pub fn revoke(&self, id: &str) -> Result<Device, StartError> {
        self.0.update(|stored: &mut Stored| {
            let at = stored.devices.iter().position(|record| record.device.id == id).ok_or_else(|| {
                StartError::Usage(format!(
                    "no device `{}` is paired. See `collie web devices`.",
                    one_line(id, 40)
                ))
            })?;
            Ok(stored.devices.remove(at).device)
        })
    }

    pub(crate) fn admit(&self, name: &str, address: IpAddr) -> Result<Credentials, StartError> {
        let (token, pass, paired_ms) = (secret::random()?, collie_host::random_hex(16)?, now_ms());
        let device = Device {
            id: collie_host::random_hex(4)?,
            name: one_line(&plain(name), 60),
            address: address.to_string(),
            paired_ms,
            expires_ms: paired_ms + LIFE_SECONDS * 1000,
        };
        let record = Record {
            device,
            token_sha256: fingerprint(&hex::encode(token)),
            pass_sha256: fingerprint(&pass),
        };
        self.0.update(|stored: &mut Stored| {
            stored.devices.retain(|record| record.device.expires_ms > paired_ms);
            stored.devices.push(record);
            Ok(Credentials { token, pass, life_seconds: LIFE_SECONDS })
        })
    }

    pub(crate) fn find(&self, is_wanted: impl Fn(&Device) -> bool) -> Option<Device> {
        self.list().ok()?.into_iter().find(is_wanted)
    }

    /// The id of the device that was given `token`.
    pub(crate) fn holder_of(&self, token: &str) -> Option<String> {
        let hash = fingerprint(token);
        self.current().ok()?.find(|record| record.token_sha256 == hash).map(|record| record.device.id)
    }

    pub(crate) fn honours(&self, pass: &str) -> bool {
        let hash = fingerprint(pass);
        self.current().is_ok_and(|mut records| records.any(|record| record.pass_sha256 == hash))
    }

    fn current(&self) -> Result<impl Iterator<Item = Record>, FileError> {
        let now = now_ms();
        Ok(self.0.read::<Stored>()?.devices.into_iter().filter(move |record| record.device.expires_ms > now))
    }
}
