//! Percentages that compare exactly.

use std::cmp::Ordering;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

const DECIMALS: u32 = 9;
const UNIT: u128 = 10u128.pow(DECIMALS);

/// A limit from 0 to 100, held in billionths so that no comparison rounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "serde_json::Value")]
pub struct Percent(u64);

impl Percent {
    /// 0%.
    pub const NONE: Self = Self(0);
    /// 100%.
    pub const ALL: Self = Self(100 * UNIT as u64);
    /// 50%.
    pub const HALF: Self = Self(50 * UNIT as u64);
}

impl TryFrom<f64> for Percent {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        let billionths = (value * UNIT as f64).round();
        if (0.0..=100.0).contains(&value) && billionths / UNIT as f64 == value {
            Ok(Self(billionths as u64))
        } else {
            Err("a percentage is a number from 0 to 100 with at most 9 decimals")
        }
    }
}

impl From<Percent> for serde_json::Value {
    fn from(percent: Percent) -> Self {
        match percent.0 % UNIT as u64 {
            0 => (percent.0 / UNIT as u64).into(),
            _ => (percent.0 as f64 / UNIT as f64).into(),
        }
    }
}

impl schemars::JsonSchema for Percent {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Percent".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "number", "minimum": 0, "maximum": 100 })
    }
}

impl Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&decimal(self.0.into(), DECIMALS))
    }
}

/// Writes `scaled`, divided by ten to the power of `decimals`, with no final zeros.
fn decimal(scaled: u128, decimals: u32) -> String {
    let unit = 10u128.pow(decimals);
    let text = format!("{}.{:0width$}", scaled / unit, scaled % unit, width = decimals as usize);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// An exact fraction, shown as a percentage.
#[derive(Debug, Clone, Copy)]
pub struct Share {
    part: u128,
    whole: u128,
}

impl Share {
    /// `None` when there is nothing to take a share of.
    pub fn of(part: u64, whole: u64) -> Option<Self> {
        (whole > 0).then_some(Self { part: part.into(), whole: whole.into() })
    }

    /// Exact: `Greater` if the share lies above the limit by any amount.
    pub fn compare(self, limit: Percent) -> Ordering {
        self.part.saturating_mul(100 * UNIT).cmp(&self.whole.saturating_mul(limit.0.into()))
    }

    /// How far this lies above `other`; zero if it does not.
    pub fn above(self, other: Self) -> Self {
        Self {
            part: self.part.saturating_mul(other.whole).saturating_sub(other.part.saturating_mul(self.whole)),
            whole: self.whole.saturating_mul(other.whole),
        }
    }

    /// Gives 50.0 for a half. It rounds, so use `compare` to hold a share against a limit.
    pub fn as_percent(self) -> f64 {
        self.part as f64 * 100.0 / self.whole as f64
    }

    /// Writes the share with two decimals, or with as many more as it takes to stay on the true side of `limit`.
    pub fn beside(self, limit: Percent) -> String {
        let truth = self.compare(limit);
        let rounded = |decimals: u32| {
            let scaled = self.part.saturating_mul(200 * 10u128.pow(decimals)) / self.whole;
            scaled.div_ceil(2)
        };
        let is_faithful = |&decimals: &u32| {
            let shown = Self { part: rounded(decimals), whole: 100 * 10u128.pow(decimals) };
            shown.compare(limit) == truth
        };
        let decimals = (2..18).find(is_faithful).unwrap_or(18);
        decimal(rounded(decimals), decimals)
    }
}

impl Display for Share {
    /// Never rounds up to 100.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.beside(Percent(100 * UNIT as u64)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(part: u64, whole: u64, limit: f64) -> (Ordering, String) {
        let (share, limit) = (Share::of(part, whole).unwrap(), Percent::try_from(limit).unwrap());
        (share.compare(limit), share.beside(limit))
    }

    #[test]
    fn equal_is_equal_and_a_miss_never_looks_like_the_limit() {
        assert_eq!(judged(80, 100, 80.0), (Ordering::Equal, "80".into()));
        assert_eq!(judged(57, 100, 57.0), (Ordering::Equal, "57".into()));
        assert_eq!(judged(999, 1000, 99.9), (Ordering::Equal, "99.9".into()));
        assert_eq!(judged(94_999, 100_000, 95.0), (Ordering::Less, "94.999".into()));
        assert_eq!(judged(500_001, 10_000_000, 5.0), (Ordering::Greater, "5.00001".into()));
        assert_eq!(judged(2, 3, 50.0), (Ordering::Greater, "66.67".into()));
        assert_eq!(judged(0, 3, 50.0), (Ordering::Less, "0".into()));
    }

    #[test]
    fn limits_outside_the_range_are_refused() {
        for bad in [-0.1, 100.1, f64::NAN, 1e-12] {
            assert!(Percent::try_from(bad).is_err(), "{bad}");
        }
    }
}
