//! What a large change costs: many changed files, and one very large one.

use std::fs::File;
use std::io::Read;

use collie_testkit::{Home, ModelServer, Step};
use serde_json::json;

use crate::harness::collie_binary;
use crate::{median, repository, within};

const ROUNDS: usize = 5;
const COMMANDS: [&str; 3] = ["run", "verify", "undo"];
const CHECK: &str = "grep -q fixed src/part0/unit0.py";
const GIB: u64 = 1 << 30;

/// Of Collie and all that it starts.
struct Cost {
    cpu_ms: f64,
    /// The peak of the largest process.
    megabytes: f64,
}

pub fn run() -> bool {
    let [few, many] = [300, 3_000].map(|files| {
        let rounds =
            (0..ROUNDS).map(|_| costs(&with_tests(files), "sed -i s/VALUE/fixed/ src/*/*.py tests/*.py"));
        rounds.collect::<Vec<_>>()
    });
    let mut is_met = true;
    for (index, command) in COMMANDS.iter().enumerate() {
        let [few, many] = [&few, &many].map(|rounds| median(rounds.iter().map(|costs| costs[index].cpu_ms)));
        println!("\n`{command}` takes {few:.0} ms of CPU for 300 changed files, and {many:.0} ms for 3,000.");
        is_met &= within("the ratio", many / few, 12.0);
    }

    let home = repository(100);
    let mut large = File::create(home.project().join("large.bin")).unwrap();
    std::io::copy(&mut std::io::repeat(7).take(GIB), &mut large).unwrap();
    home.commit();
    let change = "sed -i s/VALUE/fixed/ src/part0/unit0.py; echo changed | dd of=large.bin conv=notrunc";
    println!();
    for (command, cost) in COMMANDS.iter().zip(costs(&home, change)) {
        is_met &=
            within(&format!("megabytes for `{command}` of a changed 1 GiB file"), cost.megabytes, 100.0);
    }
    is_met
}

/// Half of the files are tests, as the gate asks more about those.
fn with_tests(files: usize) -> Home {
    let home = repository(files / 2);
    for file in 0..files / 2 {
        home.write(
            format!("tests/test_unit{file}.py"),
            format!("import unit{file}\nassert unit{file}.VALUE\n"),
        );
    }
    home.commit();
    home
}

/// Has a run make `change`, and then verifies it and undoes it.
fn costs(home: &Home, change: &str) -> [Cost; 3] {
    let server = ModelServer::start([Step::call("bash", json!({"command": change})), Step::say("Done.")]);
    let settings = json!({"PROVIDER": "openai-compat", "MODEL": "m", "BASE_URL": server.base_url()});
    home.write(home.home().join(".collie/settings.json"), settings.to_string());
    let costs =
        [&["run", "Fix it.", "--check", CHECK][..], &["verify", "--check", CHECK], &["undo"]].map(|args| {
            let report = home.root().join("cost");
            let mut timed = home.command("time");
            let output =
                timed.args(["-f", "%U %S %M", "-o"]).arg(&report).arg(collie_binary()).args(args).output();
            assert!(output.as_ref().expect("GNU time is on COLLIE_E2E_PATH").status.success(), "{output:?}");
            let numbers: Vec<f64> =
                home.read(report).split_whitespace().map(|number| number.parse().unwrap()).collect();
            Cost { cpu_ms: (numbers[0] + numbers[1]) * 1e3, megabytes: numbers[2] / 1024.0 }
        });
    assert_eq!(home.git(&["status", "--short"]), "", "the undo was not whole");
    costs
}
