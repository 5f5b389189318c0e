//! What the records on one commit amount to: which decision rules, and what it still lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::chain::Terms;
use super::settings::{ProjectName, Settings};
use super::tag::pins;
use crate::digest::Digest;
use crate::error::Error;
use crate::gates::Verdict;
use crate::record::envelope::Rejection;
use crate::record::signers::{self, Role};
use crate::record::statement::{DecisionRecord, Predicate, SignOff, Subject};
use crate::record::store::Note;
use crate::repo::{Id, Tag, parse_id};
use crate::words::{count, list, short, some_of};

const FETCH: &str = "Fetch the records with `release-gate sync --fetch`.";
const CHECK_AGAIN: &str = "Run `release-gate check` on it again.";

#[derive(Debug, Clone)]
pub struct Signed<T> {
    pub id: Digest,
    pub key: String,
    pub signer: String,
    pub body: T,
}

#[derive(Debug, Clone)]
pub struct Decided {
    pub record: Signed<DecisionRecord>,
    pub artifacts: Vec<Subject>,
    /// Signed by a key that only this commit lists, and not yet approved.
    pub is_pending: bool,
}

/// Why a commit may not be released.
#[derive(Debug, Clone, PartialEq)]
pub struct Obstacle {
    pub cause: String,
    pub next_step: String,
    /// The records are sound, and this role's signature is what they lack.
    pub needs: Option<Role>,
}

impl Obstacle {
    pub fn new(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self { cause: cause.into(), next_step: next_step.into(), needs: None }
    }
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}. {}", self.cause, self.next_step)
    }
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::new(error.causes.join("; "), error.next_step.unwrap_or_default())
    }
}

#[derive(Clone)]
pub struct Standing {
    pub commit: Id,
    pub project: ProjectName,
    pub own: Arc<Settings>,
    pub terms: Terms,
    /// Oldest first.
    pub decisions: Vec<Decided>,
    /// Each with its role: approve or override. Oldest first.
    pub sign_offs: Vec<(Role, Signed<SignOff>)>,
    pub rejected: BTreeMap<Rejection, u64>,
}

impl Standing {
    pub fn new(commit: Id, project: ProjectName, own: Arc<Settings>, terms: Terms, note: Note) -> Self {
        let mut standing = Self {
            commit,
            project,
            own: own.clone(),
            terms,
            decisions: Vec::new(),
            sign_offs: Vec::new(),
            rejected: note.rejected,
        };
        for record in note.records {
            let (id, key) = (record.id, record.key);
            let with_role = |signers: &signers::Signers, role| {
                signers.find(&key).filter(|signer| signer.roles.contains(&role)).map(|signer| signer.name.clone())
            };
            let trusted = |role| with_role(&standing.terms.signers, role);
            let signed_off =
                |role, body| trusted(role).map(|signer| (role, Signed { id, key: key.clone(), signer, body }));
            let is_kept = match record.statement.predicate {
                Predicate::Decision(body) if body.project != standing.project => true,
                Predicate::Decision(body) => {
                    let signer = trusted(Role::Decide).or_else(|| with_role(own.valid_signers()?, Role::Decide));
                    let (is_pending, artifacts) =
                        (trusted(Role::Decide).is_none(), record.statement.subject.into_iter().skip(1).collect());
                    let decided = signer.map(|signer| Decided {
                        record: Signed { id, key: key.clone(), signer, body: *body },
                        artifacts,
                        is_pending,
                    });
                    decided.map(|decided| standing.decisions.push(decided)).is_some()
                }
                Predicate::Approval(body) => {
                    signed_off(Role::Approve, body).map(|entry| standing.sign_offs.push(entry)).is_some()
                }
                Predicate::Override(body) => {
                    signed_off(Role::Override, body).map(|entry| standing.sign_offs.push(entry)).is_some()
                }
            };
            if !is_kept {
                *standing.rejected.entry(Rejection::LacksRole).or_default() += 1;
            }
        }
        standing
            .decisions
            .sort_by_key(|decided| (decided.record.body.supersedes.len(), decided.record.body.time, decided.record.id));
        standing.sign_offs.sort_by_key(|(_, signed)| (signed.body.time, signed.id));
        for index in 0..standing.decisions.len() {
            let is_approved = standing.lacking_approvals(standing.decisions[index].record.id) == 0;
            standing.decisions[index].is_pending &= !is_approved;
        }
        standing
    }

