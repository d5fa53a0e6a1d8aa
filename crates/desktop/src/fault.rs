//! Why a step did not finish. The kind decides whether anything else may be tried.

/// No message quotes an app. So one can reach the model unfenced, and before the user has allowed a look.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(crate) enum Fault {
    /// This layer cannot do it, and has done nothing. The only kind that lets the next layer try.
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    Failed(String),
    /// Several things match. `choices` does quote apps, so it is no part of the message. Seeing it takes leave to
    /// read `app`, or else to list the windows.
    #[error("{words}")]
    Ambiguous { words: String, choices: String, app: Option<String> },
    /// The system forbids it.
    #[error("{0} Collie does not work around that.")]
    Boundary(String),
    #[error("timed out: the app did not answer, and may be frozen. Nothing was done.")]
    TimedOut,
    #[error("cancelled. Nothing was done.")]
    Cancelled,
    /// It was sent, so it may have happened.
    #[error("{0} It was not tried another way. Look before you repeat it.")]
    Unanswered(String),
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    pub fn failed(why: impl Into<String>) -> Self {
        Self::Failed(why.into())
    }

    pub fn unsupported(why: impl Into<String>) -> Self {
        Self::Unsupported(why.into())
    }

    pub fn gone() -> Self {
        Self::failed("that window or control is gone. Look again with desktop_apps or desktop_inspect.")
    }

    /// What this means once an action is on its way.
    pub fn after_sending(self) -> Self {
        match self {
            Self::TimedOut => Self::Unanswered("timed out after the action was sent.".into()),
            Self::Cancelled => Self::Unanswered("cancelled after the action was sent.".into()),
            other => other,
        }
    }
}

/// None where a layer or a control lacks the thing, or has just gone. Silence and boundaries still stop the step.
pub(crate) fn optional<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Fault::Unsupported(_) | Fault::Failed(_)) => Ok(None),
        Err(fault) => Err(fault),
    }
}
