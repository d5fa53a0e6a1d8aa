use std::env;
#[cfg(target_os = "linux")]
use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use collie_net::{Url, cause_of, client_for};
use collie_testkit::{Home, ModelServer, Step};

async fn get(url: &str) -> Result<u16, String> {
    let url: Url = url.parse().unwrap();
    let response = client_for(&url).unwrap().get(url).send().await;
    response.map(|response| response.status().as_u16()).map_err(|error| cause_of(&error))
}

/// Runs the test `name` again in a child, since proxies and roots come from a process's environment. There
/// it finds `CHILD_URL`, and prints what came of fetching it.
fn get_in_child(name: &str, url: &str, variable: (&str, &str)) -> String {
    let home = Home::new();
    let mut child = home.command(env::current_exe().unwrap());
    child.args([name, "--include-ignored", "--no-capture"]).env("CHILD_URL", url).envs([variable]);
    String::from_utf8(child.output().unwrap().stdout).unwrap()
}

#[allow(clippy::print_stdout)]
async fn acted_as_child() -> bool {
    let Ok(url) = env::var("CHILD_URL") else { return false };
    println!("{:?}", get(&url).await);
    true
}

#[tokio::test]
async fn a_redirect_is_followed_only_within_the_origin() {
    let elsewhere = ModelServer::start([]);
    let to = |place: &str| Step::http(307, "").header("location", place);
    let server = ModelServer::start([to("/moved"), to(&elsewhere.url())]);
    assert_eq!(get(&server.url()).await, Ok(307));
    assert_eq!((server.requests()[1].path.as_str(), elsewhere.connections()), ("/moved", 0));
    assert_eq!(
        server.requests()[0].header("user-agent"),
        Some(concat!("collie/", env!("CARGO_PKG_VERSION")))
    );
}

#[tokio::test]
async fn a_proxy_is_used_for_everything_but_loopback() {
    if acted_as_child().await {
        return;
    }
    let (proxy, local) =
        (ModelServer::start([Step::http(201, "")]), ModelServer::start([Step::http(202, "")]));
    let get = |url: &str| get_in_child("a_proxy_is_used", url, ("HTTP_PROXY", &proxy.url()));
    assert!(get(&local.url()).contains("Ok(202)"));
    assert!(get("http://example.invalid/").contains("Ok(201)"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs openssl"]
async fn https_trusts_the_platforms_roots_and_nothing_else() {
    if acted_as_child().await {
        return;
    }
    let home = Home::new();
    for name in ["server", "stranger"] {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key \
             -out {name}.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        );
        assert!(home.command("openssl").args(request.split(' ')).output().unwrap().status.success());
    }
    let serve = "s_server -www -accept 127.0.0.1:0 -cert server.pem -key server.key".split(' ');
    let mut server =
        home.command("openssl").args(serve).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
    let address = lines.find_map(|line| Some(line.strip_prefix("ACCEPT ")?.to_owned())).unwrap();
    let get = |host: &str, roots: &str| {
        let roots = home.project().join(roots);
        get_in_child("https_trusts", &format!("https://{host}/"), ("SSL_CERT_FILE", roots.to_str().unwrap()))
    };
    let other_name = address.replace("127.0.0.1", "localhost");
    let outcomes =
        [get(&address, "server.pem"), get(&address, "stranger.pem"), get(&other_name, "server.pem")];
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(outcomes[0].contains("Ok(200)"), "{outcomes:?}");
    assert!(outcomes[1..].iter().all(|outcome| outcome.contains("invalid peer certificate")), "{outcomes:?}");
}
