//! Puts the provenance of one set of evidence together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use jiff::Timestamp;

use super::artifact::Artifact;
use super::beside::{Surroundings, failing_names, shows_new_failure};
use super::timeline::{ReportSpan, TestedBump, Timeline};
use super::untracked::ran_untracked;
use crate::criteria::Criteria;
use crate::error::Result;
use crate::evidence::facts::EvidenceFile;
use crate::evidence::pack::{InPack, Pack, Packs};
use crate::evidence::provenance::{Provenance, Stale, Staleness};
use crate::evidence::{EvidenceRole, Origin, Tree, stored_name};
use crate::kinds::findings::view::SARIF;
use crate::kinds::{Facts, FileLocation};
use crate::repo::{Checkout, Id, Repo};

/// The commit that is checked out.
#[derive(Clone, Copy)]
pub struct CheckedOut<'a> {
    pub repo: &'a Repo,
    pub commit: Id,
    pub checkout: &'a Checkout,
    /// A bump that lies just behind the working tree. Reports from before it are current too.
    pub bump: Option<&'a TestedBump>,
}

/// All that is needed to tell which reports are stale, and which were left unread.
pub struct Examiner<'a> {
    pub now: Timestamp,
    /// The test and findings reports that any project reads.
    pub named: &'a dyn Fn() -> HashSet<PathBuf>,
    pub surroundings: &'a Surroundings,
    pub criteria: &'a Criteria,
    /// What the evidence's paths start from.
    pub root: &'a Path,
    pub tree: &'a Tree<'a>,
    /// `None` outside git.
    pub head: Option<CheckedOut<'a>>,
    /// Where each of the facts' files lies.
    pub places: &'a [FileLocation],
    pub given_packs: &'a [Arc<Pack>],
}

fn is_about_code(file: &EvidenceFile) -> bool {
    file.read_as.is_some_and(|role| role.can_be_stale)
}

