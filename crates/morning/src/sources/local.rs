//! Work in the user's repositories that has lain uncommitted or unpushed for a while.

use std::path::{Path, PathBuf};
use std::{fs, io};

use collie_host::{RealPath, settings};
use collie_protocol::text::count;
use collie_runtime::Host;
use futures_util::{StreamExt, stream};
use jiff::Timestamp;

use super::{Found, program};
use crate::{Kind, Signal};

const DAY_S: i64 = 86_400;
/// Anything newer is work in hand, and anything older was left on purpose.
const FORGOTTEN_DAYS: std::ops::RangeInclusive<i64> = 2..=30;

pub(super) async fn read(host: &Host, now: Timestamp) -> Result<Found, String> {
    let roots = host.settings.list(settings::REPORT_PROJECT_ROOTS);
    if roots.is_empty() {
        return Err("REPORT_PROJECT_ROOTS is not set.".into());
    }
    let roots: Vec<_> = roots.iter().map(|root| host.paths.home.join(host.paths.expand(root))).collect();
    // A root on a disk that does not answer must hold up neither the other sources nor the app.
    let search = tokio::task::spawn_blocking(move || repositories_under(&roots));
    let (repositories, gap) = search.await.map_err(|cause| cause.to_string())?;
    let mut found = Found { signals: Vec::new(), gap };
    let looks = stream::iter(repositories).map(async |repository| {
        look_at(host, &repository, now).await.map_err(|cause| format!("in {}, {cause}", repository.display()))
    });
    for look in looks.buffered(4).collect::<Vec<_>>().await {
        match look {
            Ok(signals) => found.signals.extend(signals),
            Err(cause) => found.gap = Some(cause),
        }
    }
    Ok(found)
}

/// Also says why, if a root cannot be read.
fn repositories_under(roots: &[PathBuf]) -> (Vec<PathBuf>, Option<String>) {
    let (mut repositories, mut gap) = (Vec::new(), None);
    for root in roots {
        if let Err(cause) = root.real_path().and_then(|root| find(&root, 2, &mut repositories)) {
            gap = Some(format!("cannot read {}: {cause}.", root.display()));
        }
    }
    repositories.sort();
    repositories.dedup();
    (repositories, gap)
}

fn find(folder: &Path, depth: u8, repositories: &mut Vec<PathBuf>) -> io::Result<()> {
    if folder.join(".git").exists() {
        repositories.push(folder.into());
    } else if depth > 0 {
        let entries = fs::read_dir(folder)?.flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        // A folder below a root that is closed to the user holds no work of theirs.
        folders.for_each(|entry| _ = find(&entry.path(), depth - 1, repositories));
    }
    Ok(())
}

async fn look_at(host: &Host, repository: &Path, now: Timestamp) -> Result<Vec<Signal>, String> {
    let quiet = without_its_programs(host, repository).await?;
    let git = async |args: &str| {
        let said =
            program::run(host, "git", &args.split(' ').collect::<Vec<_>>(), repository, &quiet).await?;
        said.failure.map_or(Ok(said.output), Err)
    };
    let status =
        git("--no-optional-locks status --porcelain -z --no-renames --ignore-submodules=all").await?;
    let changed: Vec<&str> = status.split('\0').filter_map(|entry| entry.get(3..)).collect();
    let touched = |path: &&str| {
        Timestamp::try_from(repository.join(path).symlink_metadata().ok()?.modified().ok()?).ok()
    };
    let last_touched = changed.iter().filter_map(touched).max().map(|moment| moment.as_second());
    let has_remote = !git("remote").await?.is_empty();
    let unpushed = if has_remote {
        git("log --no-show-signature --format=%ct --branches --not --remotes").await?
    } else {
        String::new()
    };
    let last_commit = unpushed.lines().filter_map(|line| line.parse::<i64>().ok()).max();

    let name = repository.file_name().unwrap_or_default().to_string_lossy();
    let signal = |key: &str, what: String, last: Option<i64>| {
        let days = last
            .map(|last| now.as_second().saturating_sub(last) / DAY_S)
            .filter(|days| FORGOTTEN_DAYS.contains(days))?;
        let key = format!("{}#{key}", repository.display());
        let signal = Signal::new(
            "local",
            &key,
            Kind::Stale,
            &format!("{what} in {name}"),
            &format!("untouched for {days} days"),
        );
        Some(Signal { untrusted: false, ..signal.within(&name) })
    };
    let uncommitted = signal("uncommitted", count(changed.len(), "uncommitted file"), last_touched);
    Ok(uncommitted
        .into_iter()
        .chain(signal("unpushed", count(unpushed.lines().count(), "unpushed commit"), last_commit))
        .collect())
}

/// Variables that turn off every program which the repository's own configuration would have `git status` run.
async fn without_its_programs(host: &Host, repository: &Path) -> Result<Vec<(String, String)>, String> {
    let filters = program::run(
        host,
        "git",
        &["config", "-z", "--name-only", "--get-regexp", r"^filter\."],
        repository,
        &[],
    )
    .await?;
    let keys: Vec<&str> = filters.output.split_terminator('\0').chain(["core.fsmonitor"]).collect();
    let overrides = keys.iter().enumerate().flat_map(|(index, key)| {
        [
            (format!("GIT_CONFIG_KEY_{index}"), key.to_string()),
            (format!("GIT_CONFIG_VALUE_{index}"), String::new()),
        ]
    });
    let fixed = [("GIT_CONFIG_COUNT", keys.len().to_string()), ("GIT_NO_LAZY_FETCH", "1".into())];
    Ok(overrides.chain(fixed.map(|(name, value)| (name.into(), value))).collect())
}
