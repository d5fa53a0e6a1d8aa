//! `kill -9` at seeded moments. The effects that really happened are compared with what Collie says of them.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use collie_testkit::Recorded;

use super::*;

const STEPS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sort {
    Run,
    Mission,
    Automation,
}

#[derive(Debug, Default)]
struct Tally {
    kills: [u32; 3],
    finished: u32,
    effects: usize,
    fired_in_doubt: u32,
    unfired_in_doubt: u32,
}

/// The steps that the model has been told are done, and those that it was later not told of.
#[derive(Default)]
struct Witness {
    known: HashSet<usize>,
    lost: Vec<usize>,
}

/// Takes each step in turn. It is reckless, and repeats any step whose outcome it is unsure of.
fn next_step(sort: Sort, request: &Recorded, witness: &Mutex<Witness>) -> Step {
    let (body, mut witness) = (request.json(), witness.lock().unwrap());
    let messages = body["messages"].as_array().unwrap();
    let is_done = |step: usize| {
        let calls =
            messages.iter().flat_map(|message| message["tool_calls"].as_array().into_iter().flatten());
        let mut ids = calls
            .filter(|call| text(&call["function"]["arguments"]).contains(&format!("step{step}")))
            .map(|call| &call["id"]);
        let results = |id: &Value| {
            messages.iter().find(|message| message["tool_call_id"] == *id).map(|it| it["content"].to_string())
        };
        ids.any(|id| {
            results(id).is_some_and(|said| {
                !said.contains("ERROR")
                    && (sort != Sort::Mission || said.contains("sent step") || said.contains("Not run again"))
            })
        })
    };
    let done_now: HashSet<usize> = (0..STEPS).filter(|step| is_done(*step)).collect();
    let lost: Vec<usize> = witness.known.difference(&done_now).copied().collect();
    witness.lost.extend(lost);
    witness.known.extend(&done_now);
    match (0..STEPS).find(|step| !done_now.contains(step)) {
        Some(step) if sort == Sort::Automation => {
            write(&format!("step{step}"), "x").delay(Duration::from_millis(10))
        }
        Some(step) => send(&format!("step{step}")),
        None => done(),
    }
}

struct Trial {
    night: Night,
    sort: Sort,
    id: String,
    witness: Arc<Mutex<Witness>>,
}

impl Trial {
    fn new(sort: Sort) -> Self {
        let witness = Arc::<Mutex<Witness>>::default();
        let seeing = witness.clone();
        let night = Night::with(
            Project::empty(),
            ModelServer::answering(move |request| next_step(sort, request, &seeing)),
            "0.004",
        );
        let timer = json!({"provider": "timer", "every_s": 86_400, "fire_immediately": true});
        let automation = json!({"id": "a", "task": "Do it.", "trigger": timer, "budget": {"max_retries": 1000, "max_turns": 1000, "max_model_tokens": 1e9}});
        let id = match sort {
            Sort::Run => String::new(),
            Sort::Mission => night.start(&["--actions-per-hour", "1000"]),
            Sort::Automation => {
                text(&night.json(&["automations", "upsert", &automation.to_string()])["automations"][0]["id"])
            }
        };
        Self { night, sort, id, witness }
    }

    fn launch(&self) -> Background {
        let has_session = || !self.night.json(&["sessions", "list"])["sessions"][0].is_null();
        self.night.background(&match self.sort {
            Sort::Run if has_session() => vec!["run", "Go on.", "--mode", "auto", "--continue"],
            Sort::Run => vec!["run", "Do it.", "--mode", "auto"],
            Sort::Mission => vec!["mission", "run", &self.id],
            Sort::Automation => vec!["automations", "tick"],
        })
    }

