//! The verbs that talk to a server.

use collie_mcp::{Login, Server};
use collie_protocol::text::{one_line, plain};
use collie_protocol::{CancellationToken, ToolContext, ToolOutput, ToolSource};
use serde_json::{Value, json};

use super::Desk;
use crate::exit::Exit;
use crate::{show, terminal};

impl Desk {
    pub(super) fn tools(&self, name: Option<&str>) -> anyhow::Result<Exit> {
        let servers: Vec<Result<Server, String>> = match name {
            Some(name) => vec![Ok(self.server(name)?)],
            None => {
                self.listings()?.into_iter().filter(|each| each.enabled).map(|each| each.server).collect()
            }
        };
        let (cancel, mut tools, mut notes, mut errors) =
            (CancellationToken::new(), Vec::new(), Vec::new(), Vec::new());
        terminal::block_on(cancel.clone(), async {
            for server in servers {
                let listed = async |server: Server| {
                    let opened = server.open(&cancel).await;
                    server.close().await;
                    opened.map(|notes| (server.tools(), notes))
                };
                match async { listed(server?).await }.await {
                    Ok((found, said)) => {
                        tools.extend(found.iter().map(|tool| tool.spec()));
                        notes.extend(Some(said).filter(|said| !said.is_empty()));
                    }
                    Err(cause) => errors.push(cause),
                }
            }
        })?;
        if self.format.json {
            let described = tools.iter().map(|tool| {
                json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters})
            });
            show::json(&json!({"tools": described.collect::<Vec<_>>(), "notes": notes, "errors": errors}));
        } else if errors.is_empty() || !tools.is_empty() {
            let rows = tools.iter().map(|tool| [tool.name.clone(), one_line(&tool.description, 70)]);
            show::table(["TOOL", "DOES"], rows, "No tools.");
            let left_out =
                notes.iter().flat_map(|notes| notes.lines().take_while(|line| line.contains("is left out")));
            left_out.for_each(show::note);
        }
        errors.iter().for_each(|cause| show::error(cause));
        Ok(ending(&cancel, !errors.is_empty()))
    }

    pub(super) fn call(&self, name: &str, tool: &str, arguments: &str) -> anyhow::Result<Exit> {
        let arguments = collie_host::json_object(arguments.as_bytes());
        let arguments =
            Value::from(arguments.map_err(|cause| anyhow::anyhow!("cannot use the arguments: {cause}."))?);
        let (server, cancel) = (self.server(name)?, CancellationToken::new());
        let output = terminal::block_on(cancel.clone(), async {
            let output = match server.open(&cancel).await.map(|_| server.tool(tool)) {
                Ok(Some(tool)) => {
                    tool.run(&arguments, ToolContext { cancel: &cancel, progress: &|_| {} }).await
                }
                Ok(None) => ToolOutput::error(format!(
                    "`{name}` has no tool `{tool}`. See `collie mcp tools {name}`."
                )),
                Err(cause) => ToolOutput::error(cause),
            };
            server.close().await;
            output
        })?;
        match output.is_error {
            _ if self.format.json => {
                show::json(&json!({"ok": !output.is_error, "text": output.text, "images": output.images}))
            }
            true => show::error(output.text.trim_start_matches("ERROR: ")),
            false => show::out(&plain(&output.text)),
        }
        Ok(ending(&cancel, output.is_error))
    }

    pub(super) fn login(&self, name: &str, opens_browser: bool) -> anyhow::Result<Exit> {
        let report =
            || self.report(&json!({"name": name, "signed_in": true}), &format!("Signed in to {name}."));
        Ok(self.sign_in(name, opens_browser)?.unwrap_or_else(report))
    }

    /// If it fails, says why and gives the exit code.
    pub(super) fn sign_in(&self, name: &str, opens_browser: bool) -> anyhow::Result<Option<Exit>> {
        let (server, cancel) = (self.server(name)?, CancellationToken::new());
        let signing_in = async {
            let login = Login::begin(&server, &cancel).await?;
            show::progress_line(&format!("Sign in at:\n  {}", login.address));
            if opens_browser {
                terminal::open_in_browser(&self.host, login.address.as_str());
            }
            login.finish().await
        };
        let outcome = terminal::block_on(cancel.clone(), cancel.run_until_cancelled(signing_in))?;
        let Err(cause) = outcome.unwrap_or(Err("it was cancelled".into())) else { return Ok(None) };
        let error = format!("cannot sign in to `{name}`: {cause}.");
        show::error(&error);
        self.format.json_only(&json!({"name": name, "signed_in": false, "error": error}));
        Ok(Some(ending(&cancel, true)))
    }
}

fn ending(cancel: &CancellationToken, failed: bool) -> Exit {
    if cancel.is_cancelled() { Exit::Cancelled } else { Exit::unless(failed) }
}
