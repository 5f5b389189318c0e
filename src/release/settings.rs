//! What the `.release-gate` folder of a commit, or of the working tree, holds.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use crate::bump::BumpFiles;
use crate::criteria::{self, CriteriaFile, DEFAULT_TAGS, FOLDER, LoadedCriteria};
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::catalog;
use crate::record::signers::{self, Signers};
use crate::terms::ProjectName;
use crate::versions::TagPattern;

static DEFAULT_PATTERN: LazyLock<TagPattern> = LazyLock::new(|| TagPattern::new(DEFAULT_TAGS, None));

/// One project's criteria. If they have mistakes, it has the default tags and no bump files.
pub struct ProjectSettings {
    pub criteria: Result<Arc<LoadedCriteria>>,
    pub tags: TagPattern,
    /// The files of a bump by the rules of format 2, for `import`. Today the terms list them.
    pub bump: BumpFiles,
}

/// The signers, and each project's criteria. A file that has mistakes is kept as its error.
#[derive(Default)]
pub struct Settings {
    pub signers: Option<Result<Arc<Signers>>>,
    /// The digest of the signers, if they are valid.
    pub signers_digest: Option<Digest>,
    pub projects: BTreeMap<ProjectName, ProjectSettings>,
}

fn project_in(path: &str) -> Option<&str> {
    let name = path.strip_prefix(FOLDER)?.strip_prefix("/projects/")?.strip_suffix(".json")?;
    Some(name).filter(|name| !name.contains('/'))
}

/// Whether the file at this path is one that `Settings` reads.
pub fn is_setting(path: &str) -> bool {
    [criteria::PATH, signers::PATH].contains(&path) || project_in(path).is_some()
}

impl Settings {
    /// Reads the folder's files. `criteria_file`, if given, stands in for `criteria.json`.
    pub fn parse(files: &[CriteriaFile], criteria_file: Option<&CriteriaFile>) -> Self {
        let file_at = |path: &str| files.iter().find(|file| file.path == path);
        let signers = file_at(signers::PATH).map(|file| Signers::parse(&file.bytes).map(Arc::new));
        let mut settings = Self { signers, ..Self::default() };
        settings.signers_digest = settings.valid_signers().map(|signers| signers.digest());
        let Some(shared) = criteria_file.or(file_at(criteria::PATH)) else { return settings };
        settings.add_project(None, catalog::load(shared, None));
        for file in files {
            if let Some(name) = project_in(&file.path) {
                settings.add_project(Some(name.to_owned()), catalog::load(shared, Some(file)));
            }
        }
        settings
    }

    fn add_project(&mut self, name: ProjectName, loaded: Result<LoadedCriteria>) {
        let tags = loaded.as_ref().map_or_else(|_| DEFAULT_PATTERN.clone(), |loaded| loaded.criteria.tag_pattern());
        let bump =
            loaded.as_ref().map(|loaded| BumpFiles::of_format_2(&loaded.criteria.release.bump)).unwrap_or_default();
        self.projects.insert(name, ProjectSettings { criteria: loaded.map(Arc::new), tags, bump });
    }

    /// `None` if the file is absent, or has mistakes.
    pub fn valid_signers(&self) -> Option<&Arc<Signers>> {
        self.signers.as_ref()?.as_ref().ok()
    }

    /// `None` if there is no such project, or its criteria have mistakes.
    pub fn valid_criteria(&self, project: &ProjectName) -> Option<&Arc<LoadedCriteria>> {
        self.projects.get(project)?.criteria.as_ref().ok()
    }

    /// The projects whose criteria have no mistakes.
    pub fn valid_projects(&self) -> BTreeMap<ProjectName, Arc<LoadedCriteria>> {
        self.projects.keys().filter_map(|name| Some((name.clone(), self.valid_criteria(name)?.clone()))).collect()
    }

    /// Whether the project has a criteria file here, valid or not.
    pub fn describes(&self, project: &ProjectName) -> bool {
        self.projects.contains_key(project)
    }

    /// Whether they have signers, and describe the project.
    pub fn is_gated(&self, project: &ProjectName) -> bool {
        self.signers.is_some() && self.describes(project)
    }

    /// The project's pattern. It is the default one if the project is absent, or its criteria have mistakes.
    pub fn tag_pattern(&self, project: &ProjectName) -> &TagPattern {
        self.projects.get(project).map_or(&DEFAULT_PATTERN, |project| &project.tags)
    }

    /// The pattern of every project here.
    pub fn tag_patterns(&self) -> impl Iterator<Item = &TagPattern> {
        [self.tag_pattern(&None)].into_iter().chain(self.projects.values().map(|project| &project.tags))
    }

    /// Whether the name is that of a release of any project here.
    pub fn takes_as_release(&self, tag: &str) -> bool {
        self.tag_patterns().any(|pattern| pattern.is_release(tag))
    }

    /// As `takes_as_release`, by the rule of version 0.1.0.
    pub fn took_as_release(&self, tag: &str) -> bool {
        self.tag_patterns().any(|pattern| pattern.was_release(tag))
    }
}
