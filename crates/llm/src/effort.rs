//! The nearest thing to an [`Effort`] that a model has.

use collie_protocol::Effort;

const LEVELS: [&str; 7] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
/// What every API that has levels accepts.
const COMMON_LEVELS: &str = "off,low,medium,high";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Thinks {
    /// The model is not in the catalogue.
    Perhaps,
    Never,
    AtUnknownLevels,
    /// At these of [`LEVELS`], a comma apart.
    At(&'static str),
    /// For a number of tokens, as Claude did before it had levels.
    OnBudget,
}

impl Thinks {
    /// The level as OpenAI names it, so `none` for off. A tie goes to the higher one.
    pub fn level(self, effort: Effort) -> Option<&'static str> {
        let offered = match self {
            Self::Never => return None,
            Self::At(levels) => levels,
            Self::Perhaps | Self::AtUnknownLevels | Self::OnBudget => COMMON_LEVELS,
        };
        let rank = |name: &str| LEVELS.iter().position(|level| *level == name).unwrap_or_default();
        let candidates = offered.rsplit(',').filter(|level| *level != "off" || effort == Effort::Off);
        let nearest = candidates.min_by_key(|level| rank(level).abs_diff(rank(effort.into_str())))?;
        Some(if nearest == "off" { "none" } else { nearest })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_that_the_model_lacks_becomes_the_nearest_it_has() {
        assert_eq!(Thinks::At("low,medium,high,xhigh").level(Effort::Max), Some("xhigh"));
        assert_eq!(Thinks::At("minimal,low").level(Effort::Off), Some("minimal"));
        assert_eq!(Thinks::At("off,low,high").level(Effort::Medium), Some("high"));
        assert_eq!(Thinks::At("off,max").level(Effort::Low), Some("max"));
        assert_eq!(Thinks::Perhaps.level(Effort::Off), Some("none"));
        assert_eq!(Thinks::Never.level(Effort::High), None);
    }
}
