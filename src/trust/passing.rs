//! What becomes of a decision that passed over a release on its own ancestry.
//!
//! Two promises meet here. Hiding a tag from the clone that decides must gain nothing, and a tag
//! that is made later must break nothing. Only signed records can tell the two apart.

use std::sync::Arc;

use super::assessment::Remark;
use super::authority::Terms;
use super::decision::Decision;
use super::entry::{Entry, Release};
use super::history::History;
use super::obstacle::Loss;
use super::order::{Passer, came_later, is_from_format_1_days};
use super::rerun::Results;
use super::settings::ProjectName;
use super::settle::settle;
use super::snapshot::{Tag, version};
use super::{last_release, replay, terms, withdrawal};
use crate::error::Result;
use crate::gates::{Baseline, Status};
use crate::record::facts::FactsError;
use crate::record::statement::{RecordKind, SeenAs};
use crate::repo::Id;

/// A release before the commit that is asked about.
#[derive(Clone)]
pub struct Earlier {
    pub entry: Arc<Entry>,
    pub name: String,
    pub project: ProjectName,
    /// `None` for a release record whose tag is missing.
    pub tag: Option<Arc<Tag>>,
}

impl Earlier {
    /// For a release whose tag is in this clone.
    pub fn tagged(entry: &Arc<Entry>, release: &Release) -> Self {
        let (name, project) = (release.tag.name.clone(), release.project.clone());
        Self { entry: entry.clone(), name, project, tag: Some(release.tag.clone()) }
    }

    /// The decisions that it may rest on. Later checks of its commit are not among them, if
    /// anything says which came first.
    fn decisions(&self) -> Vec<&Arc<Decision>> {
        let named: Vec<_> = match &self.tag {
            Some(tag) => tag.pins.decisions.clone(),
            None => self.entry.release_records().iter().map(|signed| signed.body.decision).collect(),
        };
        let mut vouching = self.entry.vouching(&self.project);
        if vouching.iter().any(|decision| named.contains(&decision.id)) {
            vouching.retain(|decision| named.contains(&decision.id));
        }
        vouching
    }

    fn has_authority(&self) -> bool {
        self.entry.vouches_for(&self.project)
    }
}

/// The three commits up to which a decision took the releases into account.
pub struct Reach {
    pub anchor: Id,
    pub criteria_from: Id,
    pub last_release: Option<Id>,
}

impl Reach {
    /// Whether the release lies outside it. Another project's release only gives signers.
    pub(super) fn leaves_out(&self, history: &History, project: &ProjectName, earlier: &Earlier) -> bool {
        let reaches = |from: Id| history.graph().reaches(from, earlier.entry.commit);
        let hands_on_more = earlier.has_authority() && !reaches(self.anchor);
        if earlier.project != *project {
            return hands_on_more;
        }
        hands_on_more
            || (earlier.has_authority() && !reaches(self.criteria_from))
            || !self.last_release.is_some_and(reaches)
    }

    /// The tagged releases before the commit that it leaves out, nearest first.
    pub(super) fn tagged_outside(&self, history: &History, commit: Id, project: &ProjectName) -> Vec<Earlier> {
        let graph = history.graph();
        let bases = [Some(self.anchor), Some(self.criteria_from), self.last_release];
        let mut marks: Vec<_> = bases.into_iter().flat_map(|base| graph.marks_between(base, commit)).collect();
        marks.sort_by_key(|&mark| std::cmp::Reverse(graph.rank(mark)));
        marks.dedup();
        let mut outside = Vec::new();
        for entry in history.entries_at(marks) {
            let releases = entry.releases.iter().map(|release| Earlier::tagged(&entry, release));
            outside.extend(releases.filter(|earlier| self.leaves_out(history, project, earlier)));
        }
        outside
    }

