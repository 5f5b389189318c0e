//! The reports of `evidence`, `plan`, `gates` and `signers list`.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::figures;
use super::page::{Block, Card, Page, Tone};
use super::render::Printable;
use crate::actions::check::Planned;
use crate::actions::signers::{SignersFileState, SignersListing};
use crate::criteria::{Criteria, LoadedCriteria};
use crate::gates::{self, GateId, Inputs, Need, catalog};
use crate::kinds::shared::declaration::Runs;
use crate::record::signers::{Signer, Signers};
use crate::words::{count, inert, list};

fn age(time: Timestamp, now: Timestamp) -> String {
    match now.duration_since(time).as_secs() / 60 {
        ..0 => "in the future".into(),
        minutes @ 0..120 => count(minutes, "minute"),
        minutes @ 120..2880 => count(minutes / 60, "hour"),
        minutes => count(minutes / 1440, "day"),
    }
}

pub(super) fn evidence_table(inputs: &Inputs) -> Block {
    let files = inputs.facts.files.iter();
    let rows = files.map(|file| {
        vec![
            file.shown_path().into(),
            file.kind.clone(),
            age(file.oldest_time(), inputs.now),
            file.bytes.to_string(),
            file.sha256.to_string(),
        ]
    });
    Block::Table(&["File", "Kind", "Age", "Bytes", "SHA-256"], rows.collect())
}

/// What the reports say, with no verdict.
pub struct EvidenceReport(pub Inputs);

impl EvidenceReport {
    /// A line for each pattern that matches nothing, and for each file that cannot be relied on.
    pub fn problems(&self) -> Vec<String> {
        let facts = &self.0.facts;
        facts
            .absent
            .iter()
            .map(ToString::to_string)
            .chain(facts.files.iter().filter_map(|file| file.problem_in_words()))
            .collect()
    }
}

impl Printable for EvidenceReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let problems = self.problems();
        let title =
            format!("{}, {}", count(self.0.facts.files.len(), "evidence file"), count(problems.len(), "problem"));
        page.add(Block::Title(if problems.is_empty() { Tone::Good } else { Tone::Bad }, title));
        page.section("Problems", [Block::List(problems)]);
        page.section("Files", [evidence_table(&self.0)]);
        let figures = gates::summarise(&self.0).in_words();
        page.section("Figures", (!figures.is_empty()).then_some(Block::Fields(figures)));
        page.section("Notes", [Block::List(self.0.facts.notes.clone())]);
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let facts = &self.0.facts;
        let notes: Vec<_> = facts.absent.iter().map(ToString::to_string).chain(facts.notes.iter().cloned()).collect();
        json!({
            "evidence": figures::evidence_json(&self.0),
            "missing": gates::missing_kinds(&self.0),
            "summary": gates::summarise(&self.0),
            "notes": notes,
        })
    }
}

impl Printable for Planned {
    fn page(&self) -> Page {
        let entry = |need: &Need| {
            let (tone, summary) = match need.needed {
                Some(true) if need.always => (Tone::Caution, "always needed"),
                Some(true) => (Tone::Caution, "needed"),
                Some(false) => (Tone::Plain, "not needed, as none of its paths changed"),
                None => (Tone::Caution, "may be needed; run inside git or pass --changed"),
            };
            Block::Card(Card {
                tone,
                name: need.name.clone(),
                summary: summary.into(),
                fields: Vec::new(),
                items: need.why(),
            })
        };
        let mut page = Page::default();
        page.add(Block::Title(
            Tone::Plain,
            self.since
                .as_ref()
                .map_or("What this release needs".into(), |since| format!("What the changes since {since} need")),
        ));
        page.section("Evidence", self.plan.evidence.iter().map(entry));
        page.section("Risks", self.plan.risks.iter().map(entry));
        page
    }

    fn json(&self) -> impl serde::Serialize {
        json!({ "since": self.since, "evidence": self.plan.evidence, "risks": self.plan.risks })
    }
}

/// Every gate under these criteria. With `None`, it lists the gates with their default effects.
pub struct GatesReport(pub Option<std::sync::Arc<LoadedCriteria>>);

struct GateRow {
    id: String,
    /// When it runs under these criteria.
    runs: String,
    effect: &'static str,
    rule: &'static str,
    origin: Option<String>,
}

/// One value that the criteria state.
struct StatedValue {
    key: String,
    value: Value,
    /// The file and the line that give it.
    origin: Option<String>,
}

