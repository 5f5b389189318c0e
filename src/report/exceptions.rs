//! What every overview must name: a release that shipped with more than the routine sign-off open.

use crate::actions::audit::{Audit, AuditState};
use crate::gates::{Gate, GateId, SIGN_OFF, catalog};
use crate::record::sign_offs::CountedSignOff;
use crate::release::{DecisionOutcome, Remark};
use crate::words::some_of;

/// A release that people let through although gates were open.
pub struct ReleaseException<'a> {
    pub is_override: bool,
    /// A line for each open gate.
    pub open: Vec<String>,
    pub sign_offs: &'a [CountedSignOff],
}

/// The gate's title in plain words. What follows a `:` in its id is added in brackets.
pub(super) fn title_of(id: &GateId) -> String {
    let Some(declaration) = catalog::find(id.as_str()) else { return id.to_string() };
    match id.as_str().split_once(':') {
        Some((_, member)) => format!("{} ({member})", declaration.title),
        None => declaration.title.to_owned(),
    }
}

fn open_in_words(gate: &Gate) -> String {
    let items: Vec<_> = gate.items.iter().map(|item| &item.text).collect();
    let items = if items.is_empty() { String::new() } else { format!(": {}", some_of(&items)) };
    format!("{}: {}{items}", title_of(&gate.figures.id), gate.figures.found)
}

/// The exception that this release is. `None` unless it was overridden, or approved with more than the routine sign-off
/// open.
pub fn of(audit: &Audit) -> Option<ReleaseException<'_>> {
    let decision = audit.assessment.decision.as_ref()?;
    let is_override = match decision.outcome() {
        DecisionOutcome::Overridden(_) => true,
        DecisionOutcome::Approved(_) if !decision.is_routine() => false,
        DecisionOutcome::Approved(_) | DecisionOutcome::AsDecided(_) => return None,
    };
    let of_terms = decision.asked.open_gates();
    let gates = audit.rerun.iter().flat_map(|rerun| &rerun.particulars.open_gates).chain(&of_terms);
    let open = gates.filter(|gate| !gate.figures.id.is(&SIGN_OFF)).map(open_in_words).collect();
    Some(ReleaseException { is_override, open, sign_offs: &decision.sign_offs })
}

/// Whether it is a patch that was judged by its own line's criteria, although today's are stricter.
pub fn kept_older_criteria(audit: &Audit) -> bool {
    audit.assessment.remarks.iter().any(|remark| matches!(remark, Remark::KeptLineCriteria))
}

/// Words to follow a tally, such as "; exceptions: v2; changes of terms: v3". They are empty if there is nothing to
/// name.
pub fn named(audits: &[Audit]) -> String {
    let part = |words: &str, is_one: fn(&Audit) -> bool| {
        let released = audits.iter().rev().filter(|audit| audit.state() != AuditState::NotVerified);
        let names: Vec<_> = released.filter(|audit| is_one(audit)).map(Audit::name).collect();
        (!names.is_empty()).then(|| format!("; {words}: {}", some_of(&names)))
    };
    let parts = [
        part("exceptions", |audit| of(audit).is_some()),
        part("changes of terms", |audit| !audit.edits.is_empty()),
        part("patches that kept older criteria", kept_older_criteria),
    ];
    parts.into_iter().flatten().collect()
}
