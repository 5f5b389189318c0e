//! What the admitted entries add up to.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use jiff::Timestamp;

use super::attachments::Attachment;
use crate::criteria::Criteria;
use crate::digest::Digest;
use crate::environments::{Deployments, Freeze, Progress};
use crate::gates::{Verdict, is_looser};
use crate::record::entry::{Entry, Event, LiftedBy, WithdrawalEvent};
use crate::record::events::NewDeployment;
use crate::repo::Id;
use crate::terms::{ProjectName, Terms};
use crate::versions::VersionOrder;

/// What the ledger says so far. Only `apply` changes it, and only `admit` makes the `Change` that `apply` takes.
#[derive(Clone, Default)]
pub struct State {
    /// The admitted starts, oldest first. Each after the first is a break in trust.
    pub starts: Vec<Started>,
    /// The id of the last start or terms entry. Approvals of new terms name it.
    pub agreed: Digest,
    pub terms: Arc<Terms>,
    /// All the terms that there have been, oldest first.
    pub past: Vec<Agreed>,
    /// Every release, in the ledger's order. A withdrawn one stays, so that its name cannot be used again.
    pub releases: Vec<Arc<Release>>,
    pub withdrawals: Vec<Withdrawn>,
    pub freezes: Vec<Freeze>,
    pub attachments: Vec<Attachment>,
    pub deployments: Deployments,
    names: HashMap<String, Arc<Release>>,
    /// Each line's last release that was within the criteria.
    lines: HashMap<Line, Arc<Release>>,
    /// The admitted entries, and the sign-offs that releases rest on.
    used: HashSet<Digest>,
}

/// An admitted start.
#[derive(Clone)]
pub struct Started {
    pub entry: Entry,
    pub root: Id,
    pub terms: Arc<Terms>,
}

impl Started {
    /// Whether it lists a history of format 1 or 2.
    pub fn is_imported(&self) -> bool {
        matches!(&self.entry.body.event, Event::Start(start) if start.old.is_some())
    }
}

/// Terms, from the moment that they came into force.
#[derive(Clone)]
pub struct Agreed {
    pub terms: Arc<Terms>,
    /// The commit whose files proposed them.
    pub commit: Id,
    /// How many releases came before them.
    pub releases: usize,
}

/// A name that has been entered.
pub struct Release {
    pub name: String,
    pub version: VersionOrder,
    pub commit: Id,
    pub project: ProjectName,
    pub decision: Digest,
    /// The commit that the decision is on. It differs from `commit` where the release is a bump.
    pub decided: Id,
    pub criteria: Arc<Criteria>,
    /// The terms that were in force when it was entered.
    pub terms: Arc<Terms>,
    /// Its criteria were no looser than the terms' or its line's.
    pub is_within: bool,
    /// Its verdict, if it took sign-offs.
    pub signed_off_as: Option<Verdict>,
    /// `None` for a release from before the ledger, which the start lists.
    pub entry: Option<Entry>,
    /// How many releases came before it.
    pub position: usize,
}

/// A project, a prefix and the first two numbers of a version.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Line(ProjectName, VersionOrder);

impl Line {
    /// The line that a version belongs to. v1.4, v1.4.0 and v1.4.2 share one.
    pub fn of(project: &ProjectName, version: &VersionOrder) -> Self {
        Self(project.clone(), version.first_two())
    }
}

/// A withdrawal that was entered.
#[derive(Clone)]
pub struct Withdrawn {
    /// The id by which a lift names this withdrawal.
    pub id: Digest,
    pub body: Arc<WithdrawalEvent>,
    /// The quorum that ended it. Empty while it is in force.
    pub lifted_by: Vec<LiftedBy>,
}

impl Withdrawn {
    /// Whether it is over.
    pub fn is_lifted(&self) -> bool {
        !self.lifted_by.is_empty()
    }
}

/// What one admitted entry does to the state.
#[derive(Default)]
pub struct StateChange {
    pub(super) start: Option<Started>,
    pub(super) agreed: Option<Digest>,
    pub(super) terms: Option<TermsChange>,
    pub(super) releases: Vec<Release>,
    pub(super) withdrawals: Vec<Withdrawn>,
    pub(super) lifted: Option<LiftedWithdrawal>,
    /// A freeze or an attachment is new, or replaces the one with its id.
    pub(super) freeze: Option<Freeze>,
    pub(super) attachment: Option<Attachment>,
    pub(super) progress: Option<Progress>,
    pub(super) used: Vec<Digest>,
}

