//! The signers and each project's criteria, as last agreed.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::bump::BumpFiles;
use crate::criteria::Criteria;
use crate::criteria::environments::Environment;
use crate::gates::is_looser;
use crate::record::events::Place;
use crate::record::quorum::{self, Quorums};
use crate::record::sign_offs::CountedSignOff;
use crate::record::signers::{Role, Signers};
use crate::versions::TagPattern;

/// The name of a project. `None` is the project that `criteria.json` itself describes.
pub type ProjectName = Option<String>;

/// The signers and criteria in force.
///
/// There is one set for the whole repository, whatever a branch has in its files. So editing those files, or
/// branching from an old commit, brings no key back and lowers no limit.
#[derive(Clone, Default)]
pub struct Terms {
    pub signers: Arc<Signers>,
    pub projects: BTreeMap<ProjectName, Project>,
}

/// One project's part of the terms.
#[derive(Clone)]
pub struct Project {
    pub criteria: Arc<Criteria>,
    pub tags: TagPattern,
    pub bump_files: BumpFiles,
}

impl Project {
    /// Compiles the patterns for tags and bump files that the criteria state.
    pub fn new(criteria: Arc<Criteria>) -> Self {
        Self { tags: criteria.tag_pattern(), bump_files: BumpFiles::new(&criteria.release.bump), criteria }
    }
}

impl Terms {
    /// The project whose pattern takes this name. Only terms from an old history can have several.
    pub fn project_of(&self, tag: &str) -> Option<(&ProjectName, &Project)> {
        self.projects.iter().find(|(_, project)| project.tags.matches(tag))
    }

    /// The files that a version bump of the project may touch.
    pub fn bump_files(&self, project: &ProjectName) -> BumpFiles {
        self.projects.get(project).map(|project| project.bump_files.clone()).unwrap_or_default()
    }

    /// Whether these criteria are looser than the project's. Any are, if there is no such project.
    pub fn is_looser(&self, project: &ProjectName, criteria: &Criteria) -> bool {
        self.projects.get(project).is_none_or(|project| is_looser(&project.criteria, criteria))
    }

    /// The project's quorums. An unknown project gets the highest, so that a made-up name lowers nothing.
    pub fn quorums(&self, project: &ProjectName) -> Quorums {
        self.projects.get(project).map_or_else(|| self.highest_quorums(), |project| Quorums::of(&project.criteria))
    }

    /// The least quorums that satisfy every project.
    pub fn highest_quorums(&self) -> Quorums {
        self.projects.values().map(|project| Quorums::of(&project.criteria)).fold(Quorums::ONE, Quorums::and)
    }

    /// Every project's environments.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.projects.iter().flat_map(|(name, project)| {
            let place = |environment: &String| Place { project: name.clone(), environment: environment.clone() };
            project.criteria.environments.keys().map(place)
        })
    }

    /// What the environment asks of a deployment. `None` if the terms have no such place.
    pub fn environment(&self, place: &Place) -> Option<&Environment> {
        self.projects.get(&place.project)?.criteria.environments.get(&place.environment)
    }

    /// The sign-offs whose keys still have their roles in these terms.
    pub fn still_counting(&self, sign_offs: &[CountedSignOff]) -> Vec<CountedSignOff> {
        sign_offs.iter().filter_map(|each| CountedSignOff::under(&self.signers, &each.record, each.role)).collect()
    }

    /// The greatest quorum of approvals that the signers can make.
    pub fn able_approvers(&self) -> usize {
        quorum::greatest(&self.signers, Role::Approve, self.highest_quorums().not_authors)
    }
}
