//! Records that `release-gate` would not write, but that whoever holds a key can sign.

use release_gate::digest::Digest;
use release_gate::gates::{Status, Verdict};
use release_gate::record::statement::{DecisionRecord, EarlierRelease, NamedCommit, Predicate, Seen, SeenAs};
use release_gate::repo::Id;

use crate::model::memory::{Memory, Record, fingerprint};

/// The record with one claim changed. `None` if its kind makes no such claim.
pub fn forged(memory: &Memory, mut record: Record, claim: &str, value: &str) -> Option<Record> {
    let named = Named { memory, value };
    match (claim, record.predicate.as_mut()?) {
        ("key", _) => record.key = fingerprint(value),
        ("saw-later", predicate) => seen_in(predicate)?.later = named.decisions(),
        ("saw-verified", predicate) => seen_in(predicate)?.earlier = named.seen_as(SeenAs::Verified),
        ("saw-withdrawn", predicate) => seen_in(predicate)?.earlier = named.seen_as(SeenAs::Withdrawn),
        ("saw-ungated", predicate) => seen_in(predicate)?.earlier = named.seen_as(SeenAs::Ungated),
        ("saw-passed-over", predicate) => seen_in(predicate)?.earlier = named.seen_as(SeenAs::PassedOver),
        ("saw-withdrawals", predicate) => seen_in(predicate)?.withdrawals = named.withdrawals(),
        (_, Predicate::Decision(decision)) => forge_decision(decision, claim, &named)?,
        ("format", Predicate::Approval(sign_off) | Predicate::Override(sign_off)) => {
            (sign_off.format, sign_off.saw, sign_off.on_behalf_of) = (1, Seen::default(), None);
        }
        ("for", Predicate::Approval(sign_off) | Predicate::Override(sign_off)) => {
            sign_off.on_behalf_of = Some(value.into());
        }
        ("project", Predicate::Release(release)) => release.project = named.project(),
        ("tag", Predicate::Release(release)) => release.tag = value.into(),
        ("decisions-seen", Predicate::Release(release)) => release.decisions_seen = named.decisions(),
        ("signers-of", Predicate::Withdrawal(withdrawal)) => withdrawal.by.signers_of = named.id()?,
        ("signers-of", Predicate::Lift(lift)) => lift.by.signers_of = named.id()?,
        _ => return None,
    }
    Some(record)
}

fn seen_in(predicate: &mut Predicate) -> Option<&mut Seen> {
    match predicate {
        Predicate::Decision(decision) => Some(&mut decision.saw),
        Predicate::Approval(sign_off) | Predicate::Override(sign_off) => Some(&mut sign_off.saw),
        Predicate::Release(release) => Some(&mut release.saw),
        Predicate::Withdrawal(_) | Predicate::Lift(_) => None,
    }
}

fn forge_decision(decision: &mut DecisionRecord, claim: &str, named: &Named) -> Option<()> {
    match claim {
        "root" => decision.root = named.id()?,
        "anchor" => decision.anchor.commit = named.id()?,
        "criteria-from" => decision.anchor.criteria_from = named.id()?,
        "copies" => decision.anchor.copies = named.commit(),
        "last-release" => decision.last_release = named.commit(),
        "since" => decision.since = named.commit(),
        "supersedes" => decision.supersedes = named.decisions(),
        "project" => decision.project = named.project(),
        "rules" => decision.rules.values_mut().for_each(|version| *version = named.value.parse().unwrap()),
        "verdict" => decision.verdict = Verdict::Go,
        "gates" => {
            decision.verdict = Verdict::Go;
            decision.gates.iter_mut().for_each(|gate| gate.status = Status::Met);
        }
        "format" => {
            decision.format = 1;
            decision.saw = Seen::default();
            decision.before_adoption = None;
            decision.open_items = None;
            decision.kept_class.clear();
            decision.rules.clear();
        }
        _ => return None,
    }
    Some(())
}

/// The value of a claim: mostly the number of a commit, or `none`.
struct Named<'a> {
    memory: &'a Memory,
    value: &'a str,
}

impl Named<'_> {
    fn id(&self) -> Option<Id> {
        Some(self.memory.commits[self.value.parse::<usize>().ok()?].id)
    }

    fn commit(&self) -> Option<NamedCommit> {
        Some(NamedCommit { name: format!("v{}", self.value), commit: self.id()? })
    }

    fn project(&self) -> Option<String> {
        (self.value != "none").then(|| self.value.into())
    }

    fn seen_as(&self, state: SeenAs) -> Vec<EarlierRelease> {
        let seen = self.commit().map(|NamedCommit { name, commit }| EarlierRelease { tag: name, commit, state });
        seen.into_iter().collect()
    }

    fn decisions(&self) -> Vec<Digest> {
        self.records(|predicate| matches!(predicate, Predicate::Decision(_)))
    }

    fn withdrawals(&self) -> Vec<Digest> {
        self.records(|predicate| matches!(predicate, Predicate::Withdrawal(_) | Predicate::Lift(_)))
    }

    fn records(&self, is_wanted: fn(&Predicate) -> bool) -> Vec<Digest> {
        let on_commit = self.memory.records.iter().filter(|(_, record)| Some(record.commit) == self.id());
        let wanted = on_commit.filter(|(_, record)| record.predicate.as_ref().is_some_and(is_wanted));
        wanted.map(|(&id, _)| id).collect()
    }
}
