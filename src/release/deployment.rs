//! "May it go there now?" It must verify, and the ledger must admit its deployment.

use super::assessment::Assessment;
use super::authors::{Bars, bars, commits_since};
use super::history::History;
use super::obstacle::{Approvers, Obstacle};
use super::sign_off::Signable;
use super::withdrawal::trees_of;
use crate::environments::UnmetRule;
use crate::error::Result;
use crate::ledger::{self, Fault};
use crate::record::entry::{Entry, Event, Text};
use crate::record::events::{Destination, NewDeployment, Place};
use crate::record::note::Note;
use crate::record::sign_offs::CountedSignOff;
use crate::record::signers::{Role, SignerId};
use crate::record::statement::Subject;
use crate::terms::ProjectName;
use crate::words::fold;

/// What the job adds to what the records say.
#[derive(Default)]
pub struct DeployJob {
    pub artifacts: Vec<Subject>,
    pub has_command: bool,
    pub offline: Option<String>,
}

impl History<'_> {
    /// The project's environment of this name, in whatever letter case.
    pub fn place(&self, project: &ProjectName, typed: &str) -> Result<Place, Obstacle> {
        let known: Vec<_> = self.terms().places().filter(|place| place.project == *project).collect();
        let found = known.iter().find(|place| fold(&place.environment) == fold(typed)).cloned();
        found.ok_or_else(|| Obstacle::no_environment(typed, known))
    }

    /// Those who may not sign anything off for this release or commit, under `approvals.notAuthors`.
    pub fn bars_for(&self, found: &Assessment) -> Result<Bars> {
        if !self.terms().quorums(&found.target.project).not_authors || !self.has_ancestry() {
            return Ok(Bars::new());
        }
        let predecessor = found.predecessor.as_ref();
        let decided = found.decision.as_ref().map_or(found.target.commit, |decision| decision.commit);
        let commits = commits_since(self.graph, predecessor.map(|last| last.decided), decided);
        bars(self.source, &commits, self.mailmap_commit(predecessor).unwrap_or(decided), &self.terms().signers)
    }

    /// The sign-offs that count for this destination today, less those of barred signers.
    pub fn sign_offs_for(&self, to: &Destination, bars: &Bars) -> Vec<CountedSignOff> {
        let mut sign_offs = ledger::sign_offs_for(&self.state, to, self.now);
        sign_offs.retain(|sign_off| !bars.contains_key(&SignerId::of(&sign_off.signer)));
        sign_offs
    }

    /// What a person would sign in this role, to add to the sign-offs `so_far`.
    pub fn signable_beside(&self, found: &Assessment, role: Role, so_far: &[CountedSignOff]) -> Result<Signable> {
        let bars = self.bars_for(found)?;
        let ask = Approvers::among(&self.terms().signers, role, &bars, so_far);
        Ok(Signable { role, commit: found.target.commit, decision: None, proposed: Default::default(), ask, bars })
    }

    /// The first obstacle to a release that also stops this deployment, whatever the environment's rules say.
    ///
    /// An untagged commit that has run there was releasable then, so only a withdrawal stops going back to it.
    pub fn obstacle_to_deploying(&self, found: &Assessment, to: &Destination) -> Option<Obstacle> {
        let is_going_back = self.state.deployments.time_run(to, self.now).is_some() && found.target.tag.is_none();
        let matters = |obstacle: &&Obstacle| match obstacle {
            Obstacle::Withdrawn { .. } => true,
            // The environment's own rules ask about that, and an override answers it.
            Obstacle::Frozen(_) if found.target.tag.is_none() => false,
            _ => !is_going_back,
        };
        found.obstacles.iter().find(matters).cloned()
    }

    /// The entry for a deployment, yet to be signed. It rests on every sign-off that counts.
    pub fn draft_deployment(&self, found: &Assessment, to: &Destination, job: DeployJob) -> Result<Entry> {
        let release = found.target.tag.as_ref().map(|tag| tag.name.clone());
        let decided = found.decision.iter().map(|decision| decision.commit);
        let trees = trees_of(self.source, &decided.chain([to.commit]).collect::<Vec<_>>())?;
        let is_going_back = self.state.deployments.time_run(to, self.now).is_some();
        let decision = found.decision.as_ref().filter(|_| release.is_none() && !is_going_back);
        let (mut records, mut texts) = (Note::default(), Vec::new());
        if let Some(decision) = decision {
            records = self.source.note(decision.commit)?.only(&decision.rests_on());
            let files = self.source.settings(to.commit)?;
            texts.extend(files.valid_criteria(&to.place.project).cloned().map(Text::Criteria));
        }
        let sign_offs = self.sign_offs_for(to, &self.bars_for(found)?);
        let new = NewDeployment {
            to: to.clone(),
            release,
            decision: decision.map(|decision| decision.id),
            trees,
            artifacts: job.artifacts,
            sign_offs: sign_offs.iter().map(|sign_off| sign_off.record.id).collect(),
            has_command: job.has_command,
            offline: job.offline,
            time: self.now,
        };
        Ok(Entry::draft(self.state.start(), Event::Deploy(new), records, texts))
    }

    /// What the environment's rules hold against it now. What no approval can mend comes first.
    pub fn lacks_for(&self, found: &Assessment, to: &Destination) -> Result<Vec<UnmetRule>> {
        let draft = self.draft_deployment(found, to, DeployJob::default())?;
        Ok(match ledger::admit(&self.state, &draft, &self.pinned) {
            Ok(_) => Vec::new(),
            Err(Fault::Undeployable(lacks)) => lacks,
            Err(_) => vec![UnmetRule::NotReleasable],
        })
    }

    /// The refusal for what the environment's rules hold against the deployment, with who can answer the first of
    /// it.
    pub fn environment_obstacle(&self, found: &Assessment, to: &Destination) -> Result<Option<Obstacle>> {
        let lacks = self.lacks_for(found, to)?;
        let Some(first) = lacks.first() else { return Ok(None) };
        let role = if first.can_be_overridden() { Role::Override } else { Role::Approve };
        let ask = self.signable_beside(found, role, &self.sign_offs_for(to, &self.bars_for(found)?))?.ask;
        Ok(Some(Obstacle::Undeployable { environment: to.place.environment.clone(), lacks, ask }))
    }
}
