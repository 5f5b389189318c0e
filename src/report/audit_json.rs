//! The JSON of `verify` and `status`.

use serde_json::{Value, json};

use super::obstacles::wording;
use super::{release, remarks};
use crate::actions::audit::{Audit, AuditState};
use crate::bump::BumpedFile;
use crate::ledger::{Attachment, Withdrawn};
use crate::record::sign_offs::CountedSignOff;
use crate::record::signers::Role;
use crate::record::statement::Subject;
use crate::release::{Decision, Inherited};

/// One item of the list `signOffs`, which `log` prints too.
pub fn sign_off(CountedSignOff { role, signer, delegate, record, .. }: &CountedSignOff) -> Value {
    json!({
        "type": if *role == Role::Approve { "approval" } else { "override" },
        "record": record.id,
        "decision": record.body.decision,
        "signer": signer,
        "delegate": delegate,
        "key": record.key,
        "time": record.body.time,
        "reason": record.body.reason,
        "openGates": record.body.open_gates,
    })
}

/// One item of the list `withdrawals`.
pub fn withdrawal(Withdrawn { id, body, .. }: &Withdrawn) -> Value {
    json!({ "record": id, "signer": body.signer, "time": body.time, "reason": body.reason })
}

/// One item of the list `artifacts`.
pub fn artifact(file: &Subject) -> Value {
    json!({ "name": file.name, "sha256": file.digest.sha256 })
}

fn attachment(attachment: &Attachment) -> Value {
    json!({
        "entry": attachment.id,
        "signer": attachment.signer,
        "time": attachment.body.time,
        "bound": attachment.is_bound(),
        "artifacts": attachment.body.artifacts.iter().map(artifact).collect::<Value>(),
        "signOffs": attachment.sign_offs.iter().map(sign_off).collect::<Value>(),
    })
}

fn bump(Inherited { from, files }: &Inherited) -> Value {
    let file = |file: &BumpedFile| {
        let (from, to) = file.versions.clone().unzip();
        json!({ "path": file.path, "from": from, "to": to })
    };
    json!({ "of": from.to_string(), "files": files.iter().map(file).collect::<Value>() })
}

fn later_check(decision: &Decision) -> Value {
    json!({
        "record": decision.id,
        "signer": decision.signer,
        "time": decision.body.time,
        "verdict": decision.body.verdict,
        "openGates": decision.body.open_gate_ids(),
    })
}

/// One item of the list `releases`. Every key is always there, and is null or empty if it does not apply.
pub fn audit(audit: &Audit) -> Value {
    let assessment = &audit.assessment;
    let decision = assessment.decision.as_deref();
    let anchor = decision.and_then(|decision| decision.old.as_ref()).map(|old| old.anchor).or(assessment.root);
    let record = decision.map(|decision| &*decision.body);
    let artifacts = assessment.artifacts.iter().map(artifact);
    let (mut problems, mut obstacles) = (Vec::new(), Vec::new());
    for obstacle in &assessment.obstacles {
        let words = wording(obstacle, Some(&assessment.target));
        problems.extend((audit.state() != AuditState::BeforeAdoption).then(|| words.to_string()));
        obstacles.push(json!({ "code": obstacle.code(), "cause": words.cause, "nextStep": words.next_step }));
    }
    json!({
        "tag": audit.tag(),
        "commit": assessment.target.commit.to_string(),
        "project": assessment.target.project,
        "state": release::state_name(audit.state()).replace(' ', "-"),
        "releasable": assessment.is_releasable(),
        "verdict": record.map(|record| record.verdict),
        "outcome": release::bare_outcome(assessment),
        "exception": super::exceptions::of(audit).is_some(),
        "openGates": decision.map(Decision::exceptional_gate_ids).unwrap_or_default(),
        "record": decision.map(|decision| decision.id),
        "bump": assessment.inherited.as_ref().map(bump),
        "releaseRecord": assessment.entered.map(|entered| entered.id),
        "ledger": audit.ledger.map(|tip| tip.to_string()),
        "format": record.map(|record| record.format),
        "predecessor": assessment.predecessor.as_ref().map(|last| &last.name),
        "signer": decision.map(|decision| json!({ "name": decision.signer, "key": decision.key })),
        "time": record.map(|record| record.time),
        "root": assessment.root.map(|root| root.to_string()),
        "anchor": anchor.map(|anchor| anchor.to_string()),
        "criteria": record.map(|record| &record.criteria),
        "evidence": record.map_or(&[][..], |record| &record.evidence),
        "artifacts": artifacts.collect::<Value>(),
        "attachments": assessment.attachments.iter().map(attachment).collect::<Value>(),
        "summary": record.map(|record| &record.summary),
        "gates": record.map_or(&[][..], |record| &record.gates),
        "signOffs": decision.iter().flat_map(|decision| &decision.sign_offs).map(sign_off).collect::<Value>(),
        "authors": audit.authors,
        "requirements": audit.rerun.as_ref().map(|rerun| &rerun.particulars.requirements),
        "risks": audit.rerun.as_ref().map(|rerun| &rerun.particulars.risks),
        "earlierNoGos": assessment.earlier_no_gos.iter().map(|other| json!(other.id)).collect::<Value>(),
        "laterChecks": assessment.later_checks.iter().map(|later| later_check(later)).collect::<Value>(),
        "withdrawals": assessment.withdrawals().map(withdrawal).collect::<Value>(),
        "acknowledgedBy": audit.acknowledged_by,
        "edits": audit.edits,
        "replayedFrom": release::replayed_from(audit),
        "obstacles": obstacles,
        "problems": problems,
        "notes": remarks::notes(assessment),
    })
}
