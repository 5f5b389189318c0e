//! What a gate is, said once. The lists of gates, the schema and the manual's tables come from here.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::EvidenceRole;
use crate::evidence::facts::{EvidenceFile, Files};

/// One gate, or a family of them such as `risk:pricing` and `risk:login`.
#[derive(Debug, PartialEq)]
pub struct Declaration {
    pub id: &'static str,
    /// What people call it. Reports show the id beside it.
    pub title: &'static str,
    pub runs: Runs,
    /// What it does to the verdict when it is not met, unless `effects` in the criteria says otherwise.
    pub effect: Effect,
    /// The evidence that it needs, or `None` for a gate that spans the kinds.
    pub reads: Option<EvidenceNeeded>,
    /// Raise it whenever the same inputs could give this gate another status than before.
    pub version: u32,
    /// What it measures or requires, in one sentence.
    pub rule: &'static str,
}

/// When a gate runs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Runs {
    /// When the criteria have this dotted key.
    IfStated(&'static str),
    /// When a report of the format that it reads is there.
    WithReport,
    Always,
}

/// The evidence that a gate or a trigger is about: a kind, or one format of it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct EvidenceNeeded {
    pub kind: EvidenceRole,
    pub format: Option<&'static str>,
}

impl EvidenceNeeded {
    /// Every format of the kind.
    pub const fn any(kind: EvidenceRole) -> Self {
        Self { kind, format: None }
    }

    /// The name that this evidence has in `evidence.kinds` and `evidence.triggers`.
    pub fn name(self) -> &'static str {
        self.format.unwrap_or(self.kind.0.name)
    }

    /// The files that were read as this kind, and in this format if it names one.
    pub fn among(self, files: &Files) -> impl Iterator<Item = &EvidenceFile> {
        files.read_as(self.kind).filter(move |file| self.format.is_none_or(|format| file.kind == format))
    }
}

impl Declaration {
    /// The gate's id. For a family, it names no member.
    pub fn gate_id(&self) -> GateId {
        GateId(self.id.to_owned())
    }

    /// The id of one member of its family.
    pub(super) fn member_id(&self, member: &str) -> GateId {
        GateId(format!("{}:{member}", self.id))
    }
}

/// Only a declaration makes one. A record may hold one that this version has no declaration for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct GateId(String);

impl GateId {
    /// Makes the id of one member of a family, such as `risk:pricing`.
    pub fn in_family(family: &str, member: impl Display) -> Self {
        Self(format!("{family}:{member}"))
    }

    /// The whole id, such as `risk:pricing`.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The part before any `:`, which is its declaration's id.
    pub fn family(&self) -> &str {
        family(&self.0)
    }

    /// Whether it is that gate, or a member of that family.
    pub fn is(&self, declaration: &Declaration) -> bool {
        self.family() == declaration.id
    }
}

impl Display for GateId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The part of a gate's id before any `:`, such as `risk` for `risk:pricing`.
pub fn family(id: &str) -> &str {
    id.split(':').next().unwrap_or(id)
}

/// What a gate that is not met does to the verdict, mildest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Off,
    Note,
    Condition,
    NeedsPerson,
    Block,
}

impl Effect {
    /// The word for it under `effects` in the criteria.
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Note => "note",
            Self::Condition => "condition",
            Self::NeedsPerson => "needs-person",
            Self::Block => "block",
        }
    }
}
