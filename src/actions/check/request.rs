//! What a check is asked to do.

use std::path::{Path, PathBuf};

use crate::actions::workspace::{CriteriaChoice, Sources};
use crate::bump::BumpFiles;
use crate::criteria::Criteria;
use crate::error::{Context, Result};
use crate::gates::Changes;
use crate::release::{ProjectName, Settings};
use crate::repo::parse_changed_list;

/// The flags of `check`. `plan` uses those that choose the criteria and the changes.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub choice: CriteriaChoice,
    pub sources: Sources,
    pub since: Option<String>,
    /// The value of `--as`.
    pub intended: Option<String>,
    pub changed: Option<PathBuf>,
    pub trust: Vec<String>,
    pub strict: bool,
    pub label: Option<String>,
    pub dry_run: bool,
    pub key: Option<PathBuf>,
    pub artifacts: Vec<PathBuf>,
    pub keep_evidence: bool,
}

impl Request {
    /// The project that was named, or else the only one whose tags take the name given with `--as`.
    pub(super) fn project_in(&self, settings: &Settings) -> ProjectName {
        let Some(name) = self.intended.as_ref().filter(|_| self.choice.project.is_none()) else {
            return self.choice.project.clone();
        };
        let owners: Vec<_> = settings.projects.iter().filter(|(_, project)| project.tags.matches(name)).collect();
        match owners[..] {
            [(only, _)] => only.clone(),
            _ => None,
        }
    }

    /// A build from a bumped tree is not the commit's, so with an artifact a bump is an edit like any other.
    pub(super) fn bump_files(&self, criteria: &Criteria) -> BumpFiles {
        if self.artifacts.is_empty() { BumpFiles::new(&criteria.release.bump) } else { BumpFiles::default() }
    }

    /// What `--changed` lists, if it was given.
    pub(super) fn listed_changes(&self, top: &Path) -> Result<Option<Changes>> {
        let Some(path) = &self.changed else { return Ok(None) };
        let bytes = std::fs::read(path)
            .context(format_args!("--changed {}", path.display()))
            .map_err(|error| error.next("Write it with `git diff --name-status`."))?;
        Ok(Some(Changes::Listed(parse_changed_list(&path.display().to_string(), &bytes, top)?)))
    }
}