    /// As `tagged_outside`, for the release records whose tags are missing.
    pub(super) fn untagged_outside(
        &self,
        history: &History,
        commit: Id,
        project: &ProjectName,
    ) -> Result<Vec<Earlier>> {
        let source = history.source();
        let mut outside = Vec::new();
        for noted in history.graph().between(self.last_release, commit) {
            if !source.has_note(noted) || !source.may_hold(noted, RecordKind::Release)? {
                continue;
            }
            let entry = settle(history, noted)?;
            for signed in entry.release_records() {
                let (name, of) = (signed.body.tag.clone(), signed.body.project.clone());
                let earlier = Earlier { entry: entry.clone(), name, project: of, tag: None };
                let is_untagged = entry.releases_of(&earlier.project).is_empty();
                if is_untagged && earlier.has_authority() && self.leaves_out(history, project, &earlier) {
                    outside.push(earlier);
                }
            }
        }
        Ok(outside)
    }
}

/// What the decision built on. A last release that nothing bears out counts for nothing.
pub(super) fn reach_of(history: &History, decision: &Decision) -> Result<Reach> {
    let (record, terms) = (&decision.body, &decision.terms);
    let mut last_release = record.last_release.as_ref().map(|last| last.commit);
    if let Some(last) = last_release.filter(|&last| history.graph().has(last)) {
        let entry = settle(history, last)?;
        let is_borne_out = entry.vouches_for(&record.project)
            || !last_release::tags_on(history, &entry, &record.project, &terms.tags).is_empty()
            || !history.graph().is_before(terms.root, last)
            || seen_as(decision, last) == Some(SeenAs::Ungated);
        last_release = last_release.filter(|_| is_borne_out);
    }
    Ok(Reach { anchor: terms.anchor, criteria_from: terms.criteria_from, last_release })
}

fn seen_as(decision: &Decision, commit: Id) -> Option<SeenAs> {
    decision.body.saw.earlier.iter().find(|seen| seen.commit == commit).map(|seen| seen.state)
}

/// What passing over one release comes to.
pub enum Passing {
    Harmless,
    /// It stands, and an auditor should know.
    Excused(Remark),
    LacksApproval(Loss),
}

struct Step {
    found: Vec<(Earlier, Passing)>,
    untagged_last_release: Option<Arc<Entry>>,
}

impl Step {
    fn lacking(&self) -> usize {
        self.found.iter().filter(|(_, passing)| matches!(passing, Passing::LacksApproval(_))).count()
    }
}

/// The release that is asked about.
pub struct Passed<'a> {
    pub history: &'a History<'a>,
    pub entry: &'a Entry,
    pub decision: &'a Decision,
    pub has_release_record: bool,
    /// Whether a decision in format 1 may still be judged as it was then, as to this release.
    pub allows_format_1: &'a dyn Fn(&Earlier) -> bool,
}

