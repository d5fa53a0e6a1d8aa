//! Tokens and what they cost.

use std::fmt;
use std::ops::{Add, AddAssign};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Tokens used. The four counts never overlap: `input` leaves out whatever the cache served or stored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
    /// The provider gave no figures for some of this, so they were worked out from the text's length.
    pub estimated: bool,
}

impl Usage {
    pub fn prompt(&self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    pub fn total(&self) -> u64 {
        self.prompt().saturating_add(self.output)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.cache_read = self.cache_read.saturating_add(more.cache_read);
        self.cache_write = self.cache_write.saturating_add(more.cache_write);
        self.output = self.output.saturating_add(more.output);
        self.estimated = self.estimated || more.estimated;
    }
}

/// US dollars, held as whole millionths. JSON shows it as a number of dollars.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(from = "f64", into = "f64")]
pub struct Money {
    pub micros: u64,
}

impl From<f64> for Money {
    fn from(dollars: f64) -> Self {
        Self { micros: (dollars * 1e6).round() as u64 }
    }
}

impl From<Money> for f64 {
    fn from(money: Money) -> Self {
        money.micros as f64 / 1e6
    }
}

impl Add for Money {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self { micros: self.micros.saturating_add(more.micros) }
    }
}

impl fmt::Display for Money {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = match self.micros {
            1..100 => 6,
            100..1_000_000 => 4,
            _ => 2,
        };
        formatter.pad(&format!("${:.places$}", f64::from(*self)))
    }
}

/// What a million tokens of each kind cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Price {
    pub input: Money,
    pub cache_read: Money,
    pub cache_write: Money,
    pub output: Money,
}

impl Price {
    /// Rounds up, so that a budget is never passed by way of many tiny requests.
    pub fn cost(&self, usage: &Usage) -> Money {
        let parts = [
            (usage.input, self.input),
            (usage.cache_read, self.cache_read),
            (usage.cache_write, self.cache_write),
            (usage.output, self.output),
        ];
        let sum = parts.iter().fold(0u128, |sum, (tokens, rate)| {
            sum.saturating_add(u128::from(*tokens) * u128::from(rate.micros))
        });
        Money { micros: u64::try_from(sum.div_ceil(1_000_000)).unwrap_or(u64::MAX) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_token_is_charged_once_at_its_own_rate() {
        let price = Price {
            input: 3.0.into(),
            cache_read: 0.3.into(),
            cache_write: 3.75.into(),
            output: 15.0.into(),
        };
        let usage =
            Usage { input: 1000, cache_read: 10_000, cache_write: 2000, output: 100, estimated: false };
        assert_eq!(price.cost(&usage).to_string(), "$0.0150");
    }

    #[test]
    fn a_priced_request_never_rounds_down_to_nothing() {
        let price = Price { input: 0.01.into(), ..Price::default() };
        assert_eq!(price.cost(&Usage { input: 1, ..Usage::default() }).to_string(), "$0.000001");
    }
}