/// New terms, and the commit whose files proposed them.
pub(super) struct TermsChange {
    pub terms: Arc<Terms>,
    pub commit: Id,
}

/// The id of a withdrawal, and the quorum that ends it.
pub(super) struct LiftedWithdrawal {
    pub id: Digest,
    pub lifted_by: Vec<LiftedBy>,
}

impl State {
    /// Takes in an entry that `admit` let through, on this very state.
    pub fn apply(&mut self, change: StateChange) {
        self.starts.extend(change.start);
        self.agreed = change.agreed.unwrap_or(self.agreed);
        for release in change.releases.into_iter().map(Arc::new) {
            // Looser criteria were signed off for this one release. Stops the next patch from keeping them unasked.
            if release.is_within {
                self.lines.insert(Line::of(&release.project, &release.version), release.clone());
            }
            self.names.insert(release.name.clone(), release.clone());
            self.releases.push(release);
        }
        if let Some(TermsChange { terms, commit }) = change.terms {
            self.past.push(Agreed { terms: terms.clone(), commit, releases: self.releases.len() });
            self.terms = terms;
        }
        self.withdrawals.extend(change.withdrawals);
        if let Some(LiftedWithdrawal { id, lifted_by }) = change.lifted
            && let Some(withdrawn) = self.withdrawals.iter_mut().find(|withdrawn| withdrawn.id == id)
        {
            withdrawn.lifted_by = lifted_by;
        }
        if let Some(freeze) = change.freeze {
            self.freezes.retain(|known| known.id != freeze.id);
            self.freezes.push(freeze);
        }
        if let Some(attachment) = change.attachment {
            self.attachments.retain(|known| known.id != attachment.id);
            self.attachments.push(attachment);
        }
        change.progress.into_iter().for_each(|progress| self.deployments.apply(progress));
        self.used.extend(change.used);
    }

    /// The id of the start that entries must name.
    pub fn start(&self) -> Option<Digest> {
        self.starts.last().map(|started| started.entry.id)
    }

    /// The release that has this name, withdrawn or not.
    pub fn release(&self, name: &str) -> Option<&Arc<Release>> {
        self.names.get(name)
    }

    /// Whether this entry has counted already, or a release rests on this sign-off.
    pub fn has_used(&self, id: Digest) -> bool {
        self.used.contains(&id)
    }

    /// The project's withdrawals that no lift has ended.
    pub fn withdrawals_in_force<'s>(&'s self, project: &'s ProjectName) -> impl Iterator<Item = &'s Withdrawn> {
        self.withdrawals.iter().filter(|withdrawn| !withdrawn.is_lifted() && withdrawn.body.scope.covers(project))
    }

    /// Whether a withdrawal in force lists the name. Only git can say whether a release has a tree that one lists.
    pub fn is_name_withdrawn(&self, project: &ProjectName, name: &str) -> bool {
        self.withdrawals_in_force(project).any(|withdrawn| withdrawn.body.names.iter().any(|listed| listed == name))
    }

    /// Whether a withdrawal in force lists the deployment's release or its files.
    pub fn withdraws(&self, new: &NewDeployment) -> bool {
        let project = &new.to.place.project;
        let mut trees = self.withdrawals_in_force(project).flat_map(|withdrawn| &withdrawn.body.trees);
        trees.any(|tree| new.trees.contains(tree))
            || new.release.iter().any(|name| self.is_name_withdrawn(project, name))
    }

    /// The freezes that hold in this environment at that time. With no environment, those that stop releases.
    pub fn freezes_on(&self, environment: Option<&str>, time: Timestamp) -> impl Iterator<Item = &Freeze> {
        self.freezes.iter().filter(move |freeze| {
            let is_in_force = freeze.lifts_lacking > 0 && time <= freeze.body.until;
            // A freeze that names no environment stops everything.
            let applies = freeze.body.environment.as_deref().is_none_or(|frozen| Some(frozen) == environment);
            is_in_force && applies
        })
    }

    /// Whether the criteria are no looser than the terms', or than those of the line. So a patch of
    /// 1.4 may keep what 1.4 was held to. A withdrawn release's criteria cannot be kept.
    pub fn is_within(&self, project: &ProjectName, line: Option<&Line>, criteria: &Criteria) -> bool {
        if !self.terms.is_looser(project, criteria) {
            return true;
        }
        let Some(last) = line.and_then(|line| self.lines.get(line)) else { return false };
        !self.is_name_withdrawn(project, &last.name) && !is_looser(&last.criteria, criteria)
    }
}
