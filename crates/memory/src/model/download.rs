//! Downloads one file whose hash is known. It takes its real name only once it is whole and right.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use collie_host::disk::{Advisory, Positioned};
use collie_net::{Response, StatusCode, Url, cause_of, client_for, header};
use tokio::time::timeout;

const STALL: Duration = Duration::from_secs(120);
const MAX_REDIRECTS: usize = 5;

pub(super) struct Asset {
    pub name: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

impl Asset {
    /// Sees that `folder` has the file. With no `url`, nothing is fetched.
    pub async fn secure(
        &self,
        folder: &Path,
        url: Option<&str>,
        progress: &mut (dyn FnMut(u64) + Send),
    ) -> Result<(), String> {
        let (path, partial) = (folder.join(self.name), folder.join(format!("{}.part", self.name)));
        if self.is_at(&path) {
            return Ok(());
        }
        let url =
            Url::parse(url.ok_or("HF_HUB_OFFLINE is set")?).map_err(|_| "HF_ENDPOINT is not an address")?;
        let unwritable = |cause: io::Error| format!("cannot write {}: {cause}", partial.display());
        collie_host::create_private_dir(folder).map_err(unwritable)?;
        let file =
            File::options().write(true).create(true).truncate(false).open(&partial).map_err(unwritable)?;
        file.try_hold().map_err(|_| "another Collie is downloading it")?;
        let mut have = file.metadata().map_err(unwritable)?.len();
        if have < self.bytes {
            let mut response = request(url, have).await?;
            if response.status() != StatusCode::PARTIAL_CONTENT {
                have = file.set_len(0).map(|()| 0).map_err(unwritable)?;
            }
            while have < self.bytes {
                let Ok(Ok(Some(chunk))) = timeout(STALL, response.chunk()).await else {
                    return Err("the connection was lost. The next try goes on from here".into());
                };
                file.write_all_at(&chunk, have).map_err(unwritable)?;
                have += chunk.len() as u64;
                progress(have.min(self.bytes));
            }
        }
        if !self.is_at(&partial) {
            fs::remove_file(&partial).map_err(unwritable)?;
            return Err(format!(
                "{} does not have the SHA-256 that it should, so it was thrown away",
                self.name
            ));
        }
        file.sync_all().and_then(|()| fs::rename(&partial, &path)).map_err(unwritable)
    }

    fn is_at(&self, path: &Path) -> bool {
        let Ok(mut file) = File::open(path) else { return false };
        let (mut hash, mut buffer) = (ring::digest::Context::new(&ring::digest::SHA256), vec![0; 1 << 20]);
        while let Ok(length @ 1..) = file.read(&mut buffer) {
            hash.update(&buffer[..length]);
        }
        hex::encode(hash.finish()) == self.sha256
    }
}

/// The hub sends large files from another host. That is safe to follow: no key is sent, and the hash is known.
async fn request(mut url: Url, from: u64) -> Result<Response, String> {
    for _ in 0..=MAX_REDIRECTS {
        let host = url.host_str().unwrap_or_default().to_owned();
        let mut request = client_for(&url).map_err(|cause| cause.to_string())?.get(url.clone());
        if from > 0 {
            request = request.header(header::RANGE, format!("bytes={from}-"));
        }
        let response = timeout(STALL, request.send()).await.map_err(|_| format!("{host} does not answer"))?;
        let response = response.map_err(|cause| format!("cannot reach {host} ({})", cause_of(&cause)))?;
        let onward = response
            .headers()
            .get(header::LOCATION)
            .and_then(|to| response.url().join(to.to_str().ok()?).ok());
        match onward {
            _ if response.status().is_success() => return Ok(response),
            Some(onward) if response.status().is_redirection() => url = onward,
            _ => return Err(format!("{host} answers {}. HF_ENDPOINT can name a mirror", response.status())),
        }
    }
    Err("it is redirected too often".into())
}

#[cfg(test)]
mod tests {
    use collie_testkit::{ModelServer, Step};

    use super::*;

    const ABC: Asset = Asset {
        name: "f",
        bytes: 3,
        sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    };

    fn secure(folder: &Path, server: &ModelServer) -> Result<(), String> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(ABC.secure(folder, Some(&server.url()), &mut |_| {}))
    }

    #[test]
    fn a_cut_download_goes_on_where_it_stopped_through_a_redirect_and_is_not_repeated() {
        let (folder, files) =
            (tempfile::tempdir().unwrap(), ModelServer::start([Step::raw("a"), Step::http(206, "bc")]));
        let onward = files.url();
        let hub = ModelServer::answering(move |_| Step::http(302, "").header("location", &onward));
        assert!(secure(folder.path(), &hub).unwrap_err().contains("goes on from here"));
        assert!(!folder.path().join("f").exists());
        assert_eq!([secure(folder.path(), &hub), secure(folder.path(), &hub)], [Ok(()), Ok(())]);
        assert_eq!((files.requests().len(), files.requests()[1].header("range")), (2, Some("bytes=1-")));
        assert_eq!(fs::read(folder.path().join("f")).unwrap(), b"abc");
    }

    #[test]
    fn a_wrong_file_is_thrown_away_and_a_server_without_ranges_starts_again() {
        let folder = tempfile::tempdir().unwrap();
        let server = ModelServer::start(["abd", "a", "abc"].map(Step::raw));
        assert!(secure(folder.path(), &server).unwrap_err().contains("SHA-256"));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
        assert!(secure(folder.path(), &server).is_err());
        assert_eq!(secure(folder.path(), &server), Ok(()));
    }
}
