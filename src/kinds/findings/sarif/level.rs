//! Levels and security scores, as scanners really write them.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Worst last.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    #[default]
    None,
    Note,
    Warning,
    Error,
}

impl<'de> Deserialize<'de> for Level {
    /// A word that is not known could mean anything, so it counts as the worst.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        Ok(match value.as_str().map(|word| word.trim().to_ascii_lowercase()).as_deref() {
            Some("none") => Self::None,
            Some("note" | "notice" | "info" | "information" | "informational" | "recommendation" | "low") => Self::Note,
            Some("warning" | "warn" | "medium" | "moderate" | "") => Self::Warning,
            _ => Self::Error,
        })
    }
}

/// A `security-severity` from 0 to 10, as the least level that it calls for. The bands are CVSS's.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Score(pub Level);

impl<'de> Deserialize<'de> for Score {
    /// It may be a number, a number in quotes, a band's name, or junk such as `undefined`.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let text = value.as_str().unwrap_or_default().trim().to_ascii_lowercase();
        let number = value.as_f64().or_else(|| text.replace(',', ".").parse().ok()).unwrap_or(0.0);
        Ok(Self(if number >= 7.0 || text == "critical" || text == "high" {
            Level::Error
        } else if number >= 4.0 || text == "medium" {
            Level::Warning
        } else if number > 0.0 || text == "low" {
            Level::Note
        } else {
            Level::None
        }))
    }
}
