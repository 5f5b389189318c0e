//! What the kinds' criteria keys and figures have in common. A doc comment on a key is its description
//! in the JSON Schema.

use crate::words::fold;

/// Declares sections that share one set of derives. Each may be left out, key by key.
macro_rules! sections {
    ($($section:item)*) => {$(
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        $section
    )*};
}

/// As `sections!`, for entries whose keys are required unless they say otherwise.
macro_rules! entries {
    ($($entry:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        $entry
    )*};
}

/// Declares the headline figures of a kind. What was not measured is `None`, never 0.
macro_rules! figures {
    ($($figures:item)*) => {$(
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $figures
    )*};
}

/// A kind's headline figures, or the lack of them.
pub trait HeadlineFigures {
    /// Whether JSON is to have no key for them. A new kind's must be left out when they are absent.
    fn is_left_out(&self) -> bool;
    /// Puts the figures into one line of a report, or gives `None` if nothing was measured.
    fn in_words(&self) -> Option<String>;
}

pub(crate) use {entries, figures, sections};

/// The stated words, or else the default ones, each passed through `words::fold` for comparing.
pub fn folded_or(stated: &Option<Vec<String>>, default: &[&str]) -> Vec<String> {
    match stated {
        Some(words) => words.iter().map(|word| fold(word)).collect(),
        None => default.iter().map(|word| fold(word)).collect(),
    }
}

/// Parses a whole number. It may end in `.0`, because some programs write every number with a point.
pub fn whole_number(text: &str) -> Option<u64> {
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}
