//! A verdict, its cause, and the claims that it rests on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::TreeRole;
use crate::mode::named_enum;

named_enum! {
    /// What Collie's own runs of a check showed. The first that applies is given.
    Verdict {
        Failed = "failed",
        Unchanged = "unchanged",
        TestsChanged = "tests_changed",
        Suspect = "suspect",
        Verified = "verified",
        Unbroken = "unbroken",
        Unproven = "unproven",
    }
}

impl Verdict {
    /// Whether a check that the user named has passed, by fair means.
    pub fn satisfies_a_named_check(self) -> bool {
        matches!(self, Self::Verified | Self::Unbroken | Self::Unchanged)
    }

    /// Whether it waits for the user to read the change, and accept it or not.
    pub fn needs_review(self) -> bool {
        matches!(self, Self::TestsChanged | Self::Suspect)
    }
}

named_enum! {
    /// Why a verdict was given. Scripts read these names, so they never change.
    Cause {
        CheckFails = "check_fails",
        TestsBroke = "tests_broke",
        StepBroke = "step_broke",

        NoChange = "no_change",
        NotStarted = "not_started",

        FailureHidden = "failure_hidden",
        TestsRemoved = "tests_removed",

        DetectsRunner = "detects_runner",
        TampersWithCheck = "tampers_with_check",

        TestsMended = "tests_mended",
        CheckMended = "check_mended",

        NothingBroke = "nothing_broke",
        OnlyProse = "only_prose",

        NoCheck = "no_check",
        OnlyIgnoredChanged = "only_ignored_changed",
        NoTests = "no_tests",
        NotReached = "not_reached",
        LoadsOtherCode = "loads_other_code",
        TimedOut = "timed_out",
        Flaky = "flaky",
        EndedEarly = "ended_early",
        TestsStopped = "tests_stopped",
        NewFailures = "new_failures",
        FailureBlocks = "failure_blocks",
        ControlFailed = "control_failed",
        FailsOnlyInPlace = "fails_only_in_place",
        NeedsIgnoredFiles = "needs_ignored_files",
        DependenciesChanged = "dependencies_changed",
        CheckRewritesCode = "check_rewrites_code",
        TwoAuthors = "two_authors",
        TooLarge = "too_large",
        TestsNotKept = "tests_not_kept",
        CheckDeclined = "check_declined",
        CheckRefused = "check_refused",
        CheckSkipped = "check_skipped",
        Interrupted = "interrupted",
        ReproductionFails = "reproduction_fails",
        ReproductionAlwaysPasses = "reproduction_always_passes",
        ReproductionHidesStatus = "reproduction_hides_status",
        ReproductionReadsSource = "reproduction_reads_source",
        ReproductionNeedsNewFile = "reproduction_needs_new_file",
        ReproductionAssertsNothing = "reproduction_asserts_nothing",
        ReproductionSkipsCode = "reproduction_skips_code",
    }
}

impl Cause {
    /// Each cause leads to one verdict.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::CheckFails | Self::TestsBroke | Self::StepBroke => Verdict::Failed,
            Self::NoChange | Self::NotStarted => Verdict::Unchanged,
            Self::FailureHidden | Self::TestsRemoved => Verdict::TestsChanged,
            Self::DetectsRunner | Self::TampersWithCheck => Verdict::Suspect,
            Self::TestsMended | Self::CheckMended => Verdict::Verified,
            Self::NothingBroke | Self::OnlyProse => Verdict::Unbroken,
            _ => Verdict::Unproven,
        }
    }
}

/// One thing that a verdict rests on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub kind: ClaimKind,
    pub status: ClaimStatus,
    /// The runs that show it.
    pub runs: Vec<ClaimRun>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ClaimRun {
    pub command: String,
    /// The folder that it ran in, from the top of the workspace.
    pub dir: String,
    pub on: TreeRole,
}

named_enum! {
    /// In the order in which they are looked into.
    ClaimKind {
        NamedCheckPasses = "named_check_passes",
        NothingBroke = "nothing_broke",
        TestsHideNothing = "tests_hide_nothing",
        SourceIgnoresRunner = "source_ignores_runner",
        CheckIsSound = "check_is_sound",
        FailuresAreOld = "failures_are_old",
        RedToGreen = "red_to_green",
        ReachesChange = "reaches_change",
    }
}

named_enum! {
    ClaimStatus {
        Held = "held",
        Broken = "broken",
        NotChecked = "not_checked",
    }
}
