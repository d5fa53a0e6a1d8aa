use collie_work::automation::Firing;
use serde_json::json;

use super::*;

#[test]
fn a_webhook_is_filtered_saved_once_and_limited_and_keeps_only_the_named_fields() {
    let clock = Arc::<Simulated>::default();
    let world = World::new(&clock, |_| Ok(None));
    let trigger = json!({"provider": "webhook", "predicate": {"field": "build.state", "equals": "red"}, "persist_fields": ["build.id"]});
    let definition = json!({"id": "ci", "task": "Look.", "trigger": trigger, "permissions": {"webhook_ingest": true}, "budget": {"max_runs_per_day": 2}});
    world.work().upsert_automation(definition.to_string().as_bytes(), &world.path("project")).unwrap();
    let post = |event, id: u32, state| {
        world
            .work()
            .webhook("ci", event, &json!({"build": {"id": id, "state": state}, "token": "private"}))
            .unwrap()
    };

    assert_eq!(post(None, 1, "green"), Firing::Ignored);
    let Firing::Queued(run) = post(None, 1, "red") else { panic!("it was not queued") };
    assert_eq!(post(None, 1, "red"), Firing::Duplicate(run.clone()));
    let goal = world.work().status(&run).unwrap().summary.goal;
    assert!(goal.ends_with(r#"{"build.id":1}"#) && !goal.contains("private"), "{goal}");
    assert!(matches!(
        [post(Some("e"), 2, "red"), post(Some("e"), 3, "red")],
        [Firing::Queued(_), Firing::Duplicate(_)]
    ));
    assert_eq!(post(None, 4, "red"), Firing::OverDailyLimit);
    clock.sleep(24 * HOUR);
    assert!(matches!(post(None, 4, "red"), Firing::Queued(_)));
    assert!(world.work().webhook("ci", None, &json!("x".repeat(70_000))).is_err());
}
