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
        ("DBPASS", "Tr0ub4dor-3", "Tr0ub4dor"),
        ("DB_PASSWORD", "Yourk1ngd0m!2024", "k1ngd0m"),
        ("DB_PASSWORD", "8675309123", "8675309123"),
        ("DB_PASSWORD", "p4ss${word}Zx91", "Zx91"),
        ("DB_PASSWORD", "correct horse battery staple", "horse"),
        ("API_TOKEN", "qLmXvRtZpKdWnAeb", "qLmXvRtZ"),
        ("VAULT_SECRET_ID", "6a174c20-f6de-a53c-74d2-6018fcceff64", "6018fcceff64"),
        ("TELEGRAM_API_HASH", "0123456789abcdef0123456789abcde3", "abcde3"),
        ("API_TOKEN_DEV_ENV", "0123456789abcdef0123456789abcde2", "abcde2"),
        ("PG", "host=db user=app password=Tr0ub4dor6 dbname=x", "Tr0ub4dor"),
        ("JAVA_OPTS", "-Xmx1g -Ddb.password=Tr0ub4dor9", "Tr0ub4dor"),
        ("DSN", "user:Tr0ub4dor5@tcp(localhost:3306)/db", "Tr0ub4dor"),
        ("JDBC", "jdbc:oracle:thin:scott/Tr0ub4dor8@db:1521", "Tr0ub4dor"),
        ("DATABASE_URL", "postgres://app:Ab3/xY9zQw1@db/app", "xY9zQw1"),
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
        ("TOKEN_STORAGE_KEY", "access_token"),
        ("TOKEN_STORAGE_KEY", "accessToken"),
        ("OAUTH_TOKEN_GRANT", "client_credentials"),
        ("SESSION_COOKIE", "session_cookie"),
        ("secret", "my-app-postgres-credentials"),
        ("forgotPassword", "Forgot your password?"),
        ("CACHE_KEY", "user_profile_by_email_address"),
        ("CACHE_BYPASS", "only-when-stale"),
        ("DB_PASSWORD", "YourPasswordHere"),
        ("DB_PASSWORD", "changeme123"),
        ("password", "<%= ENV['DB_PASSWORD'] %>"),
        ("REGISTRY", "http://localhost:4873/pkg/name@1.2.3-beta"),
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
        (".envrc", "export A=1 B_TOKEN=VALUE C=2\n"),
        (".envrc", "export A_TOKEN=\"${A_TOKEN:-VALUE}\"\n"),
        ("secrets.yml", "live:\n  secret_key: |\n    VALUE\n"),
        ("secrets.yml", "api_keys:\n  - VALUE\n"),
        ("secrets.yml", "env:\n  - name: DB_PASSWORD\n    value: VALUE\n"),
        (".envs/.production/.django", "A_TOKEN=VALUE\n"),
        ("secrets/db_password.txt", "VALUE\n"),
        ("config/database.yml", "live:\n  password: VALUE\n"),
        ("a.tfvars.json", "{\"db_password\": \"VALUE\"}"),
        ("env.local", "A_TOKEN=VALUE\n"),
        (".env copy", "A_TOKEN=VALUE\n"),
        ("config/master.key", "VALUE\n"),
        ("tls/server.pem", "-----BEGIN EC PRIVATE KEY-----\nVALUE\n-----END EC PRIVATE KEY-----\n"),
    ] {
        for line_end in ["\n", "\r\n", "\r"] {
            let text =
                text.replace("VALUE", "abcdefgh12345678").replace("\r\n", "\n").replace('\n', line_end);
            let (_folder, secrets) = project(&[(name, &text)]);
            assert_masked(&secrets, &text, "abcdefgh12345678");
            assert_masked(&secrets, "abcdefgh12345678", "abcdefgh");
        }
    }
    let settings = "<server><id>releases</id><password>abcdefgh12345678</password></server>\n";
    let (home, _) = project(&[(".m2/settings.xml", settings)]);
    assert_masked(&of(&[("HOME", home.path().to_str().unwrap())]), settings, "abcdefgh12345678");
}

