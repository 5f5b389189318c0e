//! Every gate's declaration, and what follows from the list: names, versions and the schema.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::releases::RELEASES_VERIFIED;
use super::{evidence, terms};
use crate::criteria::schema::schema_of;
use crate::criteria::{self, Criteria, CriteriaFile, LoadedCriteria};
use crate::error::{Error, Result};
use crate::evidence::facts::Files;
use crate::kinds::kind::Kind;
use crate::kinds::list::for_each_kind;
use crate::kinds::shared::check::{Check, StatedGate};
use crate::kinds::shared::declaration::{Declaration, Effect, EvidenceNeeded, Runs, family};
use crate::kinds::shared::mistakes::Mistakes;
use crate::kinds::{ListedKind, tests};
use crate::words::{fold, nearest};

/// Every gate: those of each kind, then those that span kinds, then those that a report brings with it.
pub fn declarations() -> impl Iterator<Item = &'static Declaration> {
    static ALL: LazyLock<Vec<&Declaration>> = LazyLock::new(|| {
        let mut all = Vec::new();
        for_each_kind!(K => { all.extend(K::gates()); });
        all.extend(evidence::DECLARATIONS.iter().chain(&[&RELEASES_VERIFIED]).chain(terms::DECLARATIONS));
        all.sort_by_key(|declaration| declaration.runs == Runs::WithReport);
        all
    });
    ALL.iter().copied()
}

/// Looks a declaration up by the id of a gate, or of its family.
pub fn find(id: &str) -> Option<&'static Declaration> {
    declarations().find(|declaration| declaration.id == family(id))
}

/// The least that a gate does when it is not met and no effect is stated. Some ask a person where it
/// is a matter of judgement.
pub fn mildest_default(declaration: &Declaration) -> Effect {
    for_each_kind!(K => {
        if K::ASKS_IN_DOUBT && K::gates().contains(&declaration) {
            return declaration.effect.min(Effect::NeedsPerson);
        }
    });
    declaration.effect
}

/// How files are read has a version too, which records keep under this name among the rules.
pub const READERS: &str = "readers";
/// Raise it whenever the same files could give other facts than before.
const READERS_VERSION: u32 = 3;

/// The version of a gate's rule, or of the readers.
pub fn version_of(rule: &str) -> Option<u32> {
    if rule == READERS { Some(READERS_VERSION) } else { find(rule).map(|declaration| declaration.version) }
}

/// The version of each rule, where that is not 1.
pub fn rule_versions() -> BTreeMap<String, u32> {
    let raised = declarations().filter(|declaration| declaration.version > 1);
    let of_gates = raised.map(|declaration| (declaration.id.to_owned(), declaration.version));
    of_gates.chain([(READERS.to_owned(), READERS_VERSION)]).collect()
}

/// The gates that these criteria state.
pub fn stated(criteria: &Criteria) -> Vec<StatedGate> {
    fn of<V>(checks: Vec<Check<V>>) -> Vec<StatedGate> {
        checks.into_iter().map(|check| check.stated).collect()
    }
    let mut of_kinds = Vec::new();
    for_each_kind!(K => { of_kinds.extend(of(K::checks(K::keys(&criteria.for_kinds()), &Files::default()))); });
    let sign_off = StatedGate {
        declaration: &terms::SIGN_OFF,
        id: terms::SIGN_OFF.gate_id(),
        key: Some("approvals.always".into()),
    };
    let spanning = of(evidence::checks(criteria)).into_iter().chain(criteria.approvals.always.then_some(sign_off));
    of_kinds.into_iter().chain(spanning).collect()
}

/// The stated gates that `effects` does not switch off.
fn running(criteria: &Criteria) -> impl Iterator<Item = StatedGate> {
    stated(criteria).into_iter().filter(|gate| criteria.effect(&gate.id, gate.declaration) != Effect::Off)
}

