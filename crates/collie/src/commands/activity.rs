use clap::Args;
use collie_protocol::text::one_line;
use collie_work::Work;

use crate::exit::Exit;
use crate::{flags, show};

#[derive(Args)]
pub struct Activity {
    /// Only the workers and the counts, with no prompt or result in them
    #[arg(long)]
    health: bool,
    /// How many finished ones of each kind to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: u32,
    #[command(flatten)]
    format: flags::Format,
}

impl Activity {
    pub fn run(self) -> anyhow::Result<Exit> {
        let work = Work::open(&flags::host()?)?;
        work.sweep()?;
        match (self.health, self.format.json) {
            (true, true) => show::json(&work.health()?),
            (true, false) => show::work::health(&work.health()?),
            (false, true) => show::json(&work.activity(self.limit)?),
            (false, false) => print(&work.activity(self.limit)?),
        }
        Ok(Exit::Success)
    }
}

fn print(activity: &collie_work::activity::Activity) {
    let section = |title: &str, count: usize, body: &dyn Fn()| {
        if count > 0 {
            show::work::heading(title);
            body();
            show::out("");
        }
    };
    section("Inbox", activity.inbox.len(), &|| show::work::inbox(&activity.inbox));
    section("Recovery", activity.recovery.len(), &|| show::work::uncertain(&activity.recovery));
    for (title, items) in
        [("Missions", &activity.missions), ("Specialists", &activity.specialists), ("Jobs", &activity.jobs)]
    {
        section(title, items.len(), &|| show::work::list(items, ""));
    }
    section("Automations", activity.automations.len(), &|| show::work::automations(&activity.automations));
    section("Runs", activity.runs.len(), &|| {
        let rows = activity.runs.iter().map(|run| {
            [
                run.session.id.clone(),
                run.state.into(),
                show::time(run.session.updated_ms),
                one_line(&run.session.title, 60),
            ]
        });
        show::table(["SESSION", "STATE", "UPDATED", "TASK"], rows, "");
    });
    show::work::health(&activity.health);
}
