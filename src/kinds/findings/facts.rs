//! What is kept of each finding. It is stored; see `evidence::facts`.

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::evidence::facts::is_default;
use crate::kinds::shared::stored::stored;

stored! {
    /// What the scans of one check say.
    pub struct Facts {
        pub counts: Vec<RuleCount> as "findings",
        pub scanned: Scanned as "scanned",
    }
}

/// How often one rule fired in one file. SARIF's rules are its levels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RuleCount {
    pub file: usize,
    pub rule: String,
    pub count: u64,
    /// What lies behind the count, or the first of it.
    #[serde(skip)]
    pub details: Vec<String>,
}

impl RuleCount {
    /// Sets its file's index, which a reader does not know.
    pub fn in_file(self, file: usize) -> Self {
        Self { file, ..self }
    }
}

/// SARIF's levels, worst last.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    #[default]
    None,
    Note,
    Warning,
    Error,
}

impl Level {
    /// As SARIF spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// CVSS's bands of a security score, worst last.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Band {
    #[default]
    NotSecurity,
    /// A vulnerability or a leak that has no score, and so could be in any band.
    Unscored,
    Low,
    Medium,
    High,
    Critical,
}

impl Band {
    /// In lower case, as in the gate `findings:high`.
    pub fn name(self) -> &'static str {
        match self {
            Self::NotSecurity => "none",
            Self::Unscored => "unscored",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

/// The SARIF results of one check, where the criteria need more than counts by level.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Scanned {
    pub groups: Vec<Group>,
    /// The statements that could set a finding aside.
    pub statements: Vec<VexStatement>,
    /// The groups list their identities, so a later check can tell what is new.
    pub has_identities: bool,
}

/// Results that every gate treats alike.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Group {
    #[serde(flatten)]
    pub grade: Grade,
    pub count: u64,
    /// The identity of each result, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub identities: Vec<Identity>,
    /// Where each result is, in the order of `identities`.
    #[serde(skip)]
    pub spots: Vec<Spot>,
}

/// All that decides which gates count a result.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grade {
    pub level: Level,
    pub band: Band,
    pub file: usize,
    /// The selectors of the entries of `findings.accepted` that match.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted_by: Vec<String>,
    /// The VEX statement that sets it aside.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<Digest>,
    /// The commit's own criteria or a VEX statement named it. A later check in which nothing does counts it as new.
    #[serde(default, skip_serializing_if = "is_default")]
    pub was_excused: bool,
}

/// The start of a SHA-256. It is short enough for JSON to hold as a number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShortHash(u64);

impl ShortHash {
    /// Hashes the parts in order, so that `["ab"]` and `["a", "b"]` differ.
    pub fn of(parts: &[&str]) -> Self {
        let digest = Digest::of(parts.join("\0")).short();
        Self(u64::from_str_radix(&digest, 16).unwrap_or_default())
    }
}

impl std::fmt::Display for ShortHash {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// What tells one result from another, and nothing that can be read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    pub path: ShortHash,
    pub rule: ShortHash,
    /// The hash of its message, less any numbers and the file's own name.
    pub message: ShortHash,
    /// The scanner's version, and the names of the fingerprints that it gave.
    pub scheme: ShortHash,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<ShortHash>,
    /// `None` if it has no line, and in format 2. Then the fields above have to do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<FindingSubject>,
    /// Every name of its rule.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<ShortHash>,
}

/// What a result is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FindingSubject {
    /// The package that has the vulnerability, in whatever file it was found.
    Package(ShortHash),
    /// The text of its own line.
    Line(ShortHash),
}

/// Where a result is. It is shown, and never stored.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub path: String,
    pub line: Option<u64>,
    pub rule: String,
}

/// A VEX statement of `not_affected` or `fixed`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct VexStatement {
    pub vulnerability: String,
    pub status: String,
    /// The hash of all that decides which findings it sets aside.
    pub digest: Digest,
}