#[test]
fn a_bare_carriage_return_ends_a_line_in_a_file_and_in_a_variable() {
    let (_folder, secrets) =
        project(&[(".env", "PORT=3000\rA_TOKEN=first-value-1\rB_TOKEN=other-value-2\r")]);
    for secrets in [secrets, of(&[("A_TOKEN", "first-value-1\rother-value-2")])] {
        assert_masked(&secrets, "first-value-1", "first-value");
        assert_masked(&secrets, "other-value-2", "other-value");
    }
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

#[test]
fn a_real_value_stays_masked_once_it_is_copied_into_the_example() {
    let text = "API_TOKEN=abcd1234efgh5678\n";
    assert_masked(&project(&[(".env.example", text), (".env", text)]).1, text, "abcd1234");
}

#[test]
fn translations_and_source_hold_no_secrets() {
    let label = "Mot de passe invalide";
    let (json, source) = (json!({"wrongPassword": label}).to_string(), format!("password = '{label}'"));
    let (_folder, secrets) = project(&[("i18n/credentials.json", &json), ("secrets/load.py", &source)]);
    assert_eq!(secrets.refresh().redacted(label), label);
}

#[test]
fn settings_outside_the_project_are_read_by_the_first_whole_search() {
    let files = [
        (".gitconfig.local", "[github]\ntoken = VALUE\n"),
        (".config/mise/config.toml", "[env]\nAPI_TOKEN=\"VALUE\"\n"),
        (".config/pnpm/rc", "//r/:_authToken=VALUE\n"),
        (".config/hatch/config.toml", "[publish.index]\nauth = \"VALUE\"\n"),
        (".config/NuGet/NuGet.Config", "<add key=\"ClearTextPassword\" value=\"VALUE\" />\n"),
        (".Rprofile", "Sys.setenv(A=\"b\", GITHUB_PAT=\"VALUE\")\n"),
        (".hgrc", "[auth]\nx.password = VALUE\n"),
        (".cabal/config", "password: VALUE\n"),
        (".sbt/1.0/sonatype.sbt", "password=VALUE\n"),
        (".virtualenvs/x/bin/postactivate", "export A_TOKEN=VALUE\n"),
        ("work/.env", "A_TOKEN=VALUE\n"),
    ];
    for (name, text) in files {
        let text = text.replace("VALUE", "abcdefgh12345678");
        let (home, _) = project(&[(name, &text), (".gitconfig", "[include]\n\tpath = ~/.gitconfig.local\n")]);
        let secrets = of(&[("HOME", home.path().to_str().unwrap())]).with_toolchains(|home, _| {
            let open = ".config/mise .config/pnpm .config/hatch .config/NuGet .Rprofile .hgrc .cabal .sbt .virtualenvs";
            open.split(' ').map(|place| home.join(place)).collect()
        });
        assert_masked(
            secrets.in_project(&home.path().join("work/app")).refresh(),
            "abcdefgh12345678",
            "abcdefgh",
        );
    }
}

#[test]
fn a_value_is_masked_as_shells_and_python_quote_it_and_when_most_of_it_shows() {
    let secrets =
        of(&[("A_PASSWORD", r#"Sp a$Q'te\x"Z99"#), ("B_PASSWORD", "pässwörd-Z99"), ("TOKEN", TOKEN)]);
    for printed in [
        r#""Sp a\$Q'te\\x\"Z99""#,
        r#"'Sp a$Q'\''te\x"Z99'"#,
        r#"Sp\ a\$Q\'te\\x\"Z99"#,
        r#"'Sp a$Q\'te\\x"Z99'"#,
        r"b'p\xc3\xa4ssw\xc3\xb6rd-Z99'",
        r"p\u00e4ssw\u00f6rd-Z99",
    ] {
        assert_masked(&secrets, printed, "Z99");
    }
    assert_eq!(
        secrets.redacted(&format!("A={}\n{}", &TOKEN[..14], &TOKEN[6..])),
        "A=[redacted:part]\n[redacted:part]"
    );
    assert_eq!(of(&[("PASSWORD", "password123")]).redacted("a password\n"), "a password\n");
}

#[test]
fn a_value_moves_only_to_a_file_that_git_ignores() {
    let line = format!("TOKEN={TOKEN}");
    let (folder, _) =
        project(&[(".env", &line), (".env.ci", ""), (".gitignore", ".env\n.env.local\n.env.ci\n")]);
    let path = std::env::var("PATH").unwrap();
    for args in [&["init", "-q"][..], &["add", "-f", ".env.ci"]] {
        let mut git = std::process::Command::new("git");
        assert!(
            git.env_clear().env("PATH", &path).current_dir(&folder).args(args).status().unwrap().success()
        );
    }
    let secrets = of(&[("PATH", &path)]).in_project(folder.path());
    let masked = secrets.redacted(&line);
    let is_restored = |name: &str| secrets.restored(&masked, &folder.path().join(name), "").is_ok();
    assert_eq!(
        [".env.local", ".env.test", ".env.ci", "k8s/secret.yaml"].map(is_restored),
        [true, false, false, false]
    );
}

#[test]
fn an_imitation_of_a_mask_does_not_replace_a_value() {
    let before = format!("TOKEN={TOKEN}\n");
    let (_folder, secrets) = project(&[(".env", &before)]);
    let is_refused = |after: &str| secrets.refuse_imitated_masks(".env".as_ref(), &before, after).is_err();
    for imitation in ["[redacted]", "<redacted>", "\"[REDACTED]\"", "********", "<unchanged>"] {
        assert!(is_refused(&format!("TOKEN={imitation}\nX=2\n")), "{imitation}");
    }
    assert!(
        !is_refused("X=2\n")
            && !is_refused("TOKEN=new-value-1\n")
            && !is_refused(&format!("{before}B=<yours>\n"))
    );
}

#[test]
fn a_glance_sees_a_known_file_change_however_deep_it_is() {
    let names: Vec<String> = (0..60).map(|index| format!("{index:02}/a")).collect();
    let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), "")).collect();
    files.push(("z/deep/.env", "TOKEN=first-value-1"));
    let (folder, secrets) = project(&files);
    secrets.refresh();
    fs::write(folder.path().join("z/deep/.env"), "TOKEN=other-thing-2").unwrap();
    secrets.glance();
    assert_masked(&secrets, "other-thing-2", "other-thing-2");
}
