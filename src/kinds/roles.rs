//! The roles of all the kinds together.

use serde::{Deserialize, Deserializer};

use super::kind::Kind;
use super::list::for_each_kind;
use super::shared::declaration::EvidenceNeeded;
use crate::evidence::EvidenceRole;

/// Every role that some kind reads, in the order of the kinds.
pub fn roles() -> impl Iterator<Item = EvidenceRole> {
    let mut roles = Vec::new();
    for_each_kind!(K => { roles.extend(K::ROLES); });
    roles.into_iter()
}

/// The roles whose files the criteria find by patterns.
pub fn reports() -> impl Iterator<Item = EvidenceRole> {
    roles().filter(|role| role.is_report())
}

/// The endings of files that may be a report of any kind.
pub fn endings() -> Vec<&'static str> {
    roles().flat_map(|role| role.0.endings).copied().collect()
}

/// All that `evidence.kinds` and `evidence.triggers` can name: each role, and each format that a gate reads alone.
pub fn named_evidence() -> impl Iterator<Item = EvidenceNeeded> {
    let mut formats = Vec::new();
    for_each_kind!(K => { formats.extend(K::gates().into_iter().filter_map(|gate| gate.reads)); });
    formats.retain(|reads| reads.format.is_some());
    formats.dedup();
    reports().map(EvidenceNeeded::any).chain(formats)
}

impl<'de> Deserialize<'de> for EvidenceRole {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let role = roles().chain([Self::REQUIRED]).find(|role| role.name == name);
        role.ok_or_else(|| serde::de::Error::custom("a kind of evidence that this version does not know"))
    }
}
