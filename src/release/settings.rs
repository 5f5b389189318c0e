//! The `.release-gate` folder of a commit, or of the working tree.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use crate::criteria::patterns::TagPattern;
use crate::criteria::strict::MAX_BYTES;
use crate::criteria::{self, FOLDER, Loaded, Source};
use crate::error::{Context, Error, Result};
use crate::record::signers::{self, Signers};
use crate::repo::{Id, Repo};
use crate::words::list;

const MAX_PROJECTS: usize = 1000;

/// `None` is the project that `criteria.json` itself describes.
pub type ProjectName = Option<String>;

pub struct Project {
    pub criteria: Result<Arc<Loaded>>,
    pub tags: TagPattern,
}

#[derive(Default)]
pub struct Settings {
    pub signers: Option<Result<Arc<Signers>>>,
    pub projects: BTreeMap<ProjectName, Project>,
}

/// Reads one byte past the limit, so that parsing refuses a file that is too large.
pub fn read_source(location: &Path, name: &str) -> Result<Source> {
    let mut bytes = Vec::new();
    std::fs::File::open(location)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .context(name)?;
    Ok(Source { path: name.to_owned(), bytes })
}

fn project_in(path: &str) -> Option<&str> {
    path.strip_prefix(FOLDER)?.strip_prefix("/projects/")?.strip_suffix(".json").filter(|name| !name.contains('/'))
}

fn is_setting(path: &str) -> bool {
    [criteria::PATH, signers::PATH].contains(&path) || project_in(path).is_some()
}

impl Settings {
    /// The id of the commit's folder. Commits that share it share their settings.
    pub fn folder_of(repo: &Repo, commit: Id) -> Result<Option<Id>> {
        Ok(repo.entry(repo.tree_of(commit)?, FOLDER)?.filter(|(_, is_tree)| *is_tree).map(|(id, _)| id))
    }

    pub fn in_folder(repo: &Repo, folder: Option<Id>) -> Result<Self> {
        let files = folder.map_or(Ok(Vec::new()), |folder| repo.files_where(folder, |path, _| path == "projects/"))?;
        let files = files
            .into_iter()
            .map(|file| (format!("{FOLDER}/{}", file.path), file))
            .filter(|(path, file)| is_setting(path) && !file.is_submodule);
        let read = |(path, file): (String, crate::repo::TreeFile)| {
            Ok(Source {
                path,
                bytes: repo.blob_within(file.id, MAX_BYTES as u64)?.unwrap_or_else(|| vec![0; MAX_BYTES + 1]),
            })
        };
        Ok(Self::parse(files.take(MAX_PROJECTS).map(read).collect::<Result<_>>()?))
    }

    /// `criteria_file` stands in for `criteria.json`. Links are not followed.
    pub fn on_disk(top: &Path, criteria_file: Option<Source>) -> Result<Self> {
        let entries = crate::evidence::walk(&top.join(FOLDER), 2)
            .flatten()
            .filter(|entry| entry.file_type().is_file() && !top.join(FOLDER).is_symlink());
        let paths = entries.filter_map(|entry| Some(entry.path().strip_prefix(top).ok()?.to_str()?.replace('\\', "/")));
        let paths = paths.filter(|path| is_setting(path) && (criteria_file.is_none() || path != criteria::PATH));
        let mut sources =
            paths.take(MAX_PROJECTS).map(|path| read_source(&top.join(&path), &path)).collect::<Result<Vec<_>>>()?;
        sources.extend(criteria_file);
        Ok(Self::parse(sources))
    }

    fn parse(mut sources: Vec<Source>) -> Self {
        let signers = sources
            .iter()
            .position(|source| source.path == signers::PATH)
            .map(|index| Signers::parse(&sources.remove(index).bytes).map(Arc::new));
        let mut projects = BTreeMap::new();
        if let Some(shared) = sources
            .pop_if(|source| !is_setting(&source.path))
            .or_else(|| Some(sources.remove(sources.iter().position(|source| source.path == criteria::PATH)?)))
        {
            let overlays =
                sources.iter().filter_map(|source| Some((Some(project_in(&source.path)?.to_owned()), Some(source))));
            for (name, overlay) in overlays.chain([(None, None)]) {
                let criteria = criteria::load(&shared, overlay).map(Arc::new);
                let tags =
                    TagPattern::new(criteria.as_ref().map_or(criteria::DEFAULT_TAGS, |loaded| loaded.criteria.tags()));
                projects.insert(name, Project { criteria, tags });
            }
        }
        Self { signers, projects }
    }

    pub fn valid_signers(&self) -> Option<&Arc<Signers>> {
        self.signers.as_ref()?.as_ref().ok()
    }

    pub fn valid_criteria(&self, project: &ProjectName) -> Option<&Arc<Loaded>> {
        self.projects.get(project)?.criteria.as_ref().ok()
    }

    pub fn criteria(&self, project: &ProjectName) -> Result<Arc<Loaded>> {
        match (self.projects.get(project), project) {
            (Some(found), _) => found.criteria.clone(),
            (None, Some(name)) if !self.projects.is_empty() => {
                let known = list(self.projects.keys().flatten());
                Err(Error::new(format!("{} does not exist", criteria::project_path(name))).next(if known.is_empty() {
                    "Write it, or leave out --project.".into()
                } else {
                    format!("The projects are: {known}.")
                }))
            }
            (None, _) => Err(Error::new(format!("{} does not exist", criteria::PATH))
                .next("Run `release-gate init`, or pass --criteria FILE.")),
        }
    }
}
