//! The gates that keep a commit from vouching for itself.

use std::collections::{BTreeMap, BTreeSet};

use super::edits::differences;
use super::evidence::{self, gates_under};
use super::inputs::{Anchor, Baseline, Inputs};
use super::scope::Scope;
use crate::criteria::{self, Criteria};
use crate::kinds::findings::facts::Statement;
use crate::kinds::shared::declaration::{Declaration, Effect, Runs};
use crate::kinds::shared::gate::{Gate, Item, Verdict};
use crate::words::count;
use crate::words::fold;

/// Keys that change who decides, or how files are read before any gate sees them.
const GUARDED: [&str; 10] = [
    "approvals.",
    "release.",
    "coverage.paths.",
    "defects.columns.",
    "defects.only.",
    "defects.delimiter",
    "defects.encoding",
    "requirements.columns.",
    "requirements.delimiter",
    "requirements.encoding",
];

/// This file's gates, in the order in which they run.
pub const DECLARATIONS: &[&Declaration] = &[&CRITERIA_UNCHANGED, &SIGNERS_UNCHANGED, &RELEASES_VERIFIED, &SIGN_OFF];

/// `own` are the other gates, under the commit's own criteria.
pub fn gates(inputs: &Inputs, own: &[Gate], notes: &mut Vec<String>) -> Vec<Gate> {
    let Some(anchor) = &inputs.anchor else { return sign_off(inputs).into_iter().collect() };
    if anchor.is_self {
        notes.push("Trust starts here: this commit's signers and criteria vouch for themselves.".into());
    }
    let mut gates = Vec::new();
    for (declaration, mut gate, was_already_so) in [
        (&CRITERIA_UNCHANGED, criteria_unchanged(inputs, anchor, own, notes), anchor.already_so.criteria),
        (&SIGNERS_UNCHANGED, signers_unchanged(anchor), anchor.already_so.signers),
        (&RELEASES_VERIFIED, releases_verified(anchor), anchor.already_so.releases),
    ] {
        gate.figures.effect = effect(declaration, &inputs.criteria, anchor);
        if anchor.is_self && gate.is_met() {
            gate = gate.nothing_to_measure("Trust starts here, so there is nothing earlier to compare with.");
        }
        if was_already_so && !gate.is_met() {
            gate.figures.effect = gate.figures.effect.min(Effect::Note);
            gate.why.insert_str(
                0,
                "This was already so at the since commit, so it does not stop a preview. For a release: ",
            );
        }
        if gate.figures.effect != Effect::Off {
            gates.push(gate);
        }
    }
    gates.extend(sign_off(inputs));
    gates
}

pub(super) const SIGN_OFF: Declaration = Declaration {
    id: "sign-off",
    title: "Sign-off",
    runs: Runs::IfStated("approvals.always"),
    effect: Effect::NeedsPerson,
    reads: None,
    version: 1,
    rule: "Every release waits for its approvals. It never holds a preview.",
};

/// The anchor's criteria count too, so the commit that drops the key is itself approved.
fn sign_off(inputs: &Inputs) -> Option<Gate> {
    let of_anchor = inputs.anchor.as_ref().and_then(|anchor| anchor.criteria.as_ref());
    if ![&inputs.criteria].into_iter().chain(of_anchor).any(|criteria| criteria.approvals.always) {
        return None;
    }
    let (effect, why) = match inputs.is_preview {
        true => (Effect::Note, "`approvals.always` does not hold a preview. A release will wait for its approvals."),
        false => (Effect::NeedsPerson, "`approvals.always` makes every release wait for its approvals."),
    };
    let gate = Gate::new(SIGN_OFF.gate_id(), "people approve every release");
    let mut gate = gate.judge(false, "approvals come after the check", why);
    gate.figures.effect = effect;
    Some(gate)
}

/// A commit may harden these gates, and only its anchor may soften them.
fn effect(declaration: &Declaration, own: &Criteria, anchor: &Anchor) -> Effect {
    let under = |criteria: &Criteria| criteria.effect(&declaration.gate_id(), declaration);
    let softening = anchor.criteria.as_deref().filter(|_| *declaration != SIGNERS_UNCHANGED);
    softening.map_or(declaration.effect, under).max(under(own))
}

const SIGNERS_UNCHANGED: Declaration = Declaration {
    id: "signers-unchanged",
    title: "Same signers",
    runs: Runs::Always,
    effect: Effect::NeedsPerson,
    reads: None,
    version: 1,
    rule: "The signers are the anchor's.",
};

fn signers_unchanged(anchor: &Anchor) -> Gate {
    let name = &anchor.signers_name;
    let items = anchor.signer_changes.iter().cloned().map(Item::from).collect();
    let gate = Gate::new(SIGNERS_UNCHANGED.gate_id(), format!("the signers are those of {name}"));
    gate.forbid(items, "change", "A change of signers always needs an approval.")
}

/// The gate that lists the earlier release tags which do not verify.
pub const RELEASES_VERIFIED: Declaration = Declaration {
    id: "releases-verified",
    title: "Earlier releases verify",
    runs: Runs::Always,
    effect: Effect::NeedsPerson,
    reads: None,
    version: 1,
    rule: "Every release since the last verified one, or since the root, verifies, and has its tag in this clone.",
};

