//! Scenarios in which processes are killed, or refuse to be.

use std::fs;

use collie_host::process::{ask_to_stop, is_alive, kill};
use collie_work::recovery::Resolution;
use collie_work::{State, Watcher};
use serde_json::json;

use super::test_home::TestHome;
use super::{Trial, expect};

pub(super) async fn action_crash(home: &TestHome) -> Trial {
    let work = home.work(&[])?;
    fs::write(home.path("server.sh"), include_str!("server.sh"))?;
    let server = json!({"command": "/bin/sh", "args": [home.path("server.sh"), home.path("effects")]});
    fs::write(home.host.paths.state.join("mcp.json"), json!({"servers": {"mail": server}}).to_string())?;
    let id = work.start_job("mcp__mail__send", &json!({}), None, &json!({"irreversible": "allow"}))?;

    let driver = home.start(r#"echo $$ >driver; exec "$1" jobs drive "$2""#, &[&home.program, &id])?;
    tokio::select! {
        _ = home.line_in("effects") => {}
        exit = driver.exited() => return Err(format!("the driver exited with {exit} before it acted").into()),
    }
    kill(home.line_in("driver").await.parse()?)?;
    driver.exited().await;
    driver.end().await;

    let listed = work.uncertain()?;
    expect(listed.len() == 1, "recovery does not list the action that was in flight")?;
    let was_driven = work.run(&id, &Watcher::default()).await.is_ok();
    expect(
        !was_driven && home.state(&id)? == State::RecoveryRequired,
        "the job went on though its action was uncertain",
    )?;
    work.reconcile(&listed[0].session, None, Resolution::Completed, "")?;
    work.run(&id, &Watcher::default()).await?;
    expect(home.state(&id)? == State::DoneAccepted, "the job did not finish once it was reconciled")?;
    expect(home.read("effects") == "sent\n", "the action fired twice")?;
    Ok("listed by recovery, held until reconciled, and fired once")
}

pub(super) async fn owned_process_kill(home: &TestHome) -> Trial {
    let script = "trap '' INT TERM HUP; (sleep 60 & echo $! >grandchild; wait) & echo $$ >leader; wait";
    let tree = home.start(script, &[])?;
    let members = [home.line_in("leader").await.parse()?, home.line_in("grandchild").await.parse()?];
    for member in members {
        ask_to_stop(member)?;
    }
    expect(members.iter().all(|member| is_alive(*member)), "the tree did not ignore TERM")?;
    tree.end().await;
    let survivors = members.into_iter().filter(|member| kill(*member).is_ok()).count();
    expect(survivors == 0, "a process outlived its owner")?;
    Ok("the leader and its grandchild ignored TERM, and both were ended")
}
