//! A clock that jumps.

use collie_work::State;
use collie_work::daemon::Duty;
use collie_work::mission::Mission;
use serde_json::json;

use super::*;

const YEAR: i64 = 365 * 24 * HOUR;

/// Ticks as the daemon would, and says how many runs that made.
async fn tick(world: &World, duty: Duty) -> usize {
    let work = world.work();
    let due = work.tick(duty).await.unwrap();
    for id in &due {
        work.run(id, &collie_work::Watcher::default()).await.unwrap();
    }
    due.len()
}

#[tokio::test]
async fn an_hourly_timer_goes_on_after_one_tick_a_year_ahead() {
    let clock = Arc::<Simulated>::default();
    let world = World::new(&clock, |_| Ok(None));
    let definition = json!({"id": "a", "task": "Look.", "trigger": {"provider": "timer", "every_s": 3600}});
    world.work().upsert_automation(definition.to_string().as_bytes(), &world.path("project")).unwrap();
    clock.sleep(YEAR);
    assert_eq!(tick(&world, Duty::Automations).await, 1);
    clock.sleep(MINUTE - YEAR);
    assert_eq!(tick(&world, Duty::Automations).await, 0);
    for _ in 0..3 {
        clock.pass(HOUR);
        assert_eq!(tick(&world, Duty::Automations).await, 1);
    }
}

#[tokio::test]
async fn a_wait_that_began_by_a_clock_that_was_ahead_lasts_no_longer_for_it() {
    for error in [HOUR, YEAR] {
        let clock = Arc::<Simulated>::default();
        let mut is_first = true;
        let world = World::new(&clock, move |_| {
            Ok(std::mem::take(&mut is_first).then(|| ("wait", json!({"seconds": 600, "reason": "later"}))))
        });
        let mut mission = Mission::default();
        (mission.goal, mission.workspace) = ("Wait.".into(), Some(world.path("project")));
        let id = world.work().start_mission(&mission).await.unwrap();
        clock.sleep(error);
        tick(&world, Duty::Jobs).await;
        assert_eq!(world.work().status(&id).unwrap().summary.state, State::Waiting);
        clock.sleep(-error);
        assert_eq!(tick(&world, Duty::Jobs).await, 0);
        clock.pass(10 * MINUTE);
        assert_eq!(tick(&world, Duty::Jobs).await, 1);
    }
}

#[tokio::test]
async fn work_is_listed_in_the_order_that_it_was_started_also_from_a_version_1_store() {
    let clock = Arc::<Simulated>::default();
    let world = World::new(&clock, |_| Ok(None));
    let mission = Mission { goal: "Look.".into(), ..Mission::default() };
    let first = world.work().start_mission(&mission).await.unwrap();
    let as_version_1 = "DROP INDEX items_of_kind; DROP INDEX items_of_automation;
                        ALTER TABLE messages DROP COLUMN is_reply;
                        ALTER TABLE actions DROP COLUMN starts_a_server; PRAGMA user_version = 1";
    rusqlite::Connection::open(world.path("home/.collie/work.db"))
        .unwrap()
        .execute_batch(as_version_1)
        .unwrap();
    clock.sleep(-HOUR);
    let second = world.work().start_mission(&mission).await.unwrap();
    let listed = world.work().list(collie_work::Kind::Mission, 9).unwrap();
    assert_eq!(listed.into_iter().map(|it| it.id).collect::<Vec<_>>(), [second, first]);
}