fn releases_verified(anchor: &Anchor) -> Gate {
    const CURE: &str = "Such a tag can hide changes. Fetch what is missing with `release-gate sync --fetch`; or delete or \
                        withdraw the tag; or have an approver review all that changed before it too.";
    let items =
        anchor.ungated.iter().map(|ungated| Item::from(format!("{}: {}", ungated.tag, ungated.cause))).collect();
    let gate = Gate::new(RELEASES_VERIFIED.gate_id(), format!("every release tag since {} verifies", anchor.name));
    gate.forbid(items, "unverified tag", CURE)
}

fn is_always_on(id: &str) -> bool {
    DECLARATIONS.iter().chain(evidence::DECLARATIONS).any(|each| each.runs == Runs::Always && each.id == fold(id))
}

/// The gate that judges the same evidence again, under the anchor's criteria.
pub const CRITERIA_UNCHANGED: Declaration = Declaration {
    id: "criteria-unchanged",
    title: "Criteria not loosened",
    runs: Runs::Always,
    effect: Effect::NeedsPerson,
    reads: None,
    version: 1,
    rule: "No edit or VEX statement since the anchor makes this evidence look better, leaves files unread, or touches a guarded key.",
};

fn criteria_unchanged(inputs: &Inputs, anchor: &Anchor, own: &[Gate], notes: &mut Vec<String>) -> Gate {
    let name = &anchor.name;
    let gate = Gate::new(CRITERIA_UNCHANGED.gate_id(), format!("no edit since {name} makes this release easier"));
    let Some(earlier) = &anchor.criteria else {
        return gate.nothing_to_measure(format!("{name} has no criteria to compare with."));
    };
    if let Some(project) = &anchor.new_project {
        let cure = format!("Have an approver review {}, and sign it off.", criteria::project_path(project));
        return gate.judge(false, format!("{project} is a new project"), &cure);
    }
    let mut items: Vec<_> = anchor
        .unread
        .iter()
        .map(|path| Item::at(format!("{path} was left unread, though the `inputs` of {name} match it"), path, None))
        .collect();
    let mut edits = BTreeMap::new();
    let statements = new_statements(inputs, anchor);
    if **earlier != *inputs.criteria || !statements.is_empty() {
        edits = differences(earlier, &inputs.criteria);
        for Statement { vulnerability, status, digest } in &statements {
            edits.insert(format!("vex {digest}"), format!("a new VEX statement says that {vulnerability} is {status}"));
        }
        let mut scope = Scope::under(inputs, earlier, &anchor.absent);
        scope.ignored_statements = statements.iter().map(|statement| statement.digest).collect();
        items.extend(worse_gates(&scope, anchor, own));
        items.extend(edits.extract_if(.., |key, _| is_guarded(key, earlier)).map(|(_, edit)| Item::from(edit)));
    }
    if items.is_empty() {
        notes.extend(edits.values().map(|edit| format!("Criteria edit since {name}: {edit}")));
        return gate.judge(
            true,
            if edits.is_empty() {
                "no edit".into()
            } else {
                format!("{}, none that helps", count(edits.len(), "edit"))
            },
            "",
        );
    }
    let found = format!("{} that a person must see", count(items.len(), "difference"));
    gate.judge(false, found, "A commit cannot ease its own release. Undo this, or have an approver sign it off.")
        .items(items)
        .items(edits.into_values().map(|edit| format!("Edit: {edit}")))
}

/// Whether a person must see an edit of this key, even if no gate comes out better for it.
fn is_guarded(key: &str, of_anchor: &Criteria) -> bool {
    if let Some(id) = key.strip_prefix("effects.") {
        return is_always_on(id);
    }
    // How a list is read matters only if the anchor judges that list.
    if key.starts_with("defects.") && of_anchor.defects == Default::default() {
        return false;
    }
    if key.starts_with("requirements.") && of_anchor.requirements == Default::default() {
        return false;
    }
    GUARDED.iter().any(|start| key.starts_with(start))
}

/// The VEX statements that the baseline did not have. Where trust starts they vouch for themselves,
/// as the criteria do, unless they came after a no-go.
fn new_statements<'i>(inputs: &'i Inputs, anchor: &Anchor) -> Vec<&'i Statement> {
    if anchor.is_self && inputs.earlier.blocked.is_empty() {
        return Vec::new();
    }
    let known: BTreeSet<_> = match &inputs.earlier.baseline {
        Baseline::Found { facts, .. } => facts.scanned.statements.iter().map(|statement| statement.digest).collect(),
        Baseline::Missing | Baseline::NoneExpected => BTreeSet::new(),
    };
    inputs.facts.scanned.statements.iter().filter(|statement| !known.contains(&statement.digest)).collect()
}

/// The gates that come out worse for the same evidence in the anchor's scope.
fn worse_gates(scope: &Scope, anchor: &Anchor, own: &[Gate]) -> Vec<Item> {
    let inputs = scope.inputs;
    let mut worse = Vec::new();
    for gate in gates_under(scope) {
        let then = gate.figures;
        let now = own.iter().map(|gate| &gate.figures).find(|now| now.id == then.id);
        let verdict_now = now.map_or(Verdict::Go, |now| now.verdict(inputs.strict));
        let verdict_then = then.verdict(inputs.strict);
        if verdict_then <= verdict_now {
            continue;
        }
        let now = match now {
            Some(now) => format!("{} (required: {})", verdict_now.name(), now.requirement),
            None => "the gate is gone".to_owned(),
        };
        let detail = format!("required: {}; found: {}", then.requirement, then.found);
        let text = format!("{}. Under {}: {} ({detail}). Now: {now}.", then.id, anchor.name, verdict_then.name());
        worse.push(Item::from(text));
    }
    worse
}
