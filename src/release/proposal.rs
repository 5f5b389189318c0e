//! Which change of the terms a commit's files propose.
//!
//! This only decides what people are asked to approve. A wrong answer here loosens nothing,
//! because the ledger holds every release to the terms, whatever its files say.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::authors::{Bars, bars, commits_since};
use super::history::History;
use super::order::{NextVersion, Slot};
use super::settings::Settings;
use crate::criteria::{self, Criteria, LoadedCriteria};
use crate::error::Result;
use crate::gates::{TermsQuestions, edits_between, governing_edits, is_looser, looser_edits};
use crate::record::entry::Text;
use crate::record::signers::{self, Signers};
use crate::record::statement::{FORMAT, ProjectText, Proposal};
use crate::repo::Id;
use crate::terms::{Project, ProjectName, Terms};

/// The parts of the terms that a commit would replace, and that take approvals.
#[derive(Clone, Default)]
pub struct ProposedTerms {
    pub signers: Option<Arc<Signers>>,
    /// The new criteria of each project that changes. `None` deletes the project.
    pub projects: BTreeMap<ProjectName, Option<Arc<LoadedCriteria>>>,
}

impl ProposedTerms {
    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.signers.is_none() && self.projects.is_empty()
    }

    /// What its approvers sign. `None` if it changes nothing.
    pub fn to_sign(&self, history: &History) -> Option<Proposal> {
        let text = |(project, loaded): (&ProjectName, &Option<Arc<LoadedCriteria>>)| ProjectText {
            project: project.clone(),
            criteria: loaded.as_ref().map(|loaded| loaded.sha256),
        };
        let signers = self.signers.clone().map(|signers| Text::Signers(signers).digest());
        let projects = self.projects.iter().map(text).collect();
        (!self.is_empty()).then_some(Proposal { after: history.state.agreed, format: FORMAT, signers, projects })
    }

    /// The terms once it is approved.
    pub fn applied_to(&self, terms: &Terms) -> Terms {
        let mut next = terms.clone();
        next.signers = self.signers.clone().unwrap_or(next.signers);
        for (name, loaded) in &self.projects {
            next.projects.remove(name);
            next.projects.extend(loaded.as_ref().map(|loaded| (name.clone(), Project::new(loaded.criteria.clone()))));
        }
        next
    }

    /// A line for each edit, for those who are to approve it. The stricter ones come with it.
    pub fn every_edit(&self, terms: &Terms) -> Vec<String> {
        let TermsQuestions { mut criteria, signers, .. } = self.asked(terms);
        for (name, loaded) in self.projects.iter().filter_map(|(name, loaded)| Some((name, loaded.as_ref()?))) {
            let agreed = terms.projects.get(name).or(terms.projects.get(&None)).map(|agreed| agreed.criteria.clone());
            let edits = with_file_and_line(edits_between(&agreed.unwrap_or_default(), &loaded.criteria), loaded);
            let others: Vec<_> = edits.into_iter().filter(|edit| !criteria.contains(edit)).collect();
            criteria.extend(others);
        }
        signers.into_iter().map(|change| format!("signer {change}")).chain(criteria).collect()
    }

    /// A line for each edit that takes the approvals.
    pub fn asked(&self, terms: &Terms) -> TermsQuestions {
        let mut asked = TermsQuestions::default();
        asked.signers.extend(self.signers.iter().flat_map(|signers| terms.signers.changes_to(signers)));
        for (name, loaded) in &self.projects {
            let path = name.as_deref().map_or(criteria::PATH.to_owned(), criteria::project_path);
            match (terms.projects.get(name), loaded) {
                (Some(agreed), Some(loaded)) => {
                    let mut edits = looser_edits(&agreed.criteria, &loaded.criteria);
                    edits.extend(governing_edits(&agreed.criteria, &loaded.criteria));
                    asked.criteria.extend(with_file_and_line(edits, loaded));
                }
                (None, _) => asked.criteria.push(format!("{path}: this is a new project")),
                (_, None) => asked.criteria.push(format!("{path}: this project is deleted")),
            }
        }
        asked
    }
}

