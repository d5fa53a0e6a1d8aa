use std::fs;

use collie_host::{Environment, KnownSecrets, Secrets, Settings};
use collie_protocol::text::abridge;
use serde_json::json;
use tempfile::TempDir;

const TOKEN: &str = "q7Lm2Xv9Rt4Zp8Kd3Wn6";

fn of(variables: &[(&str, &str)]) -> Secrets {
    let environment = Environment::from_iter(variables.iter().copied());
    Secrets::gather(&Settings::default(), &environment, &["VENDOR_KEY"], &KnownSecrets::default())
}

fn project(files: &[(&str, &str)]) -> (TempDir, Secrets) {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }
    let secrets = of(&[]).in_project(folder.path());
    (folder, secrets)
}

#[track_caller]
fn assert_masked(secrets: &Secrets, text: &str, secret: &str) {
    let masked = secrets.redacted(text);
    assert!(text.contains(secret) && !masked.contains(secret), "{masked}");
    assert_eq!(secrets.redacted(&masked), masked);
}

#[test]
fn only_collies_own_keys_are_withheld_from_commands() {
    let variables = [("VENDOR_KEY", "vendor-key"), ("COPY", "Bearer vendor-key"), ("GITHUB_TOKEN", TOKEN)];
    let secrets = of(&variables);
    assert_eq!(
        secrets.withhold_from(&Environment::from_iter(variables)),
        Environment::from_iter([variables[2]])
    );
    assert_masked(&secrets, "a vendor-key", "vendor-key");
}

