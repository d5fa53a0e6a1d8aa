//! Serves the workspace's files to a browser. A `file:` page could frame any file of the user's, so
//! Collie never opens one.

use std::io;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use collie_host::RealPath;
use collie_sandbox::Hidden;
use mime_guess::mime;
use tokio::task::JoinSet;
use url::Url;

use crate::Token;

const MAX_FILE_BYTES: u64 = 64 << 20;

pub(crate) struct Preview {
    /// Its name is random, so that no other page can find it.
    pub host: String,
    _serving: JoinSet<io::Result<()>>,
}

struct Served {
    host: String,
    root: PathBuf,
    hidden: Hidden,
}

impl Preview {
    pub async fn start(root: &Path, hidden: &Hidden) -> io::Result<Self> {
        let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let name: String = Token::random()?.reveal().chars().take(16).collect();
        let host = format!("{name}.localhost:{}", listener.local_addr()?.port());
        let served = Arc::new(Served { host: host.clone(), root: root.into(), hidden: hidden.clone() });
        let mut serving = JoinSet::new();
        serving.spawn(axum::serve(listener, Router::new().fallback(serve).with_state(served)).into_future());
        Ok(Self { host, _serving: serving })
    }
}

async fn serve(State(served): State<Arc<Served>>, headers: HeaderMap, uri: Uri) -> Response {
    let is_known = headers.get(header::HOST).is_some_and(|host| *host == *served.host);
    let file = is_known.then(|| served.file(uri.path())).flatten();
    match file.and_then(|file| {
        Some((std::fs::read(&file).ok()?, mime_guess::from_path(&file).first_or_octet_stream()))
    }) {
        Some((bytes, kind)) => {
            let kind = if kind == mime::TEXT_HTML { mime::TEXT_HTML_UTF_8 } else { kind };
            ([(header::CONTENT_TYPE, kind.as_ref()), (header::CACHE_CONTROL, "no-store")], bytes)
                .into_response()
        }
        None if uri.path() == "/favicon.ico" => StatusCode::NO_CONTENT.into_response(),
        None => (StatusCode::NOT_FOUND, "The workspace has no such page.").into_response(),
    }
}

impl Served {
    /// Dot files are left out: a page's scripts have no need of `.env` or `.git`.
    fn file(&self, path: &str) -> Option<PathBuf> {
        let asked = Url::parse(&format!("file://{path}")).ok()?.to_file_path().ok()?;
        let asked = self.root.join(asked.strip_prefix("/").ok()?);
        let real = if asked.is_dir() { asked.join("index.html") } else { asked }.real_path().ok()?;
        let is_dotted =
            real.strip_prefix(&self.root).ok()?.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        let is_plain = real.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES);
        (is_plain && !is_dotted && !self.hidden.covers(&real)).then_some(real)
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_files_of_the_workspace_are_served() {
        let home = collie_testkit::Home::new();
        home.write("site/index.html", "")
            .write("文 a.html", "")
            .write(".env", "")
            .write("../outside.txt", "");
        std::os::unix::fs::symlink("../outside.txt", home.project().join("link.txt")).unwrap();
        let served = Served { host: String::new(), root: home.project(), hidden: Hidden::default() };
        assert_eq!(served.file("/site/"), Some(home.project().join("site/index.html")));
        assert_eq!(served.file("/%E6%96%87%20a.html"), Some(home.project().join("文 a.html")));
        for path in ["/.env", "/../outside.txt", "/..%2Foutside.txt", "/link.txt", "//etc/hostname", "/%00"] {
            assert_eq!(served.file(path), None, "{path}");
        }
    }
}
