use clap::Args;
use collie_runtime::Host;
use collie_update::{Installation, Installed, Resident, Residents, Updater, Version, Wish, running_version};
use serde::Serialize;

use crate::exit::Exit;
use crate::{flags, show, terminal};

#[derive(Args)]
pub struct Update {
    /// Only say whether there is a newer version
    #[arg(long, group = "instead")]
    check: bool,
    /// Go back to the version that the last update replaced
    #[arg(long, group = "instead")]
    rollback: bool,
    /// Only restart what is running, such as after a package manager's update
    #[arg(long, group = "instead")]
    restart: bool,
    /// Leave the workbench, the wallpaper and the daemons on the version that they have
    #[arg(long, conflicts_with_all = ["check", "restart"])]
    no_restart: bool,
    #[command(flatten)]
    format: flags::Format,
}

#[derive(Default, Serialize)]
struct Outcome {
    current: String,
    latest: Option<String>,
    available: bool,
    page: Option<String>,
    installed: Option<String>,
    package: Option<String>,
    restarted: Vec<String>,
    not_restarted: Vec<String>,
}

impl Update {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        let mut outcome = Outcome { current: running_version().to_string(), ..Outcome::default() };
        terminal::unless_stopped(self.carry_out(&host, &mut outcome))??;
        self.format.json_only(&outcome);
        Ok(Exit::unless(!outcome.not_restarted.is_empty()))
    }

    async fn carry_out(&self, host: &Host, outcome: &mut Outcome) -> anyhow::Result<()> {
        let installation = Installation::of_this_process()?;
        let installed = if self.rollback {
            Some(installation.roll_back(&host.environment).await?)
        } else if self.restart {
            None
        } else {
            self.update(host, &installation, outcome).await?
        };
        if let Some(version) = &installed {
            outcome.installed = Some(version.to_string());
            self.format.words_only(&format!(
                "Collie {version} is installed. `collie update --rollback` goes back to {}.",
                outcome.current
            ));
        }
        if self.restart || (installed.is_some() && !self.no_restart) {
            self.restart(host, &installation, outcome).await?;
        }
        Ok(())
    }

    async fn update(
        &self,
        host: &Host,
        installation: &Installation,
        outcome: &mut Outcome,
    ) -> anyhow::Result<Option<Version>> {
        let updater =
            Updater { settings: &host.settings, paths: &host.paths, environment: &host.environment };
        let release = updater.check().await?;
        let (current, latest) = (outcome.current.clone(), release.version.clone());
        (outcome.latest, outcome.available) = (Some(latest.to_string()), release.is_newer());
        outcome.page = release.page.clone().map(Into::into);
        if !release.is_newer() {
            self.format
                .words_only(&format!("Collie {current} is up to date. The latest release is {latest}."));
            return Ok(None);
        }
        if self.check {
            self.format.words_only(&format!(
                "Collie {latest} is out, and this is {current}. `collie update` installs it."
            ));
            outcome.page.iter().for_each(|page| self.format.words_only(page));
            return Ok(None);
        }
        show::note(&format!("downloading and verifying {latest}"));
        let Installed::Package(path) = updater.install(&release, installation).await? else {
            return Ok(Some(latest));
        };
        let path = outcome.package.insert(path.display().to_string());
        self.format.words_only(&format!("This copy belongs to dpkg. Install the verified package, then run `collie update --restart`:\n{path}"));
        Ok(None)
    }

    async fn restart(
        &self,
        host: &Host,
        installation: &Installation,
        outcome: &mut Outcome,
    ) -> anyhow::Result<()> {
        let residents = Residents::of(&host.paths);
        let asked = residents.ask(Wish::Restart, &installation.program)?;
        let lost = residents.stragglers(Wish::Restart, &asked).await;
        let name = |resident: &Resident| resident.command.clone();
        outcome.restarted = asked.iter().filter(|it| !lost.contains(it)).map(name).collect();
        outcome.not_restarted = lost.iter().map(name).collect();
        if !outcome.restarted.is_empty() {
            self.format.words_only(&format!("Restarted: {}.", outcome.restarted.join(", ")));
        } else if self.restart && asked.is_empty() {
            self.format.words_only("Nothing is running.");
        }
        if !lost.is_empty() {
            show::error(&format!("not back after the restart: {}.", outcome.not_restarted.join(", ")));
        }
        Ok(())
    }
}