    /// Checks the promises, and settles each doubt as a person who had looked would.
    fn inspect(&self, tally: &mut Tally) {
        let night = &self.night;
        // The server outlives Collie by a moment, and a person would not look until it had gone.
        eventually("its processes end", || !night.project.has_processes());
        let (listed, sent) = (night.json(&["recovery", "ls"])["recovery"].take(), night.sent());
        assert_eq!(sent.iter().collect::<HashSet<_>>().len(), sent.len(), "an effect was doubled: {sent:?}");
        assert_eq!(self.witness.lock().unwrap().lost, [0; 0], "a finished step was lost");

        let journal = night.db("journal.db");
        let mut results = journal.prepare("SELECT body FROM entries WHERE kind = 'message'").unwrap();
        let recorded: String =
            results.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap).collect();
        let doubts = listed.as_array().unwrap();
        let receipts = if self.sort == Sort::Mission {
            night.json(&["jobs", "receipts"]).to_string()
        } else {
            String::new()
        };
        for effect in &sent {
            let is_on_record =
                recorded.contains(&format!("sent {effect}")) || receipts.contains(&format!("sent {effect}"));
            assert!(
                is_on_record || doubts.iter().any(|it| it["args"]["text"] == *effect),
                "{effect} is neither recorded nor listed"
            );
        }
        for doubt in doubts {
            let step = text(&doubt["args"]["text"]);
            let (resolution, note, count) = match sent.contains(&step) {
                true => ("completed", format!("sent {step}"), &mut tally.fired_in_doubt),
                false => ("not_fired", "no".into(), &mut tally.unfired_in_doubt),
            };
            *count += 1;
            if self.sort == Sort::Mission {
                night.refuses(&["mission", "run", &self.id], "recovery_required");
            }
            night.json(&[
                "recovery",
                "reconcile",
                &text(&doubt["session"]),
                "--resolution",
                resolution,
                "--note",
                &note,
                "--yes",
            ]);
        }
    }

    fn conclude(&self, tally: &mut Tally) {
        let steps: Vec<String> = (0..STEPS).map(|step| format!("step{step}")).collect();
        match self.sort {
            Sort::Automation => {
                let runs = self.night.json(&["automations", "status"])["automations"][0]["runs"].take();
                assert_eq!(
                    (runs.as_array().unwrap().len(), &runs[0]["state"]),
                    (1, &json!("done_accepted")),
                    "{runs:#}"
                );
                assert!(
                    steps
                        .iter()
                        .all(|step| std::path::Path::new(&text(&runs[0]["workspace"])).join(step).exists())
                );
            }
            _ => assert_eq!(self.night.sent(), steps, "{:?}: {}", self.sort, self.night.json(&["activity"])),
        }
        (tally.finished, tally.effects) = (tally.finished + 1, tally.effects + self.night.sent().len());
    }
}

fn kill(times: u32, mut seed: u64) -> Tally {
    let mut fraction = move || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 11) as f64 / (1u64 << 53) as f64
    };
    let mut tally = Tally::default();
    // How long each sort takes undisturbed, so that kills land all through it on any machine.
    let mut spans = [None; 3];
    while tally.kills.iter().sum::<u32>() < times {
        let index = (0..3).min_by_key(|index| tally.kills[*index]).unwrap();
        let trial = Trial::new([Sort::Run, Sort::Mission, Sort::Automation][index]);
        for attempt in 0.. {
            let (mut process, started) = (trial.launch(), Instant::now());
            let doom = spans[index]
                .filter(|_| attempt < 8)
                .map_or(Duration::MAX, |span: Duration| span.mul_f64(fraction()));
            while started.elapsed() < doom && process.0.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_micros(500));
            }
            let _ = process.0.kill();
            let was_killed = process.0.wait().unwrap().code().is_none();
            if !was_killed && attempt == 0 {
                spans[index] = Some(started.elapsed().mul_f64(0.9));
            }
            trial.inspect(&mut tally);
            if !was_killed {
                break;
            }
            tally.kills[index] += 1;
        }
        trial.conclude(&mut tally);
    }
    println!("{tally:?}");
    tally
}

#[test]
fn kills_at_any_moment_lose_no_step_double_no_effect_and_hide_no_doubt() {
    assert!(kill(24, 1).effects > 0);
}

/// `COLLIE_KILLS=1000` is the full trial.
#[test]
#[ignore = "needs a minute"]
fn many_kills_land_inside_calls_and_break_no_promise() {
    let tally = kill(std::env::var("COLLIE_KILLS").map_or(150, |times| times.parse().unwrap()), 2);
    assert!(tally.fired_in_doubt + tally.unfired_in_doubt > 0, "no kill landed inside a call");
}
