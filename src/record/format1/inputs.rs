//! The gates' inputs in format 1.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::facts::{Absent, Facts, convert};
use crate::criteria::Criteria;
use crate::digest::Digest;
use crate::evidence::provenance::{Provenance, Stale, Staleness};
use crate::{gates, kinds, repo};

/// The stored inputs of a decision in format 1. They are only ever read, and `migrate` gives today's type.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Inputs {
    /// A criteria file with every key written out. Every version reads those.
    criteria: Value,
    facts: Facts,
    changes: Changes,
    history: History,
    anchor: Option<Anchor>,
    code_time: Option<Timestamp>,
    strict: bool,
    now: Timestamp,
}

impl Inputs {
    /// `None` if its criteria cannot be read.
    pub fn migrate(self) -> Option<gates::Inputs> {
        let anchor = match self.anchor {
            Some(anchor) => Some(anchor.migrate()?),
            None => None,
        };
        let facts = kinds::Facts::from(self.facts);
        let provenance = Provenance { stale: stale_reports(&facts, self.code_time), ..Default::default() };
        Some(gates::Inputs {
            criteria: criteria(self.criteria)?,
            facts: Arc::new(facts),
            changes: self.changes.into(),
            earlier: self.history.into(),
            anchor,
            releases: None,
            provenance,
            strict: self.strict,
            now: self.now,
        })
    }
}

/// Format 1 kept one moment, before which every report was stale.
fn stale_reports(facts: &kinds::Facts, code_time: Option<Timestamp>) -> Vec<Stale> {
    let mut stale = Vec::new();
    for (file, entry) in facts.files.iter().enumerate() {
        let counts = entry.read_as.is_some_and(|role| role.can_be_stale);
        if counts && Some(entry.modified) < code_time {
            stale.push(Stale { file, cause: Staleness::OlderThanCode });
        }
    }
    stale
}

fn criteria(stored: Value) -> Option<Arc<Criteria>> {
    serde_json::from_value(stored).ok()
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Changes {
    Unknown,
    FirstRelease,
    Listed(Vec<Change>),
    Measured(Vec<Change>),
}

impl From<Changes> for gates::Changes {
    fn from(old: Changes) -> Self {
        match old {
            Changes::Unknown => Self::Unknown,
            // No file counted as changed then, so a replay gives what was decided.
            Changes::FirstRelease => Self::FirstRelease(Vec::new()),
            Changes::Listed(files) => Self::Listed(convert(files)),
            Changes::Measured(files) => Self::Measured(convert(files)),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Change {
    path: String,
    renamed_from: Option<String>,
    #[serde(default)]
    deleted: bool,
    added: Vec<(u32, u32)>,
}

impl From<Change> for repo::Change {
    fn from(Change { path, renamed_from, deleted, added }: Change) -> Self {
        Self { path, renamed_from, deleted, is_new: false, added }
    }
}

#[derive(Deserialize)]
struct History {
    baseline: Baseline,
    runs: Vec<EarlierRun>,
    blocked: BTreeMap<gates::GateId, u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Baseline {
    Missing,
    NoneExpected,
    Found { name: String, decision: Digest, inputs: Digest },
}

impl From<History> for gates::Earlier {
    fn from(old: History) -> Self {
        let baseline = match old.baseline {
            Baseline::Missing => gates::Baseline::Missing,
            Baseline::NoneExpected => gates::Baseline::NoneExpected,
            Baseline::Found { name, decision, inputs } => {
                gates::Baseline::Found { name, decision, inputs, facts: Arc::default() }
            }
        };
        Self { baseline, runs: convert(old.runs), blocked: old.blocked }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EarlierRun {
    decision: Digest,
    name: String,
    since_last_release: bool,
    troubles: Troubles,
}

impl From<EarlierRun> for gates::EarlierRun {
    fn from(EarlierRun { decision, name, since_last_release, troubles }: EarlierRun) -> Self {
        Self { decision, name, since_last_release, troubles: troubles.into() }
    }
}

/// The failed and flaky tests of one run, with no note of their jobs.
#[derive(Deserialize)]
pub struct Troubles {
    failed: BTreeMap<String, Failure>,
    flaky: Vec<String>,
    partial: bool,
}

#[derive(Deserialize)]
struct Failure {
    namesakes: u64,
    within: Vec<String>,
}

impl From<Troubles> for gates::Troubles {
    fn from(old: Troubles) -> Self {
        let failure =
            |(id, Failure { namesakes, within })| (id, gates::FailedTest { namesakes, within, ..Default::default() });
        Self { failed: old.failed.into_iter().map(failure).collect(), flaky: old.flaky, partial: old.partial }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Anchor {
    name: String,
    signers_name: String,
    is_self: bool,
    criteria: Option<Value>,
    unread: Vec<String>,
    absent: Vec<Absent>,
    signer_changes: Vec<String>,
    /// Each is `TAG: cause`. A tag's name cannot hold a colon.
    unverified: Vec<String>,
    already_so: AlreadySo,
}

#[derive(Deserialize)]
struct AlreadySo {
    criteria: bool,
    signers: bool,
    releases: bool,
}

impl Anchor {
    fn migrate(self) -> Option<gates::Anchor> {
        let ungated = |line: &String| {
            let (tag, cause) = line.split_once(": ").unwrap_or((line, ""));
            gates::UngatedTag { tag: tag.to_owned(), cause: cause.to_owned() }
        };
        let anchor_criteria = match self.criteria {
            Some(stored) => Some(criteria(stored)?),
            None => None,
        };
        let AlreadySo { criteria, signers, releases } = self.already_so;
        Some(gates::Anchor {
            name: self.name,
            signers_name: self.signers_name,
            is_self: self.is_self,
            criteria: anchor_criteria,
            new_project: None,
            unread: self.unread,
            absent: convert(self.absent),
            signer_changes: self.signer_changes,
            ungated: self.unverified.iter().map(ungated).collect(),
            already_so: gates::AlreadySo { criteria, signers, releases },
        })
    }
}