/// The evidence that the stated gates read in every release.
pub fn always_read(criteria: &Criteria) -> impl Iterator<Item = EvidenceNeeded> {
    running(criteria).filter(|gate| !gate.id.is(&tests::gates::RISK)).filter_map(|gate| gate.declaration.reads)
}

/// Reads the shared criteria, with a project's file merged over them.
pub fn load(shared: &CriteriaFile, project: Option<&CriteriaFile>) -> Result<LoadedCriteria> {
    criteria::load(shared, project, check_effects)
}

/// A project may drop a gate whose effect the shared file sets, so here any member of a family will do.
fn check_effects(criteria: &Criteria, mistakes: &mut Mistakes) {
    let stated = stated(criteria);
    for id in criteria.effects.keys().filter(|id| find(&fold(id)).is_none()).take(100) {
        let known = declarations().map(|declaration| declaration.id).chain(stated.iter().map(|gate| gate.id.as_str()));
        let guess = nearest(id, known).unwrap_or_default();
        mistakes.add_if(true, format!("effects.{id}"), format_args!("names no gate; the nearest is `{guess}`"));
    }
    for id in criteria.effects.keys().filter(|id| find(&fold(id)) == Some(&terms::SIGN_OFF)) {
        mistakes.add_if(true, format!("effects.{id}"), "cannot be set; `approvals.always` switches that gate");
    }
}

/// Criteria that state no gate can still tell `evidence` how to read, but cannot decide.
pub fn require_gate(loaded: &LoadedCriteria) -> Result<()> {
    // A preview skips the sign-off, so that gate alone would let anything pass.
    if running(&loaded.criteria).any(|gate| !gate.id.is(&terms::SIGN_OFF)) {
        return Ok(());
    }
    Err(Error::new(format!("{}:1: no gate is stated, so there is nothing to decide", loaded.path))
        .next(r#"State at least one, such as "tests": { "minPassRate": 100 }."#))
}

/// Refuses an effect for a gate such as `risk:monye`, which none of `all` states. Criteria that are
/// already committed are not held to this, because releases were made under them.
pub fn require_gates_for_effects<'a>(loaded: &LoadedCriteria, all: impl Iterator<Item = &'a Criteria>) -> Result<()> {
    if !loaded.criteria.effects.keys().any(|id| id.contains(':')) {
        return Ok(());
    }
    let stated: Vec<_> = all.flat_map(stated).map(|gate| gate.id).collect();
    let mut causes = Vec::new();
    for id in loaded.criteria.effects.keys().filter(|id| id.contains(':')) {
        if stated.iter().any(|known| fold(known.as_str()) == fold(id)) {
            continue;
        }
        let key = format!("effects.{id}");
        let origin = loaded.origin(&key).unwrap_or(loaded.path.clone());
        let same_family = stated.iter().filter(|known| known.family() == family(id)).map(|known| known.as_str());
        let guess = nearest(id, same_family).map(|known| format!("; the nearest is `{known}`"));
        causes.push(format!("{origin}: `{key}` names no gate of these criteria{}", guess.unwrap_or_default()));
    }
    if causes.is_empty() {
        return Ok(());
    }
    Err(Error::several(causes).next("Correct the name, or remove the key."))
}

/// The criteria's JSON Schema for editors, with each gate described at its key and under `effects`.
pub fn schema() -> Value {
    let mut schema = schema_of::<Criteria>();
    let effect = schema["properties"]["effects"]["additionalProperties"].clone();
    for Declaration { id, runs, effect: default, rule, .. } in declarations() {
        let description = format!("{rule} Default effect: {}.", default.name());
        schema["properties"]["effects"]["properties"][id] =
            json!({ "description": description, "enum": effect["enum"] });
        if let Runs::IfStated(key) = runs {
            let property = key.split('.').fold(&mut schema, |parent, name| &mut parent["properties"][name]);
            let own = property["description"].as_str().unwrap_or_default();
            property["description"] = format!("{own} States the gate `{id}`.").trim_start().into();
        }
    }
    schema
}
