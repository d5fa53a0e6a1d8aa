//! The states of a piece of work, and the one function that decides every move between them. It does no I/O.

use serde::Serialize;
use strum::{Display, EnumString, IntoStaticStr};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Queued,
    Running,
    Waiting,
    NeedsYou,
    Pausing,
    Paused,
    RecoveryRequired,
    DoneVerified,
    DoneAccepted,
    Failed,
    Cancelled,
}

impl State {
    pub fn is_final(self) -> bool {
        matches!(self, Self::DoneVerified | Self::DoneAccepted | Self::Failed | Self::Cancelled)
    }

    /// Whether a driver holds its lease.
    pub(crate) fn is_driven(self) -> bool {
        matches!(self, Self::Running | Self::Pausing)
    }
}

/// What keeps work from its next step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// The user asked for a pause, which has not taken effect yet.
    Pause,
    /// A question or an action is waiting for the user.
    Person,
    /// A time that has not come, or specialists that have not ended.
    Wait,
}

/// Something that happens to a piece of work. An obstacle in it is whatever is still in the way afterwards.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Event {
    /// New work is given a time to start at.
    Schedule(Option<Obstacle>),
    /// A driver takes the work. `is_due` says that its wait, if any, is over.
    Claim {
        is_due: bool,
    },
    /// A driver finds that the stored form cannot be read.
    Park,
    /// The driver lets go of unfinished work, or has died.
    Release(Option<Obstacle>),
    /// The driver stopped inside a call whose outcome nobody knows.
    Doubt,
    /// The gate verified the work.
    Verify,
    /// The work ended with no proof, and is of a kind that needs none.
    Finish,
    Fail,
    Pause,
    Resume(Option<Obstacle>),
    /// The user, or a specialist that has ended, cuts a wait short.
    Wake,
    /// The user answers the question, or confirms or denies the action.
    Answer(Option<Obstacle>),
    /// A day has passed with no answer.
    TimeOut,
    /// The user has found out what became of every call in doubt.
    Reconcile(Option<Obstacle>),
    Accept,
    Cancel,
}

/// The state that `event` leads to, or None if it cannot happen in `state`.
pub(crate) fn next(state: State, event: Event) -> Option<State> {
    use State::*;
    Some(match (state, event) {
        (Queued, Event::Claim { .. }) | (Waiting, Event::Claim { is_due: true }) => Running,
        (Queued | Waiting, Event::Park) => NeedsYou,
        (Running, Event::Pause) => Pausing,
        (Queued | Waiting, Event::Pause) | (Pausing, Event::Release(_)) | (NeedsYou, Event::TimeOut) => {
            Paused
        }
        (Waiting, Event::Wake) => Queued,
        (Queued, Event::Schedule(obstacle))
        | (Running, Event::Release(obstacle))
        | (Paused, Event::Resume(obstacle))
        | (NeedsYou, Event::Answer(obstacle))
        | (RecoveryRequired, Event::Reconcile(obstacle)) => match obstacle {
            None => Queued,
            Some(Obstacle::Pause) => Paused,
            Some(Obstacle::Person) => NeedsYou,
            Some(Obstacle::Wait) => Waiting,
        },
        (Running | Pausing, Event::Doubt) => RecoveryRequired,
        (Running | Pausing, Event::Verify) => DoneVerified,
        (Running | Pausing, Event::Finish) | (NeedsYou | Paused, Event::Accept) => DoneAccepted,
        (Running | Pausing, Event::Fail) => Failed,
        (state, Event::Cancel) if !state.is_final() => Cancelled,
        _ => return None,
    })
}

/// The verbs of `collie mission` that apply in `state`, the most useful first.
pub(crate) fn verbs(state: State) -> Vec<&'static str> {
    let all = [
        ("run", Event::Claim { is_due: false }),
        ("check", Event::Wake),
        ("resume", Event::Resume(None)),
        ("continue", Event::Answer(None)),
        ("reconcile", Event::Reconcile(None)),
        ("pause", Event::Pause),
        ("accept", Event::Accept),
        ("cancel", Event::Cancel),
    ];
    all.into_iter().filter(|(_, event)| next(state, *event).is_some()).map(|(verb, _)| verb).collect()
}

#[cfg(test)]
mod tests {
    use super::Event::*;
    use super::State::*;
    use super::{Event, Obstacle, State, next, verbs};

    const STATES: [State; 11] = [
        Queued,
        Running,
        Waiting,
        NeedsYou,
        Pausing,
        Paused,
        RecoveryRequired,
        DoneVerified,
        DoneAccepted,
        Failed,
        Cancelled,
    ];

    /// `moves` are all that `event` can make. It must be refused in every other state.
    #[track_caller]
    fn assert_moves(event: Event, moves: &[(State, State)]) {
        for state in STATES {
            let expected = moves.iter().find(|(from, _)| *from == state).map(|(_, to)| *to);
            assert_eq!(next(state, event), expected, "{event:?} in {state}");
        }
    }

    #[test]
    fn each_event_makes_its_moves_and_no_others() {
        assert_moves(Claim { is_due: false }, &[(Queued, Running)]);
        assert_moves(Claim { is_due: true }, &[(Queued, Running), (Waiting, Running)]);
        assert_moves(Park, &[(Queued, NeedsYou), (Waiting, NeedsYou)]);
        assert_moves(Doubt, &[(Running, RecoveryRequired), (Pausing, RecoveryRequired)]);
        assert_moves(Verify, &[(Running, DoneVerified), (Pausing, DoneVerified)]);
        assert_moves(Finish, &[(Running, DoneAccepted), (Pausing, DoneAccepted)]);
        assert_moves(Fail, &[(Running, Failed), (Pausing, Failed)]);
        assert_moves(Pause, &[(Queued, Paused), (Running, Pausing), (Waiting, Paused)]);
        assert_moves(Wake, &[(Waiting, Queued)]);
        assert_moves(TimeOut, &[(NeedsYou, Paused)]);
        assert_moves(Accept, &[(NeedsYou, DoneAccepted), (Paused, DoneAccepted)]);
        let open = [Queued, Running, Waiting, NeedsYou, Pausing, Paused, RecoveryRequired];
        assert_moves(Cancel, &open.map(|state| (state, Cancelled)));
    }

    #[test]
    fn work_that_goes_on_stops_at_what_is_in_its_way_and_a_pause_comes_first() {
        for (obstacle, state) in [
            (None, Queued),
            (Some(Obstacle::Pause), Paused),
            (Some(Obstacle::Person), NeedsYou),
            (Some(Obstacle::Wait), Waiting),
        ] {
            assert_moves(Schedule(obstacle), &[(Queued, state)]);
            assert_moves(Release(obstacle), &[(Running, state), (Pausing, Paused)]);
            assert_moves(Resume(obstacle), &[(Paused, state)]);
            assert_moves(Answer(obstacle), &[(NeedsYou, state)]);
            assert_moves(Reconcile(obstacle), &[(RecoveryRequired, state)]);
        }
    }

    #[test]
    fn each_state_offers_the_verbs_that_apply_to_it() {
        let offered = STATES.map(|state| verbs(state).join(" "));
        let open = [
            "run pause cancel",
            "pause cancel",
            "check pause cancel",
            "continue accept cancel",
            "cancel",
            "resume accept cancel",
            "reconcile cancel",
        ];
        assert_eq!(offered[..], [&open[..], &[""; 4]].concat());
    }
}
