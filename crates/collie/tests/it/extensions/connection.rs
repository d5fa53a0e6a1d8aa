//! A package's connection, against a server with a certificate.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use collie_testkit::Step;
use serde_json::json;

use super::library::{amend, install_and_enable, with_kit};
use super::{Background, peer};
use crate::support::*;

#[test]
#[ignore = "needs openssl and node"]
fn a_packages_connection_is_called_over_https_with_the_key_that_it_declared() {
    let project = with_kit();
    let made = project.shell(
        "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
    );
    assert_eq!(made.code, 0, "{made:?}");
    let mut node = project.command("node");
    node.args([&peer("https_server.mjs"), "key.pem", "cert.pem"]).stdout(Stdio::piped());
    let mut server = Background(node.spawn().unwrap());
    let port = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    amend(&project, |manifest| {
        manifest["components"]["connections"][0]["url"] = format!("https://127.0.0.1:{port}/mcp").into();
        manifest["permissions"]["network"] = json!(["127.0.0.1"]);
    });
    install_and_enable(&project);

    let model = model([Step::call("mcp__docs__whoami", json!({}))]);
    let mut run = project.with_model(&model, &["run", "Ask.", "--mode", "auto"]);
    run.env("SSL_CERT_FILE", project.project().join("cert.pem")).env("DOCS_KEY", "dummy").ran();
    assert_eq!(last_message(&model, 1), "Bearer dummy");
}