#[test]
fn a_variable_is_secret_by_its_name_or_its_shape() {
    for (name, value, secret) in [
        ("GITHUB_TOKEN", "planted-github-token", "planted-github-token"),
        ("PGPASSWORD", "hunter22", "hunter22"),
        ("AWS_SECRET_ACCESS_KEY", "/Jalr7XUtnFEMI/K7MDENG/bPxRf1CYz9a8B7c6D", "K7MDENG"),
        ("AWS_ACCESS_KEY_ID", "AKIAIOSFODNN7EXAMPLE", "IOSFODNN7"),
        ("STRIPE_KEY", "0123456789abcdef", "0123456789abcdef"),
        ("WHATEVER", TOKEN, TOKEN),
        ("DATABASE_URL", "postgres://app:s3cr3t-pw@db/app", "s3cr3t-pw"),
        ("REDIS_URL", "redis://default:hunter@cache", "hunter"),
        ("SENTRY_DSN", "https://0123456789abcdef0123@o1.ingest.test/2", "0123456789abcdef0123"),
        ("FEED", "https://a.test/?page=2&access_token=abcd1234efgh", "abcd1234efgh"),
        ("CONNECTION", "Server=db;User Id=sa;Password=Tr0ub4dor;", "Tr0ub4dor"),
        ("SLACK_WEBHOOK_URL", "https://hooks.test/T0/B0/a1b2c3d4e5f6g7h8i9", "a1b2c3d4e5f6g7h8i9"),
        (
            "DEPLOY",
            "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg\nkqhkiG9w0BAQEF\n-----END PRIVATE KEY-----",
            "kqhkiG9w",
        ),
        ("ACCOUNT", r#"{"type": "service_account", "client_secret": "abcd-1234-efgh"}"#, "abcd-1234-efgh"),
    ] {
        assert_masked(&of(&[(name, value)]), value, secret);
    }
}

#[test]
fn ordinary_values_are_left_alone() {
    for (name, value) in [
        ("PORT", "3000"),
        ("NODE_ENV", "production"),
        ("PWD", "/home/sam/Work/app2"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-Xq7Lm2Xv9R/agent.12"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/app/account.json"),
        ("DB_PASSWORD", "postgres"),
        ("DB_PASSWORD", "password"),
        ("SECRET_KEY", "development"),
        ("API_TOKEN", "your-token-here"),
        ("API_TOKEN", "${OTHER_TOKEN}"),
        ("MAX_TOKENS", "10000000"),
        ("SORT_KEY", "created_at_desc"),
        ("TOKEN_URL", "https://a.test/oauth/token"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("GIT_AUTHOR_NAME", "Sam Example-Jones"),
        ("GITHUB_SHA", "1b7b1e3a9c0d4e5f1b7b1e3a9c0d4e5f1b7b1e3a"),
        ("DATABASE_URL", "postgres://postgres:postgres@localhost:5432/app"),
        ("REMOTE", "ssh://git@github.test/a/b.git"),
        ("LS_COLORS", "rs=0:di=01;34:ln=01;36:mh=00:pi=40;33:so=01;35"),
        ("TMPDIR", "/var/folders/zX/q7Lm2Xv9Rt4Zp8Kd3Wn6/T"),
        ("WEIGHTS", "meta-llama/Llama-3-8B-Instruct"),
        ("AUTH_STRATEGY", "client_credentials"),
        ("MAIN_CLASS", "MyHttp2ServerApplicationMain"),
    ] {
        assert_eq!(of(&[(name, value)]).redacted(value), value, "{name}");
    }
}

#[test]
fn each_format_of_file_gives_up_its_secrets() {
    for (name, text) in [
        (".env", "PORT=3000\r\nexport DB_PASS=VALUE # the live one\r\n"),
        (".env.local", "\u{feff}# OLD_TOKEN='VALUE'\nA=b\n"),
        ("a/b/c/.env.production", "SECRET=\"first line of it\nVALUE\"\n"),
        (".envrc", "export API_KEY=\"VALUE\"\nlayout python\n"),
        (".npmrc", "//registry.test/:_authToken=VALUE\n"),
        (".netrc", "machine a.test login me password VALUE\n"),
        (".git/config", "[remote \"origin\"]\n\turl = https://me:VALUE@a.test/b.git\n"),
        ("config/secrets.yml", "production:\n  secret_key_base: VALUE\n"),
        ("credentials.json", "{\"installed\":{\"client_secret\":\"VALUE\"}}"),
        ("config/master.key", "VALUE\n"),
        ("tls/server.pem", "-----BEGIN EC PRIVATE KEY-----\nVALUE\n-----END EC PRIVATE KEY-----\n"),
    ] {
        let text = text.replace("VALUE", "abcdefgh12345678");
        assert_masked(&project(&[(name, &text)]).1, &text, "abcdefgh12345678");
    }
    let settings = "<server><id>releases</id><password>abcdefgh12345678</password></server>\n";
    let (home, _) = project(&[(".m2/settings.xml", settings)]);
    assert_masked(&of(&[("HOME", home.path().to_str().unwrap())]), settings, "abcdefgh12345678");
}

#[test]
fn an_examples_placeholders_are_no_secrets_even_once_copied() {
    let text = "SECRET_KEY=insecure-dev-key-1\n";
    let (_folder, secrets) = project(&[(".env.example", text), (".env", text)]);
    assert_eq!(secrets.refresh().redacted(text), text);
}

#[test]
fn a_file_that_appears_or_changes_is_noticed_and_old_values_stay_masked() {
    let (folder, secrets) = project(&[("a/.env", "TOKEN=first-value-1")]);
    secrets.refresh();
    fs::write(folder.path().join("a/.env"), "TOKEN=other-value-2").unwrap();
    fs::write(folder.path().join("a/.env.local"), "TOKEN=third-value-3").unwrap();
    for value in ["first-value-1", "other-value-2", "third-value-3"] {
        assert_masked(secrets.refresh(), value, value);
    }
}

#[test]
fn a_value_is_masked_when_it_is_escaped_cut_or_streamed() {
    let secrets = of(&[("PASSWORD", "p@ss\"w/rd 123"), ("TOKEN", TOKEN)]);
    assert_masked(&secrets, &json!({"password": "p@ss\"w/rd 123"}).to_string(), "w/rd 123");
    assert_masked(&secrets, "?p=p%40ss%22w%2Frd%20123", "rd%20123");
    for limit in 12..58 {
        let masked = secrets.redacted(&abridge(&TOKEN.repeat(3), limit)).into_owned();
        assert!((0..=TOKEN.len() - 4).all(|at| !masked.contains(&TOKEN[at..at + 4])), "{masked}");
    }
    let text = format!("q7 é {TOKEN}{TOKEN} q7L");
    let (mut stream, mut shown) = (String::new(), String::new());
    for c in text.chars() {
        stream.push(c);
        shown += &secrets.take_settled(&mut stream);
    }
    assert_eq!(shown + &stream, secrets.redacted(&text));
}

#[test]
fn a_mask_maps_back_only_where_its_value_belongs() {
    let line = format!("TOKEN={TOKEN}");
    let (_folder, secrets) = project(&[(".env", &line)]);
    let masked = secrets.redacted(&line);
    let restored =
        |path: &str, current: &str| secrets.restored(&masked, path.as_ref(), current).map(String::from);
    assert_eq!(restored("app.py", &line), Ok(line.clone()));
    assert_eq!(restored(".env.local", ""), Ok(line.clone()));
    assert!(restored("app.py", "").is_err() && restored(".env.example", "").is_err());
    assert_eq!(restored("log.txt", &masked).unwrap(), masked);
    assert!(of(&[]).restored(&masked, ".env".as_ref(), "").is_err());

    let from_variable = of(&[("VENDOR_KEY", TOKEN)]);
    assert!(from_variable.restored(&from_variable.redacted(TOKEN), ".env".as_ref(), "").is_err());
}