impl Passed<'_> {
    pub(super) fn passer(&self) -> Passer<'_> {
        let decision = self.decision;
        let (record, terms) = (&*decision.body, &*decision.terms);
        Passer { commit: decision.commit, id: decision.id, record, terms, note: &self.entry.note }
    }

    /// Every release that it passed over, with what that comes to. A last release that has no tag
    /// is audited by nobody, so what that one passed over counts here too.
    pub fn all(&self) -> Result<Vec<(Earlier, Passing)>> {
        let mut step = self.step(self.decision)?;
        let mut found = Vec::new();
        loop {
            found.append(&mut step.found);
            let Some(last) = step.untagged_last_release else { return Ok(found) };
            // Another clone may have checked that commit too, knowing less.
            let mut steps = Vec::new();
            for decision in last.vouching(&self.decision.body.project) {
                steps.push(self.step(decision)?);
            }
            let Some(best) = steps.into_iter().min_by_key(Step::lacking) else { return Ok(found) };
            step = best;
        }
    }

    /// What this decision, which is ours or one that ours builds on, passed over.
    fn step(&self, decision: &Decision) -> Result<Step> {
        let (history, project) = (self.history, &decision.body.project);
        let entry = settle(history, decision.commit)?;
        let passed = Passed { entry: &entry, decision, ..*self };
        let reach = reach_of(history, decision)?;
        let tagged = reach.tagged_outside(history, decision.commit, project);
        let mut found = Vec::new();
        for earlier in tagged.into_iter().chain(reach.untagged_outside(history, decision.commit, project)?) {
            let passing = match passed.judge(&earlier)? {
                Passing::LacksApproval(_) if decision.id != self.decision.id && self.is_excused(&earlier)? => {
                    Passing::Harmless
                }
                passing => passing,
            };
            found.push((earlier, passing));
        }
        let last = reach.last_release.filter(|&last| history.graph().is_before(last, decision.commit));
        let last = last.and_then(|last| history.entry(last));
        Ok(Step { found, untagged_last_release: last.filter(|last| last.releases_of(project).is_empty()) })
    }

    fn is_excused(&self, earlier: &Earlier) -> Result<bool> {
        Ok(came_later(&earlier.entry, &earlier.project, earlier.tag.as_deref(), self.decision.id)
            || self.passer().is_approved_over(self.history, earlier.entry.commit)?
            || self.stood_in_format_1(earlier)?)
    }

    /// The rows of the manual's table, in order.
    pub fn judge(&self, earlier: &Earlier) -> Result<Passing> {
        let tag = earlier.name.clone();
        if came_later(&earlier.entry, &earlier.project, earlier.tag.as_deref(), self.decision.id)
            || self.saw(earlier)?
        {
            return Ok(Passing::Harmless);
        }
        let Some(loss) = self.loss(earlier)? else { return Ok(Passing::Harmless) };
        if self.passer().is_approved_over(self.history, earlier.entry.commit)? {
            return Ok(Passing::Excused(Remark::ApprovedOver { tag }));
        }
        if self.stood_in_format_1(earlier)? {
            return Ok(Passing::Excused(Remark::PassedOverInFormat1 { tag }));
        }
        Ok(Passing::LacksApproval(loss))
    }

    /// Whether the decision knew of the release, and had a reason not to build on it.
    fn saw(&self, earlier: &Earlier) -> Result<bool> {
        let (graph, terms, commit) = (self.history.graph(), &self.decision.terms, earlier.entry.commit);
        let is_own = earlier.project == self.decision.body.project;
        let was_no_anchor = !graph.is_before(if is_own { terms.criteria_from } else { terms.anchor }, commit);
        let was_questioned = self.decision.ungated_tags_status() != Some(Status::Met);
        Ok(match seen_as(self.decision, commit) {
            Some(SeenAs::Verified) => was_no_anchor,
            Some(SeenAs::Withdrawn) => was_no_anchor || !earlier.entry.note.withdrawals.is_empty(),
            Some(SeenAs::Ungated) => was_questioned,
            Some(SeenAs::PassedOver) | None => {
                was_questioned
                    && self.decision.body.format == 1
                    && ungated_in_facts(self.history, self.decision)?.contains(&earlier.name)
            }
        })
    }

    fn loss(&self, earlier: &Earlier) -> Result<Option<Loss>> {
        let (history, record, commit) = (self.history, &self.decision.body, earlier.entry.commit);
        let covers =
            record.since_commit().is_some_and(|since| history.graph().covers(self.decision.commit, since, commit));
        if !earlier.has_authority() {
            // It hands nothing on, so at most it could have been measured from.
            let is_stray = earlier.entry.is_old && record.since.is_some();
            let is_void =
                self.has_release_record || withdrawal::is_withdrawn(history, &earlier.entry, &earlier.project)?;
            return Ok((!covers && !is_stray && !is_void).then_some(Loss::Changes));
        }
        let terms = &self.decision.terms;
        let last_release = record.last_release.as_ref().map(|last| last.name.as_str());
        if let Some(loss) = lost_terms(history, terms, &record.project, earlier, last_release) {
            return Ok(Some(loss));
        }
        if earlier.project != record.project || is_lesser_line(history, terms.criteria_from, last_release, earlier) {
            return Ok(None);
        }
        if !covers {
            return Ok(Some(Loss::Changes));
        }
        Ok((!self.holds_against(earlier)?).then_some(Loss::Baseline))
    }

    /// Whether its gates come out no worse with that release as the baseline.
    fn holds_against(&self, earlier: &Earlier) -> Result<bool> {
        let own = self.entry.settings.valid_criteria(&self.decision.body.project);
        let mut criteria = own.into_iter().chain(&self.decision.terms.criteria);
        if !criteria.any(|loaded| loaded.criteria.needs_baseline()) {
            return Ok(true);
        }
        for baseline in earlier.decisions() {
            if !baseline.body.plan.is_measured() || self.holds_with(earlier, baseline)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn holds_with(&self, earlier: &Earlier, baseline: &Decision) -> Result<bool> {
        let (record, source) = (&self.decision.body, self.history.source());
        let with_baseline = || {
            let mut inputs = source.inputs(record.facts)?;
            let facts = source.inputs(baseline.body.facts)?.facts;
            let name = earlier.name.clone();
            inputs.earlier.baseline =
                Baseline::Found { name, decision: baseline.id, inputs: baseline.body.facts, facts };
            Ok(Results::of(&inputs))
        };
        match with_baseline() {
            Ok(results) => Ok(!replay::is_worse(record, &results)),
            Err(FactsError::Faulty(..)) => Ok(false),
            Err(FactsError::Repository(error)) => Err(error),
        }
    }

    /// Version 0.1.0 asked only that the signers and criteria be those of the nearest release.
    fn stood_in_format_1(&self, earlier: &Earlier) -> Result<bool> {
        let Decision { commit, id, body: record, .. } = self.decision;
        if record.format > 1 || !(self.allows_format_1)(earlier) || !is_from_format_1_days(self.history, *commit, *id) {
            return Ok(false);
        }
        let ungated = match self.decision.ungated_tags_status() {
            Some(Status::NotMet) => ungated_in_facts(self.history, self.decision)?,
            _ => Vec::new(),
        };
        let was_anchor = |entry: &Entry, release: &Release| {
            let is_fit = entry.ruling(&release.project).is_some_and(|ruling| ruling.vouches());
            is_fit
                && !ungated.contains(&release.tag.name)
                && !came_later(entry, &release.project, Some(&release.tag), *id)
        };
        let then = terms::expected_among(self.history, *commit, &record.project, &was_anchor)?;
        let named = (record.anchor.signers, record.anchor.criteria);
        Ok(then.is_some_and(|then| (then.anchor_keys.digest, then.criteria_digest()) == named))
    }
}

/// The signers or criteria that the release would have given in place of these terms.
pub(super) fn lost_terms(
    history: &History,
    terms: &Terms,
    project: &ProjectName,
    earlier: &Earlier,
    last_release: Option<&str>,
) -> Option<Loss> {
    let authority = earlier.entry.authority.as_ref()?;
    let is_cut_off = history.is_newer_root(terms.root, authority.root);
    if !is_cut_off && !terms.rotations.has_all(&authority.rotations) && authority.keys.digest != terms.keys.digest {
        return Some(Loss::Signers);
    }
    let criteria = earlier.entry.settings.criteria_for_successor(project).map(|loaded| loaded.sha256);
    let gives_criteria = earlier.project == *project
        && !is_cut_off
        && !is_lesser_line(history, terms.criteria_from, last_release, earlier);
    (gives_criteria && criteria != terms.criteria_digest()).then_some(Loss::Criteria)
}

/// A merged hotfix, which the higher version would have won over anyway.
fn is_lesser_line(history: &History, criteria_from: Id, last_release: Option<&str>, earlier: &Earlier) -> bool {
    let graph = history.graph();
    let is_beside =
        !graph.reaches(earlier.entry.commit, criteria_from) && !graph.reaches(criteria_from, earlier.entry.commit);
    is_beside && last_release.is_some_and(|last| version(&earlier.name) < version(last))
}

/// Format 1 names the ungated tags that a decision saw only in its facts.
pub(super) fn ungated_in_facts(history: &History, decision: &Decision) -> Result<Vec<String>> {
    match history.source().rerun(decision.body.facts) {
        Ok(rerun) => Ok(rerun.anchor.iter().flat_map(|anchor| &anchor.ungated).map(|each| each.tag.clone()).collect()),
        Err(FactsError::Faulty(..)) => Ok(Vec::new()),
        Err(FactsError::Repository(error)) => Err(error),
    }
}
