//! Levels and security scores, as scanners really write them.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::kinds::findings::facts::{Band, Level};

/// For `deserialize_with`. A word that is not known could mean anything, so it counts as the worst.
pub fn level<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Level>, D::Error> {
    let Some(value) = Option::<Value>::deserialize(deserializer)? else { return Ok(None) };
    Ok(Some(match value.as_str().map(|word| word.trim().to_ascii_lowercase()).as_deref() {
        Some("none") => Level::None,
        Some("note" | "notice" | "info" | "information" | "informational" | "recommendation" | "low") => Level::Note,
        Some("warning" | "warn" | "medium" | "moderate" | "") => Level::Warning,
        _ => Level::Error,
    }))
}

/// For `deserialize_with`. A `security-severity` is a number from 0 to 10, perhaps in quotes, a
/// band's name, or junk such as `undefined`.
pub fn band<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Band, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let text = value.as_str().unwrap_or_default().trim().to_ascii_lowercase();
    let number = value.as_f64().or_else(|| text.replace(',', ".").parse().ok());
    Ok(match (number, text.as_str()) {
        (Some(9.0..), _) | (_, "critical") => Band::Critical,
        (Some(7.0..), _) | (_, "high") => Band::High,
        (Some(4.0..), _) | (_, "medium") => Band::Medium,
        (Some(0.0), _) => Band::NotSecurity,
        (Some(0.0..), _) | (_, "low") => Band::Low,
        _ => Band::Unscored,
    })
}

/// Trivy gives a vulnerability one score, which may be another package's. Each message has its own severity.
pub(super) fn stated_severity(message: &str) -> Option<Band> {
    let word = message.lines().find_map(|line| line.strip_prefix("Severity: "))?;
    band(&Value::from(word)).ok()
}

/// The least level that a score calls for.
pub(super) fn level_for(band: Band) -> Level {
    match band {
        Band::Critical | Band::High => Level::Error,
        Band::Medium => Level::Warning,
        Band::Low => Level::Note,
        Band::Unscored | Band::NotSecurity => Level::None,
    }
}
