//! Loads the history that one command looks at.

use super::failure::{Attempt, Outcome};
use super::records::Records;
use crate::error::{Error, Result};
use crate::record::signers;
use crate::repo::{Ancestry, Id, Repo};
use crate::trust::{self, History, Obstacle, ProjectName, Release, Settings, Snapshot, Source, Tag, Viewpoint};
use crate::versions::Versioned;
use crate::words::short;

pub(super) const TRUST_CONFIG: &str = "releaseGate.trust";

/// What a command is about.
#[derive(Default)]
pub struct Focus<'a> {
    /// Before any release, trust starts on this commit's line.
    pub subject: Option<Id>,
    /// Further commits that it will ask about.
    pub others: &'a [Id],
    /// The values of `--trust`.
    pub trust: &'a [String],
    /// The names of the tags that come with a push.
    pub arriving: &'a [&'a str],
    /// Tags that git is about to make. They are in no history yet.
    pub pending: &'a [Tag],
}

impl<'a> Focus<'a> {
    /// For a question about one commit. `trust` holds the values of `--trust`.
    pub fn on(commit: Id, trust: &'a [String]) -> Self {
        Self { subject: Some(commit), trust, ..Self::default() }
    }

    /// For a question about the whole repository.
    pub(super) fn from_head(repo: &Repo, trust: &'a [String]) -> Self {
        Self { subject: repo.commit("HEAD").ok(), trust, ..Self::default() }
    }
}

/// A repository's tags and records, from which its history is worked out.
pub struct View<'r> {
    pub records: Records<'r>,
    tags: Vec<Tag>,
    marks: Vec<Id>,
    others: Vec<Id>,
    viewpoint: Viewpoint,
}

impl<'r> View<'r> {
    /// Reads the tags, and the settings on them. It fails in a shallow clone.
    pub fn open(repo: &'r Repo, focus: &Focus) -> Result<Self> {
        repo.require_full_history()?;
        let mut tags = Vec::new();
        for tag in repo.tags()? {
            let is_arriving = focus.arriving.contains(&tag.name.as_str());
            tags.push(Tag { is_arriving, ..Tag::from(&tag) });
        }
        let mut marks: Vec<_> = tags.iter().map(|tag| tag.commit).collect();
        marks.sort();
        marks.dedup();
        let trusted = trusted_commits(repo, focus.trust)?;
        let with_keys = [&marks, &trusted, focus.subject.as_slice()].concat();
        let records = Records::open(repo, &with_keys, tags.iter().chain(focus.pending))?;
        for &root in &trusted {
            require_signers(&records, root)?;
        }
        let viewpoint = Viewpoint { trusted, subject: focus.subject, default_branch: repo.default_branch() };
        Ok(Self { records, tags, marks, others: focus.others.to_vec(), viewpoint })
    }

    /// Walks the commits and settles every tagged one. It refuses if there are rival roots.
    pub fn history(&self) -> Outcome<History<'_>> {
        let Viewpoint { trusted, subject, default_branch } = &self.viewpoint;
        let repo = self.records.repo;
        // A decision may name a release on another branch, whose tag has been deleted since.
        let mut branches = [repo.tips_under("refs/heads/")?, repo.tips_under("refs/remotes/")?].concat();
        branches.retain(|&tip| repo.has_commit(tip));
        let tips = [&self.others, trusted, &branches, subject.as_slice(), default_branch.as_slice()].concat();
        // The walk takes one core, so the signatures are checked meanwhile.
        let (handle, marks, mut graph) = (repo.clone(), &self.marks, Ok(Ancestry::default()));
        rayon::in_place_scope(|scope| {
            let graph = &mut graph;
            scope.spawn(move |_| *graph = handle.ancestry(marks, &tips));
            self.records.load_notes(marks)
        })?;
        let snapshot = Snapshot::new(&self.records, graph?, self.tags.clone(), self.viewpoint.clone());
        trust::load(snapshot)?.map_err(|rivals| Attempt::Ask.refused(None, Obstacle::RivalRoots(rivals)))
    }

    /// A signers file with mistakes says more than "there are no signers".
    pub(super) fn require_valid_signers(&self, commit: Id) -> Result<()> {
        self.records.settings(commit)?.signers.clone().transpose().map(drop)
    }
}

/// The roots that the flags name, or else git config.
pub(super) fn trusted_commits(repo: &Repo, flags: &[String]) -> Result<Vec<Id>> {
    let named = if flags.is_empty() { repo.config_values(TRUST_CONFIG) } else { flags.to_vec() };
    let unknown =
        |error: Error| error.next(format!("Correct --trust or git config {TRUST_CONFIG}, or fetch that commit."));
    named.iter().map(|revision| repo.commit(revision).map_err(unknown)).collect()
}

fn require_signers(records: &Records, root: Id) -> Result<()> {
    match records.settings(root)?.signers.clone() {
        Some(signers) => signers.map(drop),
        None => Err(Error::new(format!("the trusted commit {} has no {}", short(root), signers::PATH))
            .next("Name a commit that has one.")),
    }
}

/// The release that the user named, if `revision` is its tag.
pub(super) fn release_named(history: &History, revision: &str, commit: Id) -> Option<Release> {
    let name = revision.trim_start_matches("refs/").trim_start_matches("tags/");
    let entry = history.entry(commit)?;
    entry.releases.iter().find(|release| [name, revision].contains(&release.tag.name.as_str())).cloned()
}

/// The stated project; else that of the tag that `revision` names; else the only one that has a decision.
pub(super) fn project_for(history: &History, revision: &str, commit: Id, stated: &ProjectName) -> Outcome<ProjectName> {
    if stated.is_some() {
        return Ok(stated.clone());
    }
    if let Some(release) = release_named(history, revision, commit) {
        return Ok(release.project);
    }
    let entry = trust::settle(history, commit)?;
    let is_decided = |project: &&ProjectName| !entry.deciding(project).decisions_of(project).is_empty();
    match entry.settings.projects.keys().filter(is_decided).collect::<Vec<_>>()[..] {
        [] | [None, ..] => Ok(None),
        [only] => Ok(only.clone()),
        ref several => {
            let names = several.iter().copied().flatten().cloned().collect();
            Err(Attempt::Ask.refused(None, Obstacle::SeveralProjects(names)))
        }
    }
}

/// The tags that look like versions, and that no pattern of these settings takes. Newest first.
pub fn unclaimed_tags(history: &History, settings: &Settings) -> Vec<String> {
    let mut names = Vec::new();
    for &commit in history.graph().marks() {
        let entry = history.entry(commit);
        let is_release =
            |name: &str| entry.iter().flat_map(|entry| &entry.releases).any(|release| release.tag.name == name);
        let is_unclaimed = |name: &&str| {
            Versioned::guess(name).is_some()
                && !is_release(name)
                && !settings.tag_patterns().any(|pattern| pattern.matches(name))
        };
        names.extend(
            history.tags_on(commit).iter().map(|tag| tag.name.as_str()).filter(is_unclaimed).map(str::to_owned),
        );
    }
    names.reverse();
    names
}
