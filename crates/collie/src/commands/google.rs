use std::path::PathBuf;

use anyhow::anyhow;
use clap::{Args, Subcommand};
use collie_google::{Access, Client, Connection, Error, State, Status};
use collie_runtime::Host;
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show, terminal};

#[derive(Args)]
pub struct Google {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: flags::Format,
}

#[derive(Subcommand)]
enum Action {
    /// Sign in, to let the morning report read your mail and events and write drafts
    Connect {
        /// Your OAuth client's file, from Google's console. It is needed the first time only
        #[arg(long, value_name = "FILE")]
        client: Option<PathBuf>,
        /// Only print the address
        #[arg(long)]
        no_browser: bool,
    },
    /// Ask Google what the connection allows (the default)
    Status,
    /// Revoke the connection at Google, and delete it here
    Disconnect {
        /// Delete it even if Google cannot be reached
        #[arg(long)]
        force: bool,
    },
}

impl Google {
    pub fn run(self) -> anyhow::Result<Exit> {
        terminal::unless_stopped(self.act(&flags::host()?))?
    }

    async fn act(&self, host: &Host) -> anyhow::Result<Exit> {
        let connection = Connection::of(&host.paths, &host.environment)?;
        match &self.action {
            None | Some(Action::Status) => {}
            Some(Action::Connect { client, no_browser }) => {
                let sign_in =
                    connection.sign_in(client.as_deref().map(Client::from_file).transpose()?).await?;
                show::progress_line(&format!("Sign in at\n{}", sign_in.address()));
                if !no_browser {
                    terminal::open_in_browser(host, sign_in.address());
                }
                sign_in.finish().await?;
            }
            Some(Action::Disconnect { force }) => return self.disconnect(&connection, *force).await,
        }
        let status = connection.status().await?;
        self.format.say(&status, &words(&status));
        Ok(Exit::unless(!status.usable))
    }

    async fn disconnect(&self, connection: &Connection, force: bool) -> anyhow::Result<Exit> {
        let was_connected = connection.disconnect(force).await.map_err(|cause| match cause {
            Error::File(_) => anyhow!(cause),
            _ if force => anyhow!("{cause} It is deleted here, but not revoked. Remove it at https://myaccount.google.com/connections."),
            _ => anyhow!("{cause} The connection is kept, so that you can try again. --force deletes it regardless."),
        })?;
        let words =
            if was_connected { "Revoked at Google, and deleted here." } else { "Google was not connected." };
        self.format.say(&json!({"revoked": was_connected}), words);
        Ok(Exit::Success)
    }
}

fn words(status: &Status) -> String {
    let account = status.account.as_ref().map(|account| format!(" as {account}")).unwrap_or_default();
    let list =
        |all: &[Access], joint| all.iter().map(|access| access.to_string()).collect::<Vec<_>>().join(joint);
    match status.state {
        State::Connected => format!("Connected{account}. Collie may {}.", list(&status.allowed, ", ")),
        State::Partial => format!(
            "Connected{account}, with some access not allowed: Collie may not {}. `collie google connect` asks again.",
            list(&status.missing, " or ")
        ),
        State::NeedsReconnect => Error::Lapsed.to_string(),
        State::NotConnected => Error::NotConnected.to_string(),
        State::NotSetUp => Error::NotSetUp.to_string(),
    }
}
