//! Has each contender's source face the new tests of the others.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use collie_gate::rivals::{Fared, NewTests};
use collie_gate::{GateError, Judgement};
use futures_util::{StreamExt, stream};

use super::{NewTest, Shared, Trial};
use crate::run::baseline::LoadedBaseline;

/// What a judged attempt left, with the gate that judged it.
pub(super) struct Work {
    pub baseline: Arc<LoadedBaseline>,
    pub judgement: Judgement,
}

/// By each author, how its tests fared on one source.
type Results = BTreeMap<usize, BTreeMap<String, Fared>>;

impl Shared {
    pub(super) async fn try_new_tests(&self, contenders: &[(usize, &Work)]) -> Vec<NewTest> {
        if contenders.len() < 2 {
            return Vec::new();
        }
        let at_once = self.pack.parallel.max(1);
        let written = stream::iter(contenders).map(async |&(author, work)| {
            let mut gate = work.baseline.gate.lock().await;
            Some((author, self.trial(author, author, gate.new_tests(&work.judgement)).await??))
        });
        let written: Vec<_> = written.buffered(at_once).collect().await;
        let written: Vec<(usize, NewTests)> = written.into_iter().flatten().collect();
        let faced =
            stream::iter(contenders).map(async |&(at, work)| (at, self.face(at, work, &written).await));
        let faced: Vec<(usize, Results)> = faced.buffered(at_once).collect().await;

        let secrets = self.context.secrets();
        let mut all: Vec<NewTest> =
            written.iter().flat_map(|(author, tests)| tabulate(*author, tests, &faced)).collect();
        all.iter_mut().for_each(|test| secrets.redact(&mut test.name));
        all
    }

    async fn face(&self, at: usize, work: &Work, written: &[(usize, NewTests)]) -> Results {
        let (mut gate, mut results) = (work.baseline.gate.lock().await, Results::new());
        for (author, tests) in written.iter().filter(|(author, _)| *author != at) {
            let fared = self.trial(at, *author, gate.face(&work.judgement, tests)).await;
            results.extend(fared.map(|fared| (*author, fared)));
        }
        results
    }

    /// A run that cannot be made shows nothing, and must not cost the user the attempts.
    async fn trial<T>(
        &self,
        at: usize,
        author: usize,
        run: impl Future<Output = Result<T, GateError>>,
    ) -> Option<T> {
        if self.pack.cancel.is_cancelled() {
            return None;
        }
        (self.pack.on_trial)(at, Trial::Began { author });
        let result = run.await;
        let error = result.as_ref().err().filter(|error| !matches!(error, GateError::Cancelled));
        let error = error.map(|error| self.context.secrets().redacted(&error.to_string()).into_owned());
        (self.pack.on_trial)(at, Trial::Ended { author, error });
        result.ok()
    }
}

/// One row for each of an author's new tests, and for each old one whose edit made a rival fail it.
fn tabulate(author: usize, tests: &NewTests, faced: &[(usize, Results)]) -> Vec<NewTest> {
    let results = || faced.iter().filter_map(|(at, results)| Some((*at, results.get(&author)?)));
    let failed = results().flat_map(|(_, fared)| fared).filter(|(_, fared)| **fared == Fared::Failed);
    let names: BTreeSet<String> = failed.map(|(name, _)| name.clone()).chain(tests.names()).collect();
    let row = |name: String| {
        let those = |wanted| {
            results()
                .filter(|(_, fared)| fared.get(&name) == Some(&wanted))
                .map(|(at, _)| at)
                .collect::<Vec<_>>()
        };
        let (mut passed_by, failed_by) = (those(Fared::Passed), those(Fared::Failed));
        passed_by.push(author);
        passed_by.sort_unstable();
        NewTest { name, author, passed_by, failed_by, counts_against: Vec::new() }
    };
    names.into_iter().map(row).collect()
}