impl Examiner<'_> {
    /// Finds what is stale and what was left unread. It also dates the tracked exports among the facts' files.
    pub fn examine(&self, facts: &mut Facts, artifacts: &[Artifact]) -> Result<Provenance> {
        self.date_tracked_exports(facts)?;
        let mut timeline = self.timeline(facts, artifacts)?;
        let packs = self.packs(facts);
        let mut unread_failures = self.unread_failures(facts, timeline.as_mut())?;
        for pack in &packs {
            let job = &pack.manifest.job;
            unread_failures.extend(pack.manifest.unread_failures.iter().map(|path| format!("{path} (job {job})")));
        }
        let jobs: BTreeSet<_> = packs.iter().map(|pack| pack.manifest.job.clone()).collect();
        // Outside git, packs can only be held against each other.
        let trees = match self.head {
            Some(head) => {
                let commits = [head.commit].into_iter().chain(head.bump.map(|bump| bump.base));
                commits.map(|commit| head.repo.tree_of(commit)).collect::<Result<_>>()?
            }
            None => Vec::from_iter(packs.first().map(|pack| pack.manifest.tree)),
        };
        let stale = self.stale_reports(facts, &trees, timeline.as_mut())?;
        let mut stale_artifacts = BTreeMap::new();
        for artifact in artifacts {
            let cause = timeline.as_mut().map_or(Ok(None), |timeline| artifact.staleness(timeline))?;
            stale_artifacts.extend(cause.map(|cause| (artifact.name.clone(), cause)));
        }
        Ok(Provenance { stale, jobs: jobs.into_iter().collect(), unread_failures, stale_artifacts })
    }

    /// The path from the top of the repository, if git tracks the file.
    fn tracked_path(&self, location: &Path) -> Option<&str> {
        let path = stored_name(location, &[&self.head?.checkout.top]);
        self.tree.paths.binary_search(&path.as_str()).ok().map(|index| self.tree.paths[index])
    }

    /// A tracked file's own time is that of the checkout, however old the export is.
    fn date_tracked_exports(&self, facts: &mut Facts) -> Result<()> {
        let (Some(head), Some(hours)) = (self.head, self.criteria.defects.max_age_hours) else { return Ok(()) };
        let oldest_allowed = self.now.as_second().saturating_sub((hours * 3600.0) as i64);
        let far_enough = Timestamp::from_second(oldest_allowed).unwrap_or(Timestamp::MIN);
        for (file, place) in facts.files.0.iter_mut().zip(self.places) {
            if file.read_as != Some(EvidenceRole::DEFECTS) {
                continue;
            }
            let mut tracked = self.tracked_path(&place.location);
            if tracked.is_none() && file.job.is_some() {
                // A file in a pack is a copy, so look where it was packed from.
                tracked = self.tracked_path(&self.root.join(&file.path));
            }
            if let Some(path) = tracked.filter(|path| !head.checkout.edits.contains_key(*path)) {
                file.written = Some(head.repo.unchanged_since(head.commit, path, far_enough)?);
            }
        }
        Ok(())
    }

    fn timeline(&self, facts: &Facts, artifacts: &[Artifact]) -> Result<Option<Timeline<'_>>> {
        let Some(CheckedOut { repo, commit, checkout, bump }) = self.head else { return Ok(None) };
        let evidence = self.places.iter().filter_map(|place| self.tracked_path(&place.location)).collect();
        let reports = facts.files.iter().filter(|file| is_about_code(file) && file.job.is_none());
        let times: Vec<_> =
            reports.map(|file| file.modified).chain(artifacts.iter().filter_map(|each| each.built)).collect();
        Timeline::new(repo, commit, checkout, bump, evidence, &times).map(Some)
    }

    /// The packs that were given, and any other that a report of this run lies in.
    fn packs(&self, facts: &Facts) -> Vec<&Pack> {
        let mut packs: BTreeMap<_, _> = self.given_packs.iter().map(|pack| (&pack.folder, &**pack)).collect();
        for (file, place) in facts.files.iter().zip(self.places) {
            if let (Origin::Pack(InPack { pack, .. }), true) = (&place.origin, is_about_code(file)) {
                packs.insert(&pack.folder, pack);
            }
        }
        packs.into_values().collect()
    }

    /// `trees` are those that a pack may have been made from. If there are none, any will do.
    fn stale_reports(&self, facts: &Facts, trees: &[Id], mut timeline: Option<&mut Timeline>) -> Result<Vec<Stale>> {
        let strays: Vec<_> =
            facts.coverage.strays.iter().filter(|stray| facts.files[stray.report].job.is_none()).collect();
        let mut untracked = match self.head {
            Some(head) => ran_untracked(head.repo, &strays)?,
            None => BTreeMap::new(),
        };
        let mut edits = self.head.iter().flat_map(|head| head.checkout.edits.keys());
        let edited = edits.find(|path| timeline.as_ref().is_some_and(|timeline| timeline.is_code(path)));
        let mut stale = Vec::new();
        for (index, (file, place)) in facts.files.iter().zip(self.places).enumerate() {
            let cause = match (&place.origin, timeline.as_deref_mut()) {
                _ if file.read_as == Some(EvidenceRole::HISTORY) => None,
                (Origin::Pack(InPack { pack, .. }), _) if !trees.is_empty() && !trees.contains(&pack.manifest.tree) => {
                    Some(Staleness::OtherTree(pack.manifest.tree.to_string()))
                }
                _ if !is_about_code(file) => None,
                (Origin::Pack(in_pack), _) => in_pack.file().stale.clone().or(edited.cloned().map(Staleness::Changed)),
                (_, None) => None,
                // Git wrote it, at the time of a checkout.
                (_, Some(timeline)) if self.tracked_path(&place.location).is_some() => {
                    timeline.staleness_by_age(file.modified)?
                }
                (_, Some(timeline)) => {
                    timeline.staleness_of_file(file.sha256, ReportSpan::new(file.modified, file.written))?
                }
            };
            let cause = cause.or_else(|| untracked.remove(&index).map(Staleness::RanUntracked));
            stale.extend(cause.map(|cause| Stale { file: index, cause }));
        }
        Ok(stale)
    }

    /// The files beside the reports that were read, which could be reports of the same kind.
    fn neighbours(&self, facts: &Facts) -> Vec<PathBuf> {
        let beside = |is_wanted: &dyn Fn(&EvidenceFile) -> bool, endings: &[&str]| {
            let read = facts.files.iter().zip(self.places).filter(|(file, _)| is_wanted(file) && file.job.is_none());
            let reports: Vec<_> = read.filter_map(|(_, place)| place.location.strip_prefix(self.root).ok()).collect();
            // Outside git, nothing tells a report in another folder from a test's sample data.
            self.surroundings.beside(self.root, &reports, self.head.is_some(), endings)
        };
        let mut files = beside(&|file| file.read_as == Some(EvidenceRole::JUNIT), &["xml", "trx", "json"]);
        if self.criteria.findings.max.error.is_some() || self.criteria.findings.needs_each_result() {
            files.extend(beside(&|file| file.kind == SARIF.name(), &["sarif"]));
        }
        let read: HashSet<_> = self.places.iter().map(|place| place.location.as_os_str()).collect();
        files.retain(|location| !read.contains(location.as_os_str()));
        files.retain(|location| !self.surroundings.named(self.named).contains(location));
        files.retain(|location| self.tracked_path(location).is_none());
        files.sort();
        files.dedup();
        files
    }

    /// The current reports that lie beside those that were read, are in no pack, and show a failure of their own.
    fn unread_failures(&self, facts: &Facts, mut timeline: Option<&mut Timeline>) -> Result<Vec<String>> {
        let known = failing_names(&facts.tests.groups).collect();
        let mut failing = self.neighbours(facts);
        failing.retain(|location| shows_new_failure(location, &known, &self.tree.paths));
        let (mut unread, mut packs) = (Vec::new(), Packs::default());
        for location in failing {
            let modified = location.metadata().and_then(|metadata| metadata.modified());
            let span = ReportSpan::new(modified.ok().and_then(|time| time.try_into().ok()).unwrap_or_default(), None);
            let staleness = timeline.as_deref_mut().map_or(Ok(None), |timeline| timeline.staleness(span))?;
            if staleness.is_none() && packs.holding(&location, Some(self.root))?.is_none() {
                unread.push(stored_name(&location, &[self.root]));
            }
        }
        Ok(unread)
    }
}
