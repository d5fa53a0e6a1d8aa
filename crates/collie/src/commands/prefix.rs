use clap::Args;
use collie_protocol::text::{count, plain};

use crate::exit::Exit;
use crate::flags::{self, WorkFlags};
use crate::{show, terminal};

#[derive(Args)]
pub struct Prefix {
    #[command(flatten)]
    format: flags::Format,
    #[command(flatten)]
    work: WorkFlags,
}

impl Prefix {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = self.work.host()?;
        host.settings.validate()?;
        let measuring = collie_runtime::measure_prefix(&host, flags::folder(&self.work.cwd));
        let prefix = match terminal::unless_stopped(measuring)?? {
            Ok(prefix) => prefix,
            Err(cause) => {
                show::error(&cause);
                self.format.json_only(&serde_json::json!({"error": cause}));
                return Ok(Exit::Provider);
            }
        };
        if self.format.json {
            show::json(&prefix);
            return Ok(Exit::Success);
        }
        let parts = prefix.parts.iter().map(|part| (part.name, part.tokens, part.bytes));
        let all = ("all", prefix.tokens, prefix.parts.iter().map(|part| part.bytes).sum());
        let rows = parts
            .chain([all])
            .map(|(name, tokens, bytes)| [name.into(), format!("{tokens:>6}"), format!("{bytes:>6}")]);
        show::table(["PART", "TOKENS", " BYTES"], rows, "");
        show::out(&match prefix.cache_read {
            0 => "\nA second call reported no cache hit. Most providers cache no prefix under 1,024 tokens."
                .into(),
            read => format!("\nA second call read {read} tokens from the cache."),
        });
        let counted = if prefix.estimated { "estimated, since no usage came from" } else { "counted by" };
        let cost = prefix.cost_usd.map(|cost| format!(", for {cost}")).unwrap_or_default();
        let requests = count(prefix.requests as usize, "request");
        show::note(&plain(&format!("{counted} {} in {requests}{cost}", prefix.model)));
        Ok(Exit::Success)
    }
}
