//! What changed, and what that calls for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::patterns::PathPatterns;
use crate::repo::{Change, LineRange};

/// A change can touch thousands of paths, and the plan is stored in the record.
const KEPT_REASONS: usize = 50;

/// What changed after the since commit, as far as that is known.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Changes {
    /// Outside git, with no `--changed`.
    #[default]
    Unknown,
    /// Every file of the commit. They set off triggers and risks, but there is no diff to cover.
    FirstRelease(Vec<Change>),
    /// From `--changed`, which gives no lines.
    Listed(Vec<Change>),
    /// From git, with the lines that were added or edited.
    Measured(Vec<Change>),
}

impl Changes {
    /// The lines that were added or edited, by path.
    pub fn added_lines(&self) -> foldhash::HashMap<&str, &[LineRange]> {
        self.files().iter().map(|change| (change.path.as_str(), change.added.as_slice())).collect()
    }

    /// The changed files. There are none for a first release, or when the changes are not known.
    pub fn files(&self) -> &[Change] {
        match self {
            Self::Listed(files) | Self::Measured(files) => files,
            Self::Unknown | Self::FirstRelease(_) => &[],
        }
    }

    /// The files that count as changed for triggers and risks.
    pub fn triggering(&self) -> &[Change] {
        match self {
            Self::FirstRelease(files) => files,
            _ => self.files(),
        }
    }
}

/// Whether this change calls for one kind of evidence, or for the tests of one risk.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Need {
    /// The kind of evidence, or the risk's id.
    pub name: String,
    /// `None` if the changes are not known.
    pub needed: Option<bool>,
    pub always: bool,
    /// The first of the changed paths that call for it.
    pub reasons: Vec<Reason>,
    pub more_reasons: usize,
    /// Whether evidence of this kind was given, where that is known.
    pub present: Option<bool>,
}

/// A changed path, and the pattern in the criteria that it matches.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    pub path: String,
    pub pattern: String,
}

impl Need {
    /// Holds the changed paths against `patterns`. `are_known` is false if nobody can tell what changed.
    pub fn new(name: &str, always: bool, patterns: &[String], paths: &[&str], are_known: bool) -> Self {
        let patterns = PathPatterns::new(if paths.is_empty() { &[] } else { patterns });
        let mut matches = paths.iter().filter_map(|&path| Some((path, patterns.find(path)?)));
        let reason = |(path, pattern): (&str, &str)| Reason { path: path.to_owned(), pattern: pattern.to_owned() };
        let reasons: Vec<_> = matches.by_ref().take(KEPT_REASONS).map(reason).collect();
        let more_reasons = matches.count();
        Self {
            name: name.to_owned(),
            needed: (always || are_known).then_some(always || !reasons.is_empty()),
            always,
            reasons,
            more_reasons,
            present: None,
        }
    }

    /// A line for each reason, and one that counts those left out.
    pub fn why(&self) -> Vec<String> {
        let reasons =
            self.reasons.iter().map(|reason| format!("{} changed, which matches {}", reason.path, reason.pattern));
        reasons
            .chain((self.more_reasons > 0).then(|| format!("and {} more changed paths", self.more_reasons)))
            .collect()
    }

    /// Whether the evidence is known to be neither needed nor given.
    pub fn is_excused(&self) -> bool {
        self.needed == Some(false) && self.present == Some(false)
    }
}