    pub fn trusted(&self) -> impl Iterator<Item = &Decided> + Clone {
        self.decisions.iter().filter(|decided| !decided.is_pending)
    }

    /// Those of `among` that none of them supersedes.
    pub fn unsuperseded<'a>(among: impl Iterator<Item = &'a Decided> + Clone) -> impl Iterator<Item = &'a Decided> {
        let superseded: BTreeSet<_> = among.clone().flat_map(|decided| &decided.record.body.supersedes).collect();
        among.filter(move |decided| !superseded.contains(&decided.record.id))
    }

    /// Of twins, the one that was signed off stands, so that a late twin does not undo it.
    fn worst<'a>(&self, among: impl Iterator<Item = &'a Decided> + Clone) -> Option<&'a Decided> {
        Self::unsuperseded(among).max_by_key(|Decided { record, .. }| {
            (record.body.verdict, record.body.open_gates().count(), self.sign_offs_of(record.id).count(), record.id)
        })
    }

    pub fn ruling(&self) -> Option<&Decided> {
        self.worst(self.trusted())
    }

    /// The decision that would rule if a new key were approved. Sign-offs are for this one.
    pub fn latest(&self) -> Option<&Decided> {
        self.worst(self.decisions.iter())
    }

    /// The ruling decision, or else one that awaits the approval of its key.
    pub fn in_question(&self) -> Option<&Decided> {
        self.ruling().or(self.latest())
    }

    pub fn sign_offs_of(&self, decision: Digest) -> impl Iterator<Item = &(Role, Signed<SignOff>)> {
        self.sign_offs.iter().filter(move |(_, signed)| signed.body.decision == decision)
    }

    fn keys_that(&self, role: Role, decision: Digest) -> BTreeSet<&str> {
        self.sign_offs_of(decision)
            .filter(|(signed_as, _)| *signed_as == role)
            .map(|(_, signed)| signed.key.as_str())
            .collect()
    }

    pub fn lacking_approvals(&self, decision: Digest) -> usize {
        self.terms.approvals_required().saturating_sub(self.keys_that(Role::Approve, decision).len())
    }

    pub fn is_overridden(&self, decision: Digest) -> bool {
        !self.keys_that(Role::Override, decision).is_empty()
    }

    /// An overridden no-go stays a no-go.
    pub fn verdict_in_words(&self) -> String {
        let Some(Decided { record, .. }) = self.in_question() else { return "no decision".into() };
        let how = match record.body.verdict {
            Verdict::NeedsPerson if self.lacking_approvals(record.id) == 0 => ", approved",
            Verdict::NeedsPerson | Verdict::NoGo if self.is_overridden(record.id) => ", released by override",
            _ => "",
        };
        format!("{}{how}", record.body.verdict.name())
    }

    /// Worked out here, whatever the decision says.
    pub fn signer_changes(&self) -> Vec<String> {
        self.terms.signers.changes_to(&self.own.valid_signers().cloned().unwrap_or_default())
    }

    /// `None` if the signatures make the commit releasable. The replay is not judged here.
    pub fn obstacle(&self) -> Option<Obstacle> {
        match self.in_question() {
            Some(decided) => self.unsound(decided).or_else(|| self.unsigned(decided)),
            None if self.rejected.is_empty() => Some(Obstacle::new(
                "no decision is recorded on it",
                format!("{FETCH} If there are none, run `release-gate check` on it."),
            )),
            None => Some(Obstacle::new(
                format!("no trusted decision is recorded on it: {}", list(self.ignored())),
                format!(
                    "The keys that count are those of {}. Have one with the role `decide` run `release-gate check` on \
                     it.",
                    self.terms.anchor_name
                ),
            )),
        }
    }

    pub fn ignored(&self) -> impl Iterator<Item = String> {
        self.rejected.iter().map(|(rejection, lines)| format!("{} {}", count(lines, "line"), rejection.words()))
    }

    /// What no signature can mend.
    pub fn unsound(&self, Decided { record, .. }: &Decided) -> Option<Obstacle> {
        let (decision, expected, anchor) = (&record.body, self.terms.to_record(), &self.terms.anchor_name);
        let is_absent = |id: &&Digest| self.decisions.iter().all(|other| other.record.id != **id);
        if self.own.valid_criteria(&self.project).map(|loaded| loaded.sha256) != Some(decision.criteria.sha256) {
            Some(Obstacle::new("its decision was made under criteria other than the commit's own", CHECK_AGAIN))
        } else if self.own.valid_signers().is_none() {
            Some(Obstacle::new(
                format!("it has no valid {}", signers::PATH),
                "Restore that file, and check the new commit.",
            ))
        } else if (decision.anchor.signers, decision.anchor.criteria) != (expected.signers, expected.criteria) {
            let named = short(&decision.anchor.commit);
            Some(match parse_id(&decision.root) == Some(self.terms.root) {
                true => Obstacle::new(
                    format!("its decision takes its signers and criteria from {named}, but {anchor} gives others"),
                    format!("Restore any deleted release tag. {FETCH} Then check again."),
                ),
                false => Obstacle::new(
                    format!(
                        "its decision stands on a second root, {}, while trust starts at {}",
                        short(&decision.root),
                        short(self.terms.root)
                    ),
                    "If the maintainers started trust afresh there, name that commit with --trust. Otherwise fetch \
                     the tags and records, and check again.",
                ),
            })
        } else {
            decision.supersedes.iter().find(is_absent).map(|id| {
                Obstacle::new(format!("the earlier decision {} on it is missing or was changed", id.short()), FETCH)
            })
        }
    }

    /// The signatures that a sound decision still lacks.
    pub fn unsigned(&self, Decided { record, .. }: &Decided) -> Option<Obstacle> {
        let (verdict, lacking, is_overridden) =
            (record.body.verdict, self.lacking_approvals(record.id), self.is_overridden(record.id));
        let open = some_of(&record.body.open_gates().map(|gate| &gate.id).collect::<Vec<_>>());
        let (role, cause) = match verdict {
            Verdict::NoGo if !is_overridden => (Role::Override, format!("its decision is a no-go ({open})")),
            _ if lacking == 0 => return None,
            Verdict::NeedsPerson if !is_overridden => (
                Role::Approve,
                format!("its decision needs a person ({open}), and lacks {}", count(lacking, "approval")),
            ),
            _ if !self.signer_changes().is_empty() => (
                Role::Approve,
                format!("it changes the signers, which no override covers, and lacks {}", count(lacking, "approval")),
            ),
            _ => return None,
        };
        Some(Obstacle { needs: Some(role), ..Obstacle::new(cause, self.who_can(role, Some(record.id))) })
    }

    /// Names those who have the role and have not yet signed.
    pub fn who_can(&self, role: Role, decision: Option<Digest>) -> String {
        let signed = decision.map(|decision| self.keys_that(role, decision)).unwrap_or_default();
        let names: Vec<_> = self
            .terms
            .signers
            .with_role(role)
            .filter(|signer| !signed.contains(signer.key.fingerprint.as_str()))
            .map(|signer| signer.name.as_str())
            .collect();
        let project = self.project.as_ref().map(|name| format!(" --project {name}")).unwrap_or_default();
        let command = format!("`release-gate {role} {}{project} --reason \"...\"`", short(self.commit));
        match (role, names.is_empty()) {
            (_, true) => format!(
                "No further signer of {} has the role `{role}`, so fix what is open and check again.",
                self.terms.anchor_name
            ),
            (Role::Override, _) => format!("Fix it and check again, or ask {} to run {command}.", names.join(" or ")),
            _ => format!("Ask {} to run {command}.", names.join(" or ")),
        }
    }

    pub(super) fn tag_fault(&self, tag: &Tag, absent_pins: &[Digest]) -> Option<Obstacle> {
        if let Some(pin) = absent_pins.first() {
            return Some(Obstacle::new(
                format!("the record {} that the tag names is missing or was changed", pin.short()),
                FETCH,
            ));
        }
        let is_trusted = |pin: &Digest| {
            self.trusted().any(|decided| decided.record.id == *pin)
                || self.sign_offs.iter().any(|(_, signed)| signed.id == *pin)
        };
        let untrusted = |pin: Digest| {
            Obstacle::new(
                format!("the tag names the record {}, which no trusted key signed for it", pin.short()),
                "Delete the tag, and make it with `release-gate tag`.",
            )
        };
        self.obstacle().or_else(|| pins(&tag.message).find(|pin| !is_trusted(pin)).map(untrusted))
    }
}