/// Puts before each edit the file and line that make it.
fn with_file_and_line(edits: BTreeMap<String, String>, loaded: &LoadedCriteria) -> Vec<String> {
    let line =
        |(key, edit): (String, String)| format!("{}: {edit}", loaded.origin(&key).unwrap_or(loaded.path.clone()));
    edits.into_iter().map(line).collect()
}

/// One part of the terms, as it can be read from some terms and from some files.
struct TermsPart<'a, V> {
    in_terms: &'a dyn Fn(&Terms) -> V,
    in_files: &'a dyn Fn(&Settings) -> V,
}

/// What a release of one project would have to answer for.
pub struct Demands {
    pub proposed: ProposedTerms,
    pub asked: TermsQuestions,
    /// Its files propose stricter criteria, which become the terms' with its entry.
    pub tightens: bool,
    /// Its criteria are looser than today's, and no looser than its line's.
    pub keeps_line: bool,
}

impl History<'_> {
    /// What the terms ask of a release of this commit, besides what its verdict asks.
    ///
    /// `files` are the commit's, or those on disk in a preview. `slot` is the commit's place in `project`.
    pub fn demands(&self, commit: Id, files: &Settings, project: &ProjectName, slot: &Slot) -> Result<Demands> {
        let proposed = self.proposed(commit, files, Some((project, slot)))?;
        let mut demands = Demands { asked: proposed.asked(self.terms()), proposed, tightens: false, keeps_line: false };
        demands.asked.signers.extend(files.signers.is_none().then(|| format!("{} is missing", signers::PATH)));
        let (Some(own), Some(agreed)) = (files.valid_criteria(project), self.terms().projects.get(project)) else {
            return Ok(demands);
        };
        demands.asked.always = agreed.criteria.approvals.always;
        let as_governed = own.criteria.governed_as(&agreed.criteria);
        if !is_looser(&agreed.criteria, &as_governed) {
            let edits = edits_between(&agreed.criteria, &as_governed);
            demands.tightens = !edits.is_empty() && self.proposes_criteria(commit, files, project)?;
            demands.asked.tightenings.extend(edits.into_values().filter(|_| demands.tightens));
        } else if self.state.is_within(project, slot.line.as_ref(), &own.criteria) {
            demands.keeps_line = true;
        } else if !demands.proposed.projects.contains_key(project) {
            demands.asked.criteria.extend(with_file_and_line(looser_edits(&agreed.criteria, &own.criteria), own));
        }
        Ok(demands)
    }

    /// The changes of the terms that the commit's files propose.
    ///
    /// `known` is the commit's place in one project. Its place in the others is guessed.
    pub fn proposed(
        &self,
        commit: Id,
        files: &Settings,
        known: Option<(&ProjectName, &Slot)>,
    ) -> Result<ProposedTerms> {
        let mut proposed = ProposedTerms::default();
        let signers = TermsPart {
            in_terms: &|terms| Some(terms.signers.digest()),
            in_files: &|files: &Settings| files.signers_digest,
        };
        if files.signers_digest.is_some() && self.proposes(commit, files, &signers)? {
            proposed.signers = files.valid_signers().cloned();
        }
        if files.projects.is_empty() {
            return Ok(proposed);
        }
        let names: BTreeSet<_> = files.projects.keys().chain(self.terms().projects.keys()).collect();
        for name in names {
            let own = files.valid_criteria(name);
            let takes_approvals = match (self.terms().projects.get(name), own) {
                // A file with mistakes proposes nothing, and above all not the project's deletion.
                (_, None) if files.describes(name) => false,
                (Some(agreed), Some(own)) if *agreed.criteria == *own.criteria => false,
                (Some(agreed), Some(own)) => {
                    is_looser(&agreed.criteria, &own.criteria)
                        || !governing_edits(&agreed.criteria, &own.criteria).is_empty()
                }
                // The project is new, or is deleted.
                _ => true,
            };
            if !takes_approvals || !self.proposes_criteria(commit, files, name)? {
                continue;
            }
            // What is approved for a hotfix covers that release alone.
            let is_highest = match known {
                Some((project, slot)) if project == name => slot.is_highest(),
                _ => self.slot(commit, name, &NextVersion::Guessed)?.is_highest(),
            };
            if is_highest {
                proposed.projects.insert(name.clone(), own.cloned());
            }
        }
        Ok(proposed)
    }

    fn proposes_criteria(&self, commit: Id, files: &Settings, project: &ProjectName) -> Result<bool> {
        let in_terms =
            |terms: &Terms| terms.projects.get(project).map(|agreed| CriteriaByMeaning(agreed.criteria.clone()));
        let in_files =
            |files: &Settings| files.valid_criteria(project).map(|own| CriteriaByMeaning(own.criteria.clone()));
        self.proposes(commit, files, &TermsPart { in_terms: &in_terms, in_files: &in_files })
    }

    /// Whether the commit means to change this part of the terms.
    ///
    /// A branch that merely has older files proposes nothing. Going back to them on a branch that had the newer
    /// ones is a proposal.
    fn proposes<V: PartialEq>(&self, commit: Id, files: &Settings, part: &TermsPart<V>) -> Result<bool> {
        let (own, today) = ((part.in_files)(files), (part.in_terms)(self.terms()));
        if own == today {
            return Ok(false);
        }
        let past = &self.state.past;
        // From this index on, the terms have had today's value.
        let since = past.iter().rposition(|agreed| (part.in_terms)(&agreed.terms) != today).map_or(0, |last| last + 1);
        let releases_before = past.get(since).map_or(0, |agreed| agreed.releases);

        // The branch is compared with the last of its commits that the ledger knew before today's value.
        let earlier_releases = self.state.releases[..releases_before].iter().map(|release| release.commit);
        let known = earlier_releases.chain(past[..since].iter().map(|agreed| agreed.commit));
        let known = known.filter(|&known| self.graph.reaches(commit, known));
        let base = known.max_by_key(|&known| self.graph.rank(known));
        let was_at_base = match base {
            Some(base) => (part.in_files)(&*self.source.settings(base)?) == own,
            None => false,
        };
        // A value that neither the base nor any terms had is new, and cannot be a leftover.
        if !was_at_base && !past.iter().any(|agreed| (part.in_terms)(&agreed.terms) == own) {
            return Ok(true);
        }
        for earlier in commits_since(self.graph, base, commit) {
            if (part.in_files)(&*self.source.settings(earlier)?) == today {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Who may not approve the terms that this commit proposes: under `notAuthors`, whoever edited the files.
    pub(super) fn bars_for_terms(&self, commit: Id) -> Result<Bars> {
        let Some(root) = self.root().filter(|_| self.terms().highest_quorums().not_authors) else {
            return Ok(Bars::new());
        };
        let of_terms = self.state.past.iter().map(|agreed| agreed.commit);
        let base =
            of_terms.filter(|&known| self.graph.is_before(known, commit)).max_by_key(|&known| self.graph.rank(known));
        let mut editing = Vec::new();
        for each in commits_since(self.graph, base, commit) {
            let own = self.source.settings(each)?;
            // A merge that takes the files of one of its parents has edited nothing.
            let mut differs = true;
            for parent in self.source.parents(each)? {
                differs &= !Arc::ptr_eq(&own, &self.source.settings(parent)?);
            }
            editing.extend(differs.then_some(each));
        }
        bars(self.source, &editing, base.unwrap_or(root), &self.terms().signers)
    }
}

/// Criteria that compare as equal if they ask the same, however they are written.
struct CriteriaByMeaning(Arc<Criteria>);

impl PartialEq for CriteriaByMeaning {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || edits_between(&self.0, &other.0).is_empty()
    }
}
