//! Where a command runs: the repository if there is one, the criteria, and the evidence.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::environment::ProcessContext;
use super::settings;
use crate::criteria::{self, Criteria, CriteriaFile, LoadedCriteria};
use crate::error::{Context, Error, Result};
use crate::evidence::EvidenceRole;
use crate::evidence::{Selection, Tree, search};
use crate::gates::{Inputs, catalog};
use crate::kinds::{self, Collected};
use crate::provenance::Surroundings;
use crate::release::{ProjectName, Settings};
use crate::repo::{Repo, TreeFile};
use crate::words::{list, short};

/// Which criteria to use.
#[derive(Debug, Clone, Default)]
pub struct CriteriaChoice {
    pub criteria: Option<PathBuf>,
    pub project: ProjectName,
}

/// Which evidence to read.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    /// The paths that flags such as `--junit` gave. In a preview, each replaces that kind's `inputs`.
    pub flags: BTreeMap<EvidenceRole, Vec<PathBuf>>,
    pub root: Option<PathBuf>,
    /// Packs, or folders of packs.
    pub packs: Vec<PathBuf>,
    /// Nothing outside this folder may be read or searched.
    pub fence: Option<PathBuf>,
}

impl Sources {
    fn empty_selection(&self) -> Result<Selection> {
        let mut selection = Selection::within(self.fence.clone());
        self.packs.iter().try_for_each(|path| selection.packs.give(path))?;
        Ok(selection)
    }
}

/// The settings as they lie on disk, committed or not, and the project that was chosen.
#[derive(Clone)]
pub struct Workspace {
    pub repo: Option<Repo>,
    /// The top of the working tree, or else the current folder.
    pub top: PathBuf,
    pub settings: Arc<Settings>,
    pub project: ProjectName,
    pub now: jiff::Timestamp,
    /// What the projects of one command have found out about the files beside their reports.
    pub surroundings: Arc<Surroundings>,
}

impl Workspace {
    /// Works outside git too. Mistakes in the settings come out only when those are asked for.
    pub fn open(environment: &ProcessContext, choice: &CriteriaChoice) -> Result<Self> {
        let repo = Repo::discover(&environment.folder)?;
        let top = repo.as_ref().map_or(Ok(environment.folder.clone()), Repo::top)?;
        let named = |path: &PathBuf| {
            CriteriaFile::read(path, &path.display().to_string())
                .map_err(|error| error.next("Correct the path after --criteria."))
        };
        let settings = settings::on_disk(&top, choice.criteria.as_ref().map(named).transpose()?)?;
        let (settings, surroundings) = (Arc::new(settings), Arc::default());
        Ok(Self { repo, top, settings, project: choice.project.clone(), now: environment.now, surroundings })
    }

    /// The chosen project's criteria. It fails if they are absent or have mistakes.
    pub fn criteria(&self) -> Result<Arc<LoadedCriteria>> {
        let Some(project) = self.settings.projects.get(&self.project) else { return Err(self.no_criteria()) };
        let loaded = project.criteria.clone()?;
        loaded.require_meant_limits()?;
        let all = self.settings.projects.keys().filter_map(|name| self.settings.valid_criteria(name));
        catalog::require_gates_for_effects(&loaded, all.map(|each| &*each.criteria))?;
        Ok(loaded)
    }

    fn no_criteria(&self) -> Error {
        let Some(name) = self.project.as_ref().filter(|_| !self.settings.projects.is_empty()) else {
            return Error::new(format!("{} does not exist", criteria::PATH)).next(self.how_to_get_criteria());
        };
        let error = Error::new(format!("{} does not exist", criteria::project_path(name)));
        match list(self.settings.projects.keys().flatten()) {
            known if known.is_empty() => error.next("Write it, or leave out --project."),
            known => error.next(format!("The projects are: {known}.")),
        }
    }

    fn how_to_get_criteria(&self) -> String {
        let has_them = |repo: &Repo, commit| settings::folder_of(repo, commit).is_ok_and(|folder| folder.is_some());
        let Some(repo) = &self.repo else {
            return "Run `release-gate init` in a repository, or pass --criteria FILE.".into();
        };
        if repo.commit("HEAD").is_ok_and(|head| has_them(repo, head)) {
            return "The commit has them. In a sparse checkout, run `git sparse-checkout add .release-gate`; otherwise \
                    `git restore .release-gate`."
                .into();
        }
        match repo.default_branch().filter(|&tip| has_them(repo, tip)) {
            Some(tip) => format!(
                "This branch is from before the criteria. Copy the default branch's with `git checkout {} -- \
                 .release-gate`, and commit them.",
                short(tip)
            ),
            None => "Run `release-gate init`, or pass --criteria FILE.".into(),
        }
    }

