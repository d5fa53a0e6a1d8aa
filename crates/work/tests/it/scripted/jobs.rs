use super::*;

#[test]
fn a_leash_is_held_to() {
    let setup = Setup::new([]);
    let start =
        |leash: Value| setup.work().start_job("mcp__mail__send", &json!({"text": "hi"}), None, &leash);
    assert_says(start(json!({"may": ["note.*"]})).unwrap_err(), "does not allow mcp__mail__send");
    assert_says(start(json!({"irreversable": "allow"})).unwrap_err(), "unknown field `irreversable`");
    setup.run(&start(json!({"irreversible": "deny"})).unwrap(), "failed");
    let expired = start(json!({"irreversible": "allow", "expires": 1})).unwrap();
    assert_says(&setup.run(&expired, "needs_you")["reason"], "authority ended");
    assert!(setup.sent().is_empty());
    let status = setup.run(&start(json!({"irreversible": "allow"})).unwrap(), "done_accepted");
    assert_eq!((&status["result"], &status["receipt"]["stop"]), (&json!("sent hi"), &json!("done")));
}

#[test]
fn a_job_that_may_only_write_cannot_get_a_command_run_as_its_check() {
    let setup = Setup::new([write("Makefile", "test:\n\ttrue\n")]);
    let id = setup.work().ask_job("Write.", &json!({"may": ["write_file"]})).unwrap();
    let receipt = setup.run(&id, "done_accepted")["receipt"].take();
    assert_eq!((&receipt["changed"], &receipt["check"]), (&json!(["Makefile"]), &Value::Null));
}
