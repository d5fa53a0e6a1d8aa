//! One query through `gh`, so that Collie holds no GitHub token.

use collie_protocol::text::count;
use collie_runtime::Host;
use jiff::Timestamp;
use serde_json::Value;

use super::{Found, program};
use crate::{Kind, Signal, Source};

const QUERY: &str = concat!("query=", include_str!("github.graphql"));
const IS_MERGED: &str = concat!("query=", include_str!("merged.graphql"));
const STARS_ASKED_FOR: usize = 50;

pub(super) async fn read(host: &Host, since: Timestamp) -> Result<Found, String> {
    let merged = format!("merged=is:pr author:@me merged:>={}", since.strftime("%Y-%m-%dT%H:%M:%SZ"));
    let said =
        program::run(host, "gh", &["api", "graphql", "-f", QUERY, "-f", &merged], &host.paths.home, &[])
            .await?;
    let reply: Value = serde_json::from_str(&said.output).unwrap_or_default();
    let data = &reply["data"];
    // An error about one organisation comes beside the data for the rest.
    if !data.is_object() {
        return Err(said.failure.unwrap_or_else(|| "GitHub's answer cannot be read.".into()));
    }
    let mut signals: Vec<Signal> = Vec::new();
    signals.extend(nodes(&data["reviews"]).map(|pull| about_pull(pull, Kind::NeedsYou, "Review", "")));
    signals.extend(nodes(&data["open"]).filter(|pull| pull["isDraft"] != true).map(own_pull));
    signals.extend(nodes(&data["merged"]).map(|pull| about_pull(pull, Kind::Done, "Merged", "")));
    signals.extend(
        nodes(&data["viewer"]["repositories"]).flat_map(|repository| about_repository(repository, since)),
    );
    let has_more =
        ["reviews", "open", "merged"].iter().any(|search| data[search]["pageInfo"]["hasNextPage"] == true);
    Ok(Found {
        signals,
        gap: said
            .failure
            .or(has_more.then(|| "only the first 20 pull requests of each kind were read.".into())),
    })
}

/// `gh` has no exit code for this, only these words for a name that did not resolve or a dial that failed.
pub(crate) fn was_unreachable(source: &Source) -> bool {
    source.name == "github"
        && ["error connecting to", "dial tcp"].iter().any(|words| source.reason.contains(words))
}

/// False also when it cannot be learnt.
pub(crate) async fn is_merged(host: &Host, url: &str) -> bool {
    let args = ["api", "graphql", "-f", IS_MERGED, "-f", &format!("url={url}")];
    let said = program::run(host, "gh", &args, &host.paths.home, &[]).await;
    let reply = said.ok().and_then(|said| serde_json::from_str::<Value>(&said.output).ok());
    reply.is_some_and(|reply| reply["data"]["resource"]["merged"] == true)
}

fn nodes(connection: &Value) -> impl Iterator<Item = &Value> {
    connection["nodes"].as_array().into_iter().flatten().filter(|node| node["url"].is_string())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn is_failing(checked: &Value) -> bool {
    ["FAILURE", "ERROR"].contains(&text(&checked["statusCheckRollup"]["state"]))
}

fn own_pull(pull: &Value) -> Signal {
    let is_running = ["PENDING", "EXPECTED"].contains(&text(&pull["statusCheckRollup"]["state"]));
    match text(&pull["reviewDecision"]) {
        _ if is_failing(pull) => about_pull(pull, Kind::NeedsYou, "Mend", "its checks fail"),
        "CHANGES_REQUESTED" => about_pull(pull, Kind::NeedsYou, "Revise", "changes were asked for"),
        "APPROVED" if !is_running => about_pull(pull, Kind::Ready, "Merge", "approved"),
        _ => about_pull(pull, Kind::WaitingOnOthers, "Waiting on", ""),
    }
}

fn about_pull(pull: &Value, kind: Kind, verb: &str, why: &str) -> Signal {
    let (url, repository) = (text(&pull["url"]), text(&pull["repository"]["name"]));
    let title = format!("{verb} #{}: {}", pull["number"], text(&pull["title"]));
    let detail = if why.is_empty() { repository.into() } else { format!("{repository}, {why}") };
    Signal::new("github", url, kind, &title, &detail).linked(url).within(repository)
}

fn about_repository(repository: &Value, since: Timestamp) -> Vec<Signal> {
    let (name, url) = (text(&repository["name"]), text(&repository["url"]));
    let is_new = |moment: &Value| text(moment).parse::<Timestamp>().is_ok_and(|moment| moment >= since);
    let signal = |link: &str, kind, title: String| {
        Signal::new("github", link, kind, &title, name).linked(link).within(name)
    };
    let (branch, release) = (&repository["defaultBranchRef"], &repository["latestRelease"]);
    let stars = repository["stargazers"]["edges"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|star| is_new(&star["starredAt"]))
        .count();
    let mut signals = Vec::new();
    if is_failing(&branch["target"]) {
        let title = format!("Checks fail on {}", text(&branch["name"]));
        signals.push(signal(&format!("{url}/commits"), Kind::NeedsYou, title));
    }
    if is_new(&release["publishedAt"]) {
        let title = format!("Released {}", text(&release["tagName"]));
        signals.push(signal(text(&release["url"]), Kind::Done, title));
    }
    if stars > 0 {
        let at_least = if stars == STARS_ASKED_FOR { "At least " } else { "" };
        let title = format!("{at_least}{}", count(stars, "new star"));
        signals.push(signal(&format!("{url}/stargazers"), Kind::Fyi, title));
    }
    signals
}
