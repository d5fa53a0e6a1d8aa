//! The embedding model: where it is, getting it, and running it.

mod download;
mod encoder;
mod tokenizer;
mod weights;

use std::path::PathBuf;

use collie_host::{Environment, Paths};

use self::download::Asset;
pub use self::encoder::Encoder;
use crate::Error;

const TOKENIZER: Asset = Asset {
    name: "tokenizer.json",
    bytes: 9_081_382,
    sha256: "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78",
};
const WEIGHTS: Asset = Asset {
    name: "model.safetensors",
    bytes: 214_000_232,
    sha256: "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
};

#[derive(Debug, Clone)]
pub struct Model {
    pub folder: PathBuf,
    endpoint: String,
    is_offline: bool,
}

impl Model {
    pub const NAME: &str = "ibm-granite/granite-embedding-107m-multilingual";
    pub const BYTES: u64 = TOKENIZER.bytes + WEIGHTS.bytes;

    /// `folder` and `mirror` are the user's own choices, if they made any.
    pub fn locate(
        paths: &Paths,
        environment: &Environment,
        folder: Option<&str>,
        mirror: Option<&str>,
    ) -> Self {
        let chosen = folder.map(|folder| paths.home.join(paths.expand(folder)));
        let endpoint = mirror.or(environment.text("HF_ENDPOINT"));
        let offline = environment.text("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        Self {
            folder: chosen.unwrap_or_else(|| paths.state.join("models").join(Self::NAME)),
            endpoint: endpoint.unwrap_or("https://huggingface.co").trim_end_matches('/').into(),
            is_offline: matches!(offline.as_str(), "1" | "on" | "yes" | "true"),
        }
    }

    /// Goes by the files' sizes. Their hashes are checked by [`Self::install`].
    pub fn is_installed(&self) -> bool {
        let is_here = |asset: &Asset| {
            self.folder.join(asset.name).metadata().is_ok_and(|file| file.len() == asset.bytes)
        };
        is_here(&TOKENIZER) && is_here(&WEIGHTS)
    }

    /// Downloads whatever is missing or wrong, going on from where an earlier try stopped. `progress` is told
    /// how many of [`Self::BYTES`] are here.
    pub async fn install(&self, progress: &mut (dyn FnMut(u64) + Send)) -> Result<(), Error> {
        for (asset, before) in [(TOKENIZER, 0), (WEIGHTS, TOKENIZER.bytes)] {
            let url = format!("{}/{}/resolve/main/{}", self.endpoint, Self::NAME, asset.name);
            let url = (!self.is_offline).then_some(url.as_str());
            asset
                .secure(&self.folder, url, &mut |bytes| progress(before + bytes))
                .await
                .map_err(Error::Download)?;
        }
        Ok(())
    }

    pub fn load(&self) -> Result<Encoder, Error> {
        Encoder::load(&self.folder.join(WEIGHTS.name), &self.folder.join(TOKENIZER.name))
    }
}
