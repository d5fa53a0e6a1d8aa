use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use collie_testkit::Step;
use serde_json::{Value, json};

use super::rig::Web;
use crate::support::*;

#[test]
fn without_the_token_only_the_pages_and_health_answer() {
    let (project, model) = (Project::empty(), model([]));
    let web = Web::start(&project, &model);
    for line in [
        "GET /pair",
        "GET /api/state",
        "GET /api/stream?q=hello",
        "GET /api/stream?q=hello&token=",
        "GET /api/threads?token=00000000000000000000000000000000",
        "GET /api/pair/../state",
        "GET /api/none",
        "POST /api/approve",
        "POST /api/runs",
        "PUT /api/settings/SANDBOX",
        "OPTIONS /api/runs",
    ] {
        let response = web.raw(line, &[], "");
        response.refuses(401, "token");
        assert!(!response.head.contains("access-control"), "{line}");
    }
    for line in
        ["GET //api/state", "GET /%61pi/state", "GET /pages/../Cargo.toml", "GET /pages/%2e%2e/Cargo.toml"]
    {
        assert_eq!(web.raw(line, &[], "").status, 404, "{line}");
    }
    assert!(model.requests().is_empty());

    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(
        web.raw("GET /health", &[], "").ok(),
        json!({"ok": true, "app": "collie-web", "version": version})
    );
    let page = web.raw("GET /?launch=00", &[], "");
    assert!(page.status == 200 && !format!("{page:?}").contains(&web.token));
    assert_says(&page.head, "content-security-policy: default-src 'none'; script-src 'self';");
    assert!(!page.head.contains("unsafe"));
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let project = Project::empty();
    let web = Web::of(&mut project.collie(Web::ARGS));
    let (line, own) =
        (format!("GET /api/state?token={}", web.token), format!("http://127.0.0.1:{}", web.port));
    for header in [
        ("Host", "rebound.test"),
        ("Host", "localhost.rebound.test:80"),
        ("Origin", "https://site.test"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
        ("Origin", "chrome-extension://abc"),
    ] {
        assert_eq!(web.raw(&line, &[header], "").status, 403, "{header:?}");
        assert_eq!(web.raw("GET /", &[header], "").status, 403, "{header:?}");
    }
    for header in [("Origin", own.as_str()), ("Host", "collie.localhost")] {
        web.raw(&line, &[header], "").ok();
    }
}

#[test]
fn an_oversized_body_is_refused_before_it_is_sent_and_a_bad_one_is_explained() {
    let project = Project::empty();
    let web = Web::of(&mut project.collie(Web::ARGS));
    let bearer = format!("Bearer {}", web.token);
    for (path, length, status) in
        [("runs", "40000000", 413), ("approve", "3000000", 413), ("pair", "4097", 400)]
    {
        let headers = [("Authorization", bearer.as_str()), ("Content-Length", length)];
        web.raw(&format!("POST /api/{path}"), &headers, "").refuses(status, "too large");
    }
    web.send("POST /api/approve", json!({"session": "s", "id": "1", "answer": "maybe"}))
        .refuses(400, "allow_once");
    web.send("POST /api/runs", json!({"text": " "})).refuses(400, "the task is empty");
    web.send("POST /api/runs", json!({"text": "Hi", "cwd": "nowhere"})).refuses(400, "cannot work in");
    web.send("POST /api/runs", json!({"text": "Hi", "mode": "wild"})).refuses(400, "mode must be one of");
    web.send("POST /api/runs", json!({"text": "Hi", "session": "1999"})).refuses(404, "no session");
    web.send("POST /api/runs", json!({"text": "Hi"})).refuses(400, "no model provider");
}

#[test]
fn the_file_that_names_a_server_is_its_owners_alone_and_goes_with_it() {
    let project = Project::empty();
    let folder = project.home().join(".collie/web");
    let model = model([
        bash(&format!("cat {}/*.json", folder.display())),
        Step::call("grep", json!({"pattern": "token", "path": folder})),
        Step::call("grep", json!({"pattern": "token", "path": project.home()})),
    ]);
    let web = Web::start(&project, &model);
    let path = folder.join(format!("{}.json", web.port));
    let beacon: Value = serde_json::from_str(&project.read(&path)).unwrap();
    assert_eq!(
        [&beacon["format"], &beacon["port"], &beacon["token"]],
        [&json!(1), &json!(web.port), &json!(web.token)]
    );
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let done = web.finish(json!({"text": "Look.", "mode": "auto"}));
    assert_eq!(done["tool_calls"], 3);
    assert!(model.requests().iter().all(|request| !request.text().contains(&web.token)), "{done}");
    web.send("POST /api/runs", json!({"text": format!("See @{}", path.display())}))
        .refuses(400, "cannot attach");

    assert_eq!(web.terminate().code, 0);
    assert!(!path.exists());
}

#[test]
fn a_port_that_is_taken_gives_way_to_one_of_the_next() {
    let (project, taken) = (Project::empty(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port();
    let web = Web::of(&mut project.collie(&["web", "--no-open", "--port", &port.to_string()]));
    assert!((1..=11).contains(&(web.port - port)));
    assert_says(web.terminate().stderr, &format!("port {port} was taken"));
}

#[test]
fn the_browser_is_opened_with_a_ticket_that_works_once_and_never_with_the_token() {
    let project = Project::empty();
    let (bin, opened) = (project.root().join("bin"), project.root().join("opened"));
    for opener in ["xdg-open", "open"] {
        project.write(bin.join(opener), format!("#!/bin/sh\necho \"$1\" > {}\n", opened.display()));
        std::fs::set_permissions(bin.join(opener), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let web = Web::of(project.collie(&["web", "--port", "0"]).env("PATH", &bin));
    eventually("the browser opens", || {
        std::fs::read_to_string(&opened).is_ok_and(|line| line.ends_with('\n'))
    });
    let address = project.read(&opened);
    assert!(!address.contains(&web.token));
    let line = format!("GET /{}", address.trim().rsplit('/').next().unwrap());
    assert_says(web.raw(&line, &[], "").head, &format!("location: /?token={}", web.token));
    assert!(!web.raw(&line, &[], "").head.contains(&web.token));
}

#[test]
fn a_wrong_method_is_refused_like_anything_else_and_told_the_right_one() {
    let (project, model) = (Project::empty(), model([]));
    let web = Web::start(&project, &model);
    for path in ["/api/state", "/api/desktop/config", "/health"] {
        let response = web.send(&format!("PATCH {path}"), json!({}));
        response.refuses(405, "does not take PATCH");
        assert_says(response.head.to_lowercase(), "allow: get");
    }
}
