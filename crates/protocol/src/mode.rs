//! The choices that a user makes by name.

/// Declares an enum whose variants are known to users, and to JSON, by one lower-case word each.
macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            pub const NAMES: &[&str] = &[$($word),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(format!("`{word}` is not one of {}", Self::NAMES.join(", "))),
                }
            }
        }
    };
}
pub(crate) use named_enum;

named_enum! {
    /// How much a run may do without asking.
    Mode {
        Plan = "plan",
        Project = "project",
        Interactive = "interactive",
        Auto = "auto",
    }
}

named_enum! {
    /// How hard a model should think. Each provider maps it to the nearest level it has.
    Effort {
        Off = "off",
        Low = "low",
        Medium = "medium",
        High = "high",
        Max = "max",
    }
}
