//! The reports of `verify` and `status`, and what a sign-off shows before it signs.

use serde_json::{Value, json};

use super::{Block, Fields, Page, Report, Tone, decision, figures, first_of};
use crate::gates::{RULES_VERSION, Verdict};
use crate::record::signers::Role;
use crate::record::statement::SignOff;
use crate::release::audit::Audit;
use crate::release::sign_off::Prepared;
use crate::release::standing::{Decided, Signed, Standing};
use crate::words::{count, list, moment, short};

pub fn state(audit: &Audit) -> (Tone, &'static str) {
    match (&audit.standing, audit.problems.is_empty()) {
        (None, _) => (Tone::Plain, "before adoption"),
        (_, true) => (Tone::Good, "verified"),
        (_, false) => (Tone::Bad, "not verified"),
    }
}

pub fn tally(audits: &[Audit]) -> (Tone, String) {
    let with = |tone| audits.iter().filter(|audit| state(audit).0 == tone).count();
    let (verified, failed, early) = (with(Tone::Good), with(Tone::Bad), with(Tone::Plain));
    let early = if early > 0 { format!(", and {early} from before adoption") } else { String::new() };
    (
        if failed > 0 { Tone::Bad } else { Tone::Good },
        format!("{} verified, {failed} not verified{early}", count(verified, "release")),
    )
}

pub fn sign_off_line((role, signed): &(Role, Signed<SignOff>)) -> String {
    let open = if signed.body.open_gates.is_empty() {
        String::new()
    } else {
        format!(", with {} open", list(&signed.body.open_gates))
    };
    format!(
        "{} by {} on {}{open}: {}",
        if *role == Role::Approve { "Approved" } else { "Overridden" },
        signed.signer,
        moment(signed.body.time),
        signed.body.reason
    )
}

fn decision_fields(standing: &Standing, Decided { record, artifacts, .. }: &Decided) -> Fields {
    let decision = &record.body;
    let mut fields = vec![
        ("Commit", standing.commit.to_string()),
        ("Verdict", standing.verdict_in_words()),
        ("Decision", record.id.to_string()),
        ("Signer", format!("{} ({}) on {}", record.signer, record.key, moment(decision.time))),
        ("Criteria", format!("{} ({})", decision.criteria.path, decision.criteria.sha256)),
        ("Anchor", standing.terms.anchor_name.clone()),
    ];
    let optional = [
        ("Since", decision.since.as_ref().map(|since| since.name.clone())),
        ("Project", decision.project.clone()),
        ("Label", decision.label.clone()),
    ];
    fields.extend(optional.into_iter().filter_map(|(label, value)| Some((label, value?))));
    fields.extend(
        artifacts.iter().map(|artifact| ("Artifact", format!("{} ({})", artifact.name, artifact.digest.sha256))),
    );
    fields.extend(figures::in_words(&decision.summary));
    fields
}

fn earlier_no_gos<'a>(standing: &'a Standing, ruling: &'a Decided) -> impl Iterator<Item = &'a Decided> {
    standing.trusted().filter(|other| other.record.id != ruling.record.id && other.record.body.verdict == Verdict::NoGo)
}

fn open_gates(decided: &Decided) -> String {
    list(decided.record.body.open_gates().map(|gate| &gate.id))
}

/// `evidence` is how many files to list; with none, only the gates that are not met are shown.
pub fn add_details(page: &mut Page, audit: &Audit, evidence: usize) {
    let Some(standing) = &audit.standing else {
        return page
            .add(Block::Text("This tag is older than the project's signers, so nothing is proved about it.".into()));
    };
    let problems = Block::List(audit.problems.iter().map(|problem| format!("{}: {problem}", audit.name())).collect());
    let Some(decided) = audit.decided() else { return page.section("What is wrong", [problems]) };
    let decision = &decided.record.body;
    let mut fields = decision_fields(standing, decided);
    let is_same = decision.rules_version == RULES_VERSION;
    fields.extend(
        audit
            .replayed_from
            .map(|source| ("Replay", format!("{} from {source}", if is_same { "the same verdict" } else { "made" }))),
    );
    page.add(Block::Fields(fields));
    page.section("What is wrong", [problems]);
    page.section("Sign-offs", [Block::List(standing.sign_offs_of(decided.record.id).map(sign_off_line).collect())]);
    let no_gos = earlier_no_gos(standing, decided).map(|other| {
        format!(
            "{} by {} on {}: {}",
            other.record.id.short(),
            other.record.signer,
            moment(other.record.body.time),
            open_gates(other)
        )
    });
    page.section("Earlier no-gos on this commit", [Block::List(no_gos.collect())]);
    page.section(&format!("Edits since {}", standing.terms.yardstick_name), [Block::List(audit.edits())]);
    let gates = decision.gates.iter().filter(|gate| evidence > 0 || gate.status != crate::gates::Status::Met);
    let gates = gates
        .map(|gate| vec![gate.id.clone(), gate.status.words().into(), gate.found.clone(), gate.requirement.clone()]);
    page.section("Gates", [Block::Table(&["Gate", "Status", "Found", "Required"], gates.collect())]);
    let files = decision.evidence.iter().map(|file| format!("{}  {} ({})", file.sha256, file.path, file.kind));
    page.section(
        "Evidence",
        (evidence > 0).then(|| Block::List(first_of(files, evidence, "; verify this release alone to see all"))),
    );
    page.section("Notes", [Block::List(audit.remarks.clone())]);
}

