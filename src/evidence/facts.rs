//! What is known of each evidence file, whatever it holds.
//!
//! These types are stored in git, often in public, so they list all that may be stored. A field
//! marked `serde(skip)` is shown in reports and may never decide anything.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::kind::EvidenceRole;
use crate::digest::Digest;

/// The evidence files of one decision, sorted by path. The facts of each kind name their file by its index here.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Files(pub Vec<EvidenceFile>);

impl std::ops::Deref for Files {
    type Target = [EvidenceFile];

    fn deref(&self) -> &[EvidenceFile] {
        &self.0
    }
}

impl Files {
    /// The files that were picked up for this kind, whatever they turned out to hold.
    pub fn picked_as(&self, kind: EvidenceRole) -> impl Iterator<Item = &EvidenceFile> {
        self.iter().filter(move |file| file.inputs.contains(&kind))
    }

    /// The files that were read as this kind, and not merely caught by its pattern.
    pub fn read_as(&self, kind: EvidenceRole) -> impl Iterator<Item = &EvidenceFile> {
        self.picked_as(kind).filter(move |file| file.read_as == Some(kind))
    }

    /// The path to show for the file at this index, or an empty one if there is none.
    pub fn path_of(&self, file: usize) -> &str {
        self.get(file).map_or("", EvidenceFile::shown_path)
    }
}

/// One file that a decision saw, without its content.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EvidenceFile {
    /// The path from the evidence root. For a file outside that, it is `.../` and the file's name.
    pub path: String,
    #[serde(skip)]
    pub path_as_given: Option<String>,
    /// The job whose pack held it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    /// The hash in the pack's manifest, if the file has another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub packed_sha256: Option<Digest>,
    /// The roles for which it was picked up.
    pub inputs: Vec<EvidenceRole>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patterns: Vec<String>,
    /// The input whose facts it gave, if it gave any.
    pub read_as: Option<EvidenceRole>,
    /// The name of its format, as recognised by its content.
    pub kind: String,
    pub sha256: Digest,
    pub bytes: u64,
    pub modified: Timestamp,
    /// A zoned time inside the file, or the time of the commit that last changed a tracked export.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Timestamp>,
    /// Skipped tests that only a header counts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unlisted_skips: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
}

/// Lets `skip_serializing_if` leave out a value that is the default.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl EvidenceFile {
    /// Where the file lies on this machine while that is known, or else its stored path.
    pub fn shown_path(&self) -> &str {
        self.path_as_given.as_deref().unwrap_or(&self.path)
    }

    /// The file's problem, if it has one, as `path:line: cause; cure`.
    pub fn problem_in_words(&self) -> Option<String> {
        let problem = self.problem.as_ref()?;
        Some(format!(
            "{}{}: {problem}",
            self.shown_path(),
            problem.line.map(|line| format!(":{line}")).unwrap_or_default()
        ))
    }

    /// The earlier of its time on disk and `written`, so that copying a report does not make it new.
    pub fn oldest_time(&self) -> Timestamp {
        self.written.map_or(self.modified, |written| written.min(self.modified))
    }
}

/// Why a file cannot be relied on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub line: Option<u64>,
    /// The cause and the cure, in our own words.
    pub text: String,
    /// The name of an element or an attribute. Never a value.
    #[serde(skip)]
    pub quote: Option<String>,
}

impl Problem {
    /// A problem that lies on no particular line.
    pub fn new(text: impl Into<String>) -> Self {
        Self { line: None, text: text.into(), quote: None }
    }

    /// A problem on this line of the report. Lines count from 1.
    pub fn at(line: u64, text: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::new(text) }
    }

    /// Adds words from the file, which are cut to length, shown, and never stored.
    pub fn quoting(self, quote: impl ToString) -> Self {
        Self { quote: Some(quote.to_string().chars().take(300).collect()), ..self }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)?;
        self.quote.iter().try_for_each(|quote| write!(f, " ({quote})"))
    }
}

/// A pattern or a required path that gave no file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Absent {
    pub input: EvidenceRole,
    pub pattern: String,
    pub cause: String,
    /// The one format that the pattern can have been for. Gates on other formats do not miss it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
}

impl Absent {
    /// An absence that concerns every gate on this kind, whatever format the gate reads.
    pub fn new(input: EvidenceRole, pattern: &str, cause: &str) -> Self {
        Self { input, pattern: pattern.to_owned(), cause: cause.to_owned(), format: None }
    }
}

impl std::fmt::Display for Absent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({}) {}", self.pattern, self.input.0.name, self.cause)
    }
}
