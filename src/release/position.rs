//! Where a commit stands in the history, for a check that is about to decide on it.

use super::authors::{Bars, bars, commits_since};
use super::checks::Checks;
use super::class::TagClass;
use super::decision::DecisionOutcome;
use super::history::{Failing, History};
use super::obstacle::{Approvers, Obstacle};
use super::order::{NextVersion, Slot};
use crate::error::Result;
use crate::record::public_key::Fingerprint;
use crate::record::signers::Role;
use crate::record::statement::NamedCommit;
use crate::repo::Id;
use crate::terms::ProjectName;
use crate::versions::{TagPattern, natural_order};

/// What a new decision on a commit would build on.
pub struct Position<'h> {
    pub history: &'h History<'h>,
    pub checks: Checks,
    pub project: ProjectName,
    /// The name that `--as` gave.
    pub intended: Option<String>,
    /// The name that it is checked under: `intended`, or else the commit's own release tag.
    pub name: Option<String>,
    pub slot: Slot,
    /// Where the changes are measured from: `--since`, or else the predecessor's decision.
    pub since: Option<NamedCommit>,
    /// The project's tags since the predecessor that do not verify.
    pub ungated: Vec<&'h Failing>,
}

impl<'h> Position<'h> {
    /// Finds the commit's place among the project's releases.
    ///
    /// Without `intended`, a release tag on the commit itself gives the name, as when CI runs on a tag.
    pub fn find(
        history: &'h History<'h>,
        commit: Id,
        project: &ProjectName,
        own_pattern: &TagPattern,
        intended: Option<String>,
        stated_since: Option<NamedCommit>,
    ) -> Result<Self> {
        let mut own = history.releases_on(commit)?;
        own.retain(|each| each.project == *project && each.class == TagClass::Release);
        own.retain(|each| !history.state.is_name_withdrawn(project, &each.tag.name));
        let tagged = own.iter().map(|each| each.tag.name.clone()).max_by_key(|name| natural_order(name).0);
        let name = intended.clone().or(tagged);
        let next = name.clone().map_or(NextVersion::Guessed, NextVersion::Named);
        let slot = history.slot_under(commit, project, &next, own_pattern)?;
        let last = slot.predecessor.as_ref();
        let since = stated_since.or(last.map(|last| NamedCommit { name: last.name.clone(), commit: last.decided }));
        let mut ungated: Vec<_> = history.failing_before(commit, last.map(|last| last.commit)).collect();
        ungated.retain(|failing| failing.project == *project && history.acknowledged_by(&failing.tag).is_none());
        // The adopting commit is often tagged before anything is checked. With nothing earlier, that hides nothing.
        if last.is_none() && matches!(ungated[..], [Failing { code: "no-decision", .. }]) {
            ungated.clear();
        }
        Ok(Self {
            history,
            checks: history.checks(commit)?,
            project: project.clone(),
            intended,
            name,
            slot,
            since,
            ungated,
        })
    }

    /// The commit that is being checked.
    pub fn commit(&self) -> Id {
        self.checks.commit
    }

    /// Whether the changes take in all since the predecessor. In a first release every file sets
    /// off triggers and risks, so where there are any, `--since` would leave some out.
    pub fn covers_predecessor(&self, has_triggers: bool) -> bool {
        let graph = self.history.graph;
        match (&self.since, &self.slot.predecessor) {
            (Some(since), Some(last)) => graph.covers(self.commit(), since.commit, last.commit),
            (Some(since), None) => !has_triggers && !graph.reaches(since.commit, self.commit()),
            (None, _) => true,
        }
    }

    /// The outcome of the release that the commit already is. Another decision could only do harm,
    /// unless it is for another name.
    pub fn already_released(&self) -> Result<Option<DecisionOutcome>> {
        if self.intended.as_ref().is_some_and(|name| self.history.state.release(name).is_none()) {
            return Ok(None);
        }
        Ok(self.history.released_as(self.commit(), &self.project)?.map(|decision| decision.outcome()))
    }

    /// What says that this clone lacks an earlier release, so that a decision would be made in vain.
    pub fn unfetched(&self) -> Option<Obstacle> {
        self.history.unfetched(self.commit(), self.slot.predecessor.as_ref().map(|last| last.commit))
    }

    /// Who could sign a new decision off in this role, with nobody having signed yet.
    pub fn approvers(&self, role: Role) -> Result<Approvers> {
        let (history, last) = (self.history, self.slot.predecessor.as_ref());
        let mut barred = Bars::new();
        if history.terms().quorums(&self.project).not_authors {
            let commits = commits_since(history.graph, last.map(|last| last.decided), self.commit());
            let mailmap_of = history.mailmap_commit(last).unwrap_or(self.commit());
            barred = bars(history.source, &commits, mailmap_of, &history.terms().signers)?;
        }
        Ok(Approvers::among(&history.terms().signers, role, &barred, &[]))
    }

    /// The name of the key's signer, if it may decide here. A key that the files propose may, and
    /// its decision counts once the key does.
    pub fn decider(&self, key: &Fingerprint) -> Result<Result<String, Obstacle>> {
        let files = self.history.source.settings(self.commit())?;
        let proposed = self.history.proposed(self.commit(), &files, Some((&self.project, &self.slot)))?;
        let mut lists = [&self.history.terms().signers].into_iter().chain(&proposed.signers);
        Ok(match lists.find_map(|signers| signers.granting(key, Role::Decide)) {
            Some(signer) => Ok(signer.name.clone()),
            None => Err(self.history.lacks_role(key, &[Role::Decide])),
        })
    }
}
