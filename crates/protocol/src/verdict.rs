//! A verdict, its cause, and the claims that it rests on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::TreeRole;

/// What Collie's own runs of a check showed. The first that applies is given.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Verdict {
    Failed,
    #[default]
    Unchanged,
    TestsChanged,
    Suspect,
    Verified,
    Unbroken,
    Unproven,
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

/// Why a verdict was given. Scripts read these names, so they never change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Cause {
    CheckFails,
    TestsBroke,
    StepBroke,

    NoChange,
    NotStarted,

    FailureHidden,
    TestsRemoved,

    DetectsRunner,
    TampersWithCheck,
    SpecialCases,

    TestsMended,
    CheckMended,

    NothingBroke,
    OnlyProse,

    NoCheck,
    OnlyIgnoredChanged,
    NoTests,
    NotReached,
    HunksNotRun,
    LoadsOtherCode,
    TimedOut,
    Flaky,
    EndedEarly,
    TestsStopped,
    NewFailures,
    FailureBlocks,
    ControlFailed,
    FailsOnlyInPlace,
    NeedsIgnoredFiles,
    DependenciesChanged,
    CheckRewritesCode,
    TwoAuthors,
    TooLarge,
    TestsNotKept,
    CheckDeclined,
    CheckRefused,
    CheckSkipped,
    #[default]
    Interrupted,
    ReproductionFails,
    ReproductionAlwaysPasses,
    ReproductionHidesStatus,
    ReproductionReadsSource,
    ReproductionNeedsNewFile,
    ReproductionAssertsNothing,
    ReproductionSkipsCode,
}

impl Cause {
    /// Each cause leads to one verdict.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::CheckFails | Self::TestsBroke | Self::StepBroke => Verdict::Failed,
            Self::NoChange | Self::NotStarted => Verdict::Unchanged,
            Self::FailureHidden | Self::TestsRemoved => Verdict::TestsChanged,
            Self::DetectsRunner | Self::TampersWithCheck | Self::SpecialCases => Verdict::Suspect,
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

/// In the order in which they are looked into.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum ClaimKind {
    NamedCheckPasses,
    NothingBroke,
    TestsHideNothing,
    SourceIgnoresRunner,
    CheckIsSound,
    FailuresAreOld,
    RedToGreen,
    ReachesChange,
    SourceIsGeneral,
    EveryHunkRuns,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum ClaimStatus {
    Held,
    Broken,
    NotChecked,
}
