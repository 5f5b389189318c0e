//! The roles that a file can play in a decision. Each kind declares its own, in its `about.rs`.

use std::cmp::Ordering;

use serde::{Serialize, Serializer};

/// The role that a file plays in a decision.
#[derive(Clone, Copy)]
pub struct EvidenceRole(pub &'static RoleDeclaration);

/// All that is said of a role before any file is read.
pub struct RoleDeclaration {
    /// The role's name, as it is stored, and as the criteria and the flags spell it.
    pub name: &'static str,
    /// The name of the role whose files it takes: its own, unless it is another use of the same reports.
    pub holds: &'static str,
    pub patterns: Patterns,
    /// The help of its flag, if it has one.
    pub flag: Option<&'static str>,
    /// The endings of the files that are taken when a whole folder is named. An empty list takes all.
    pub endings: &'static [&'static str],
    /// It is made from the code, so it must be newer than that.
    pub can_be_stale: bool,
    /// `evidence.maxAgeHours` applies. What people write holds until someone edits it.
    pub ages: bool,
    /// Its patterns must match, even if no stated gate reads it.
    pub is_always_needed: bool,
}

/// Where the criteria say which files have a role.
#[derive(Clone, Copy)]
pub enum Patterns {
    /// They stand under `inputs`, with this description.
    Inputs(&'static str),
    /// They stand in the entries of the kind's own section, each of which reads only its own files.
    Own,
    /// The criteria have no patterns for this role.
    Nowhere,
}

impl std::ops::Deref for EvidenceRole {
    type Target = RoleDeclaration;

    fn deref(&self) -> &RoleDeclaration {
        self.0
    }
}

impl EvidenceRole {
    /// The role of a file that `evidence.required` lists. Such a file is only hashed.
    pub const REQUIRED: Self = Self(&RoleDeclaration {
        name: "required",
        holds: "required",
        patterns: Patterns::Nowhere,
        flag: None,
        endings: &[],
        can_be_stale: false,
        ages: true,
        is_always_needed: false,
    });

    /// Whether the criteria find it by patterns.
    pub fn is_report(self) -> bool {
        !matches!(self.patterns, Patterns::Nowhere)
    }

    /// Whether its patterns stand in a section of its own, and not under `inputs`.
    pub fn has_own_patterns(self) -> bool {
        matches!(self.patterns, Patterns::Own)
    }

    /// The key of the criteria that holds its patterns.
    pub fn key(self) -> String {
        if self.has_own_patterns() { self.name.into() } else { format!("inputs.{}", self.name) }
    }
}

/// Reports come first, so that a file with two roles is read as a report of this run.
impl Ord for EvidenceRole {
    fn cmp(&self, other: &Self) -> Ordering {
        (!self.is_report(), self.name).cmp(&(!other.is_report(), other.name))
    }
}

impl PartialOrd for EvidenceRole {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for EvidenceRole {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for EvidenceRole {}

impl std::fmt::Debug for EvidenceRole {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

/// Reading a name back takes the list of kinds, so that is in `kinds/roles.rs`.
impl Serialize for EvidenceRole {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}