    /// As `criteria`, but `None` where no project has a criteria file.
    pub fn criteria_if_any(&self) -> Result<Option<Arc<LoadedCriteria>>> {
        (!self.settings.projects.is_empty()).then(|| self.criteria()).transpose()
    }

    /// The folder that `inputs` start from: `--evidence-root`, or else the top.
    pub fn evidence_root(&self, sources: &Sources) -> Result<PathBuf> {
        let named = |root: &PathBuf| {
            dunce::canonicalize(root)
                .context(format_args!("--evidence-root {}", root.display()))
                .map_err(|error| error.next("Name a folder that exists."))
        };
        sources.root.as_ref().map_or(Ok(self.top.clone()), named)
    }

    /// The files to read: those of the flags, the `inputs` of the other kinds, and the required files.
    pub fn select(&self, criteria: &Criteria, sources: &Sources) -> Result<Selection> {
        let root = self.evidence_root(sources)?;
        let mut selection = sources.empty_selection()?;
        for (&input, paths) in &sources.flags {
            for (index, path) in paths.iter().enumerate() {
                selection.add_path(Some(input), path, (input == EvidenceRole::HISTORY).then_some(index))?;
            }
        }
        for input in kinds::reports().filter(|input| !sources.flags.contains_key(input)) {
            criteria.patterns(input).iter().try_for_each(|pattern| selection.add_pattern(&root, input, pattern))?;
        }
        criteria.evidence.required.iter().try_for_each(|path| selection.add_required(&root, path))?;
        Ok(selection)
    }

    /// As `select`, for a decision that may be recorded. There flags only add: each pattern is looked for
    /// in the checkout too, and one that matches nothing needs a flag's file that stands for it.
    pub(super) fn select_all(&self, criteria: &Criteria, sources: &Sources) -> Result<Selection> {
        let (root, mut selection) = (self.evidence_root(sources)?, self.select(criteria, sources)?);
        let roots = BTreeSet::from([&root, &self.top]);
        for role in kinds::reports().filter(|role| roots.len() > 1 || sources.flags.contains_key(role)) {
            selection.add_beside_flags(&roots, role, &criteria.patterns(role))?;
        }
        Ok(selection)
    }

    /// The reports in these roles that the criteria of any project name, as far as they can be searched.
    pub fn named_by_any_project(&self, root: &Path, roles: &[EvidenceRole]) -> HashSet<PathBuf> {
        let mut named = HashSet::default();
        for loaded in self.settings.projects.keys().filter_map(|name| self.settings.valid_criteria(name)) {
            for &role in roles {
                for pattern in loaded.criteria.patterns(role) {
                    // That project's own check reports the fault.
                    named.extend(search::matches(root, &pattern, role).unwrap_or_default());
                }
            }
        }
        named
    }

    /// The files that HEAD tracks. `None` outside git, and where HEAD cannot be read.
    pub fn files_of_head(&self) -> Option<Vec<TreeFile>> {
        let repo = self.repo.as_ref()?;
        let commit = repo.commit("HEAD").ok()?;
        let tree = repo.tree_of(commit).ok()?;
        repo.files(tree).ok()
    }

    /// Reads evidence without judging it: the given files, or else what the criteria name.
    pub fn survey(&self, files: &[PathBuf], sources: &Sources) -> Result<Inputs> {
        let names_files = !files.is_empty() || !sources.flags.is_empty();
        let does_without_criteria = self.settings.projects.is_empty() && names_files;
        let criteria = if does_without_criteria { Arc::default() } else { self.criteria()?.criteria.clone() };
        let named_only = Criteria::default();
        let mut selection = self.select(if files.is_empty() { &criteria } else { &named_only }, sources)?;
        selection.any_endings = kinds::endings();
        files.iter().try_for_each(|path| selection.add_path(None, path, None))?;
        let head = self.files_of_head().unwrap_or_default();
        let (tree, keys) = (Tree::of(&head, Some(&self.top)), criteria.for_kinds());
        let (facts, _) =
            Collected::read_within_limit(selection, &keys)?.into_facts(&self.evidence_root(sources)?, &tree, &keys);
        Ok(Inputs { criteria, facts: Arc::new(facts), now: self.now, ..Default::default() })
    }
}
