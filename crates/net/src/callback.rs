//! The address on loopback that the browser is sent back to after a sign-in. Each error is a clause.

use std::net::Ipv4Addr;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use url::Url;

const PATIENCE: Duration = Duration::from_secs(600);
const MAX_REQUEST_BYTES: u64 = 64 << 10;

pub struct Callback {
    pub address: String,
    listener: TcpListener,
}

impl Callback {
    /// `host` is what the address calls this computer. Port 0 takes any.
    pub async fn listen(host: &str, port: u16) -> Result<Self, String> {
        let busy = |error| format!("cannot listen on port {port} for the browser ({error})");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(busy)?;
        Ok(Self {
            address: format!("http://{host}:{}/callback", listener.local_addr().map_err(busy)?.port()),
            listener,
        })
    }

    /// The first request that carries `state`. Browsers also open spare connections and ask for icons.
    pub async fn wait(&self, state: &str) -> Result<Url, String> {
        let mut visitors = JoinSet::new();
        let mut deadline = std::pin::pin!(tokio::time::sleep(PATIENCE));
        let answer = loop {
            tokio::select! {
                Ok((stream, _)) = self.listener.accept() => drop(visitors.spawn(receive(stream, state.to_owned()))),
                Some(visit) = visitors.join_next() => if let Ok(Some(answer)) = visit { break answer },
                () = &mut deadline => return Err("the browser did not come back within ten minutes".into()),
            }
        };
        match field(&answer, "error") {
            Some(error) => {
                Err(format!("it was refused ({})", field(&answer, "error_description").unwrap_or(error)))
            }
            None => Ok(answer),
        }
    }
}

fn field(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into())
}

async fn receive(mut stream: TcpStream, state: String) -> Option<Url> {
    let mut lines = BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).lines();
    let first = lines.next_line().await.ok()??;
    while !lines.next_line().await.ok()??.is_empty() {}
    let url = Url::parse(&format!("http://127.0.0.1{}", first.split(' ').nth(1)?)).ok();
    let url = url.filter(|url| field(url, "state") == Some(state));
    let (status, text) = match url {
        Some(_) => ("200 OK", "Collie has the answer. You can close this tab."),
        None => ("404 Not Found", "This is not the sign-in that Collie is waiting for."),
    };
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nConnection: close\r\nContent-Length: {}",
        text.len()
    );
    let _ = stream.write_all(format!("{head}\r\n\r\n{text}").as_bytes()).await;
    url
}
