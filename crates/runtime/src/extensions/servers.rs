//! The MCP servers of the user, the surface and the packages, as one list.

use std::path::Path;
use std::sync::Arc;

use collie_host::FileError;
use collie_library::{Active, Connection, Lease};
use collie_mcp::{ConfigFile, Context, Server, ServerConfig};
use collie_protocol::ToolSource;

use crate::{Host, RunConfig, StartError};

pub struct Listing {
    pub name: String,
    /// `user`, `editor`, or a package's id.
    pub origin: String,
    pub enabled: bool,
    /// Its address or command line.
    pub target: String,
    /// Or why it cannot be used.
    pub server: Result<Server, String>,
    pub(super) lease: Option<Lease>,
}

/// Every server that is set up, enabled or not. None is started.
pub fn servers(host: &Host, root: &Path) -> Result<Vec<Listing>, StartError> {
    Ok(list(host, &RunConfig::unchecked(host), root, &super::packages(host, &mut Vec::new())?)?)
}

/// If two servers would have the same name for the model, the first is used.
pub(super) fn list(
    host: &Host,
    run_config: &RunConfig,
    root: &Path,
    packages: &[Active],
) -> Result<Vec<Listing>, FileError> {
    let given =
        host.servers.given.iter().map(|(name, config)| (name.clone(), Ok(config.clone()), "editor", None));
    let own = ConfigFile::of(&host.paths, &host.environment).servers()?;
    let own = own.into_iter().map(|(name, config)| (name, config, "user", None));
    let brought = packages.iter().flat_map(|Active { package, lease, .. }| {
        let (connections, id) = (package.manifest.connections().iter(), package.manifest.id.as_str());
        connections.map(move |each| (each.name.clone(), config_of(each, host), id, Some(lease.clone())))
    });

    let context = std::cell::LazyCell::new(|| Arc::new(context(host, run_config, root)));
    let mut listings: Vec<Listing> = Vec::new();
    for (name, config, origin, lease) in given.chain(own).chain(brought) {
        let enabled = config.as_ref().map_or(true, ServerConfig::is_enabled);
        let target = config.as_ref().map(ServerConfig::target).unwrap_or_default();
        let taken = |by: &Listing| {
            format!(
                "the MCP server `{name}` ({origin}) is left out: `{}` ({}) has its name.",
                by.name, by.origin
            )
        };
        let server = match listings.iter().find(|earlier| earlier.name == name) {
            Some(earlier) => Err(taken(earlier)),
            None => config.map(|config| host.servers.server(&name, config, &context)),
        };
        let server = server.and_then(|server| {
            let is_alike =
                |earlier: &&Listing| earlier.server.as_ref().is_ok_and(|it| it.name() == server.name());
            listings.iter().find(is_alike).map_or(Ok(server.clone()), |earlier| Err(taken(earlier)))
        });
        listings.push(Listing { name, origin: origin.into(), enabled, target, server, lease });
    }
    Ok(listings)
}

/// The one variable that a package can read is the one that it declared, and never a model's key.
fn config_of(connection: &Connection, host: &Host) -> Result<ServerConfig, String> {
    let is_withheld = |name: &&str| {
        host.environment.get(name).is_some()
            && host.secrets().withhold_from(&host.environment).get(name).is_none()
    };
    if let Some(variable) = connection.secret_ref.as_deref().filter(is_withheld) {
        return Err(format!(
            "the MCP server `{}` is left out: it asks for {variable}, and no package is given a model's key.",
            connection.name
        ));
    }
    let key =
        connection.secret_ref.iter().map(|name| ("Authorization".into(), format!("Bearer ${{{name}}}")));
    Ok(ServerConfig {
        url: Some(collie_mcp::literal(&connection.url)),
        headers: key.collect(),
        ..ServerConfig::default()
    })
}

fn context(host: &Host, config: &RunConfig, root: &Path) -> Context {
    Context {
        paths: host.paths.clone(),
        root: root.into(),
        environment: host.environment.clone(),
        inherited: host.secrets().withhold_from(&host.environment),
        allow_private_addresses: config.limits.allow_private_addresses,
        start_timeout: config.mcp_start_timeout,
        call_timeout: config.mcp_call_timeout,
        prepare_image: collie_llm::prepare_image,
    }
}

/// The variables that servers' entries name, bar those that every program needs, such as `PATH`, and those that the
/// user allows.
pub(super) fn private_variables(host: &Host, config: &RunConfig, packages: &[Active]) -> Vec<String> {
    let mut names = ConfigFile::of(&host.paths, &host.environment).variables();
    names.extend(host.servers.given.iter().flat_map(|(_, server)| server.variables()));
    let connections = packages.iter().flat_map(|active| active.package.manifest.connections());
    names.extend(connections.filter_map(|connection| connection.secret_ref.clone()));
    names.retain(|name| {
        collie_runners::allowed_environment(&host.environment).get(name).is_none()
            && !config.limits.allow_variables.contains(name)
    });
    names
}