impl GatesReport {
    fn rows(&self) -> Vec<GateRow> {
        let none = Criteria::default();
        let criteria = self.0.as_ref().map_or(&none, |loaded| &loaded.criteria);
        let stated = catalog::stated(criteria);
        let mut rows = Vec::new();
        for declaration in catalog::declarations() {
            let row = |id: &GateId, runs: String, key: Option<&str>| GateRow {
                id: id.to_string(),
                runs,
                effect: criteria.effect(id, declaration).name(),
                rule: declaration.rule,
                origin: key.and_then(|key| self.0.as_ref()?.origin(key)),
            };
            let own: Vec<_> = stated.iter().filter(|gate| gate.id.is(declaration)).collect();
            rows.extend(own.iter().map(|gate| row(&gate.id, "yes".into(), gate.key.as_deref())));
            let otherwise = match declaration.runs {
                Runs::WithReport => format!("with {}", list(declaration.reads.map(|reads| reads.name()))),
                Runs::Always => "always".into(),
                Runs::IfStated(_) => "no".into(),
            };
            rows.extend(own.is_empty().then(|| row(&declaration.gate_id(), otherwise, None)));
        }
        rows
    }

    fn values(&self) -> Vec<StatedValue> {
        let Some(loaded) = &self.0 else { return Vec::new() };
        let stated = loaded.stated_values().into_iter();
        stated.map(|(key, value)| StatedValue { origin: loaded.origin(&key), key, value }).collect()
    }
}

impl Printable for GatesReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let rows = self.rows().into_iter().map(|row| vec![row.id, row.runs, row.effect.into(), row.rule.into()]);
        page.section("Gates and rules", [Block::Table(&["Id", "Runs", "Effect", "Rule"], rows.collect())]);
        let values = self
            .values()
            .into_iter()
            .map(|StatedValue { key, value, origin }| vec![key, origin.unwrap_or_default(), value.to_string()]);
        page.section("Criteria", [Block::Table(&["Key", "From", "Value"], values.collect())]);
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let gates = self.rows().into_iter().map(
            |row| json!({ "id": row.id, "runs": row.runs, "effect": row.effect, "rule": row.rule, "from": row.origin }),
        );
        let values = self
            .values()
            .into_iter()
            .map(|StatedValue { key, value, origin }| json!({ "key": key, "value": value, "from": origin }));
        json!({ "gates": gates.collect::<Vec<_>>(), "values": values.collect::<Vec<_>>() })
    }
}

impl Printable for SignersListing {
    fn page(&self) -> Page {
        let row = |signer: &Signer| {
            let key = signer.fingerprint().map_or("none".into(), ToString::to_string);
            vec![signer.name.clone(), list(&signer.roles), key, list(&signer.emails)]
        };
        let mut page = Page::default();
        page.add(Block::Table(&["Name", "Roles", "Key", "Addresses"], self.signers.list.iter().map(row).collect()));
        match &self.file {
            SignersFileState::Same => {}
            SignersFileState::WillStartTrust => {
                page.add(Block::Text("These are the file's. The first recorded check puts them in force.".into()))
            }
            SignersFileState::Older => page
                .add(Block::Text("These are in force. This branch has an older file, which changes nothing.".into())),
            SignersFileState::Proposes(changes) => {
                page.section("The file proposes", [Block::List(changes.clone())]);
                page.add(Block::Text(
                    "That counts once it is committed, and approved with `release-gate approve`.".into(),
                ));
            }
        }
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let entry = |signer: &Signer| {
            json!({
                "name": signer.name,
                "roles": signer.roles,
                "key": signer.key.as_ref().map(ToString::to_string),
                "fingerprint": signer.fingerprint(),
                "emails": signer.emails,
            })
        };
        let proposed = if let SignersFileState::Proposes(changes) = &self.file { &changes[..] } else { &[] };
        json!({ "signers": self.signers.list.iter().map(entry).collect::<Value>(), "proposed": proposed })
    }
}

/// The keys that other tools can use. Those tools read the first key, and skip the line that names it.
pub fn signers_as_pem(signers: &Signers) -> String {
    let block = |signer: &Signer| Some(format!("# {}\n{}", inert(&signer.to_string()), signer.key.as_ref()?.to_pem()?));
    signers.list.iter().filter_map(block).collect()
}