pub fn sign_off_json((role, signed): &(Role, Signed<SignOff>)) -> Value {
    let SignOff { decision, time, reason, open_gates, .. } = &signed.body;
    let kind = if *role == Role::Approve { "approval" } else { "override" };
    json!({ "type": kind, "record": signed.id, "decision": decision, "signer": signed.signer, "key": signed.key,
        "time": time, "reason": reason, "openGates": open_gates })
}

fn audit_json(audit: &Audit) -> Value {
    let both = audit.standing.as_deref().zip(audit.decided());
    let decision = both.map(|(_, decided)| &decided.record.body);
    let list = |items: Option<Vec<Value>>| items.unwrap_or_default();
    json!({
        "tag": audit.tag,
        "commit": audit.commit.to_string(),
        "project": audit.standing.as_ref().and_then(|standing| standing.project.clone()),
        "state": state(audit).1.replace(' ', "-"),
        "releasable": audit.is_verified(),
        "verdict": decision.map(|decision| decision.verdict),
        "outcome": audit.standing.as_ref().map(|standing| standing.verdict_in_words()),
        "record": both.map(|(_, decided)| decided.record.id),
        "signer": both.map(|(_, decided)| json!({ "name": decided.record.signer, "key": decided.record.key })),
        "time": decision.map(|decision| decision.time),
        "root": audit.standing.as_ref().map(|standing| standing.terms.root.to_string()),
        "anchor": audit.standing.as_ref().map(|standing| standing.terms.anchor.to_string()),
        "criteria": decision.map(|decision| &decision.criteria),
        "evidence": decision.map_or(&[][..], |decision| &decision.evidence),
        "artifacts": list(both.map(|(_, decided)| decided.artifacts.iter().map(|file| json!({ "name": file.name,
            "sha256": file.digest.sha256 })).collect())),
        "summary": decision.map(|decision| &decision.summary),
        "gates": decision.map_or(&[][..], |decision| &decision.gates),
        "signOffs": list(both.map(|(standing, decided)| standing.sign_offs_of(decided.record.id).map(sign_off_json).collect())),
        "earlierNoGos": list(both.map(|(standing, decided)| earlier_no_gos(standing, decided).map(|other| json!(other.record.id)).collect())),
        "edits": audit.edits(),
        "replayedFrom": audit.replayed_from,
        "problems": audit.problems.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "notes": audit.remarks,
    })
}

pub struct VerifyReport {
    pub audits: Vec<Audit>,
    pub is_all: bool,
}

impl VerifyReport {
    /// Releases from before adoption fail no audit of the whole, but prove nothing on their own.
    pub fn holds(&self) -> bool {
        !self.audits.is_empty()
            && self.audits.iter().all(|audit| audit.is_verified() || (self.is_all && audit.standing.is_none()))
    }
}

impl Report for VerifyReport {
    fn page(&self) -> Page {
        const FILES_OF_EACH: usize = 20;
        let mut page = Page::default();
        let (early, gated): (Vec<_>, Vec<_>) =
            self.audits.iter().partition(|audit| self.is_all && audit.standing.is_none());
        if !early.is_empty() {
            page.add(Block::Text(format!("Before adoption: {}.", list(early.iter().map(|audit| audit.name())))));
        }
        for audit in gated {
            let (tone, state) = state(audit);
            page.add(Block::Title(tone, format!("{}: {}", state.to_uppercase(), audit.name())));
            add_details(&mut page, audit, if self.is_all { FILES_OF_EACH } else { usize::MAX });
        }
        if self.audits.is_empty() {
            page.add(Block::Title(
                Tone::Bad,
                "There is no release tag to verify. Fetch the tags with `release-gate sync --fetch`.".into(),
            ));
        } else if self.is_all {
            let (tone, tally) = tally(&self.audits);
            page.add(Block::Title(tone, tally));
        }
        page
    }

    fn json(&self) -> impl serde::Serialize {
        json!({ "verified": self.holds(), "releases": self.audits.iter().map(audit_json).collect::<Vec<_>>() })
    }
}

pub struct StatusReport(pub Audit);

impl Report for StatusReport {
    fn page(&self) -> Page {
        let (tone, state) =
            if self.0.is_verified() { (Tone::Good, "RELEASABLE") } else { (Tone::Bad, "NOT RELEASABLE") };
        let mut page = Page::default();
        page.add(Block::Title(tone, format!("{state}: {}", self.0.name())));
        add_details(&mut page, &self.0, 0);
        page
    }

    fn json(&self) -> impl serde::Serialize {
        audit_json(&self.0)
    }
}

pub fn about_to_sign(prepared: &Prepared) -> Page {
    let Prepared { standing, decided, details, role, body, .. } = prepared;
    let mut page = Page::default();
    page.add(Block::Title(Tone::Caution, format!("To {role} commit {} as {}", short(standing.commit), body.signer)));
    page.add(Block::Fields([decision_fields(standing, decided), vec![("Reason", body.reason.clone())]].concat()));
    page.section(
        "Open gates",
        details.iter().map(|gate| decision::gate_entry(gate, decided.record.body.strict, false)),
    );
    page.section("Changes of signers", [Block::List(standing.signer_changes())]);
    page
}
