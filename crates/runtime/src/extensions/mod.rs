//! What the user has added to Collie: skills, MCP servers, hooks, and the packages that bring them.

mod desktop;
mod leased;
mod servers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use collie_browser::Browser;
use collie_hooks::{Hook, Origin, State, Trust};
use collie_host::settings;
use collie_library::{Active, Lease, Library, Search, Skills};
use collie_protocol::{Mode, Tool, ToolSource};

pub use self::servers::{Listing, servers};
use crate::site::Site;
use crate::{Host, StartError};

/// All of it, as a run finds it. Nothing has been started.
#[derive(Default)]
pub(crate) struct Extensions {
    pub skill_tool: Option<Arc<dyn Tool>>,
    pub sources: Vec<Arc<dyn ToolSource>>,
    /// Also among the sources.
    pub browser: Option<Browser>,
    pub hooks: Vec<(Hook, Owner)>,
    /// Variables that are meant for servers, which no command that a model writes may have.
    pub withheld: Vec<String>,
    /// What is set up but takes no part, and why.
    pub notices: Vec<String>,
}

#[derive(Clone)]
pub(crate) enum Owner {
    User,
    Project,
    Package { folder: PathBuf, lease: Lease },
}

impl Extensions {
    /// A record of trust that cannot be read is an error, since the hooks that it names may be guards.
    pub fn find(site: &Site) -> Result<Self, StartError> {
        let mut found = Self::default();
        let packages = packages(&site.host, &mut found.notices)?;
        found.add_hooks(site, &packages)?;
        found.withheld = servers::private_variables(&site.host, &packages);
        let mut skills = find_skills(&site.host, &site.root, &packages);
        found.notices.append(&mut skills.problems);
        found.skill_tool = skills.into_tool(&site.root, &site.host.paths.temp);
        // Plan mode would refuse every call.
        if site.mode != Mode::Plan {
            found.add_browser(site);
            found.sources.extend(desktop::sources(site));
            found.add_servers(site, &packages);
        }
        Ok(found)
    }

    fn add_hooks(&mut self, site: &Site, packages: &[Active]) -> Result<(), StartError> {
        for file in Trust::new(&site.host.paths.state, &site.origin).files()? {
            let owner = if file.origin == Origin::User { Owner::User } else { Owner::Project };
            match file.state {
                State::Trusted => self.hooks.extend(file.hooks.into_iter().map(|hook| (hook, owner.clone()))),
                State::Invalid => self.notices.push(format!("no hook runs from this file: {}", file.error)),
                State::Pending if file.hooks.is_empty() => {}
                State::Pending => self.notices.push(format!(
                    "the hooks in {} do not run until you review them with `collie hooks trust`",
                    file.path.display()
                )),
            }
        }
        for Active { package, folder, lease } in packages {
            let owner = Owner::Package { folder: folder.clone(), lease: lease.clone() };
            for (path, bytes) in package.hook_files() {
                let hooks = collie_hooks::parse(bytes)
                    .map_err(|cause| collie_host::FileError::new(&folder.join(path), cause))?;
                self.hooks.extend(hooks.into_iter().map(|hook| (hook, owner.clone())));
            }
        }
        Ok(())
    }

    fn add_browser(&mut self, site: &Site) {
        let browser = Browser::new(collie_browser::Setup::new(
            site.host.paths.clone(),
            &site.host.settings,
            site.conditions.environment.clone(),
            (site.root.clone(), site.cwd.clone()),
            site.hidden(),
            collie_tools::fence,
        ));
        self.sources.push(Arc::new(browser.clone()));
        self.browser = Some(browser);
    }

    fn add_servers(&mut self, site: &Site, packages: &[Active]) {
        let listings = servers::list(&site.host, &site.root, packages).unwrap_or_else(|error| {
            self.notices.push(format!("no MCP server is offered: {error}"));
            Vec::new()
        });
        for Listing { server, enabled, lease, .. } in listings {
            match (server, lease) {
                _ if !enabled => {}
                (Err(cause), _) => self.notices.push(cause),
                (Ok(server), None) => self.sources.push(Arc::new(server)),
                (Ok(server), Some(lease)) => {
                    self.sources.push(Arc::new(leased::Leased { inner: server, lease }))
                }
            }
        }
    }
}

/// The skills that a run in `root` would be offered.
pub fn skills(host: &Host, root: &Path) -> Result<Skills, StartError> {
    let mut notices = Vec::new();
    let mut skills = find_skills(host, root, &packages(host, &mut notices)?);
    skills.problems.append(&mut notices);
    Ok(skills)
}

fn find_skills(host: &Host, root: &Path, packages: &[Active]) -> Skills {
    let named = host.settings.list(settings::SKILL_DIRS);
    let more = named.iter().flat_map(std::env::split_paths).filter(|folder| !folder.as_os_str().is_empty());
    let more: Vec<PathBuf> =
        more.map(|folder| host.paths.home.join(host.paths.expand(&folder.to_string_lossy()))).collect();
    Skills::find(Search { root, state: &host.paths.state, home: &host.paths.home, more: &more, packages })
}

fn packages(host: &Host, notices: &mut Vec<String>) -> Result<Vec<Active>, StartError> {
    let enabled = Library::new(&host.paths.state).active()?.into_iter();
    Ok(enabled.filter_map(|package| package.map_err(|cause| notices.push(cause)).ok()).collect())
}
