//! Loads the history that one command looks at.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::failure::{ActionResult, Attempt};
use super::ledger::{self, Claimed, Folded, LedgerCopy, Pinned, Reach, StartAcceptance, Starting};
use super::records::Records;
use crate::digest::Digest;
use crate::error::Result;
use crate::ledger::Fault;
use crate::parallel::beside;
use crate::record::chain::LEDGER;
use crate::record::entry::Event;
use crate::record::unseal::UnverifiedEntry;
use crate::release::{self, ClassifiedTag, History, HistorySource, Obstacle, ProjectName, Tag, TagClass, Tags};
use crate::repo::{Ancestry, Id, Repo};

/// What a command is about.
#[derive(Clone, Copy, Default)]
pub struct Focus<'a, 's> {
    /// With no ledger, trust starts on this commit's line.
    pub subject: Option<Id>,
    /// Further commits that the command will ask about.
    pub others: &'a [Id],
    /// The values of `--trust`.
    pub trust: &'a [String],
    /// The names of the tags that come with a push.
    pub arriving: &'a [&'a str],
    /// The command can do without the history, as long as it asks only about releases that have their entries.
    pub may_be_shallow: bool,
    /// Commits whose notes the command will list.
    pub noted: &'a [Id],
    /// Whether the clone has taken the ledger's start as its own.
    pub sight: StartAcceptance<'s>,
    /// Whether the entries about deployments are read.
    pub reach: Reach,
    /// Pending entries that are to count for nothing.
    pub undone: &'a [Digest],
}

impl<'a> Focus<'a, '_> {
    /// For a question about one commit. `trust` holds the values of `--trust`.
    pub fn on(commit: Id, trust: &'a [String]) -> Self {
        Self { subject: Some(commit), trust, ..Self::default() }
    }

    /// For a question about the whole repository.
    pub(super) fn from_head(repo: &Repo, trust: &'a [String]) -> Self {
        Self { subject: repo.commit("HEAD").ok(), trust, ..Self::default() }
    }
}

/// A repository's ledger, tags and records, from which its history is worked out.
pub struct View<'r> {
    pub records: Records<'r>,
    pub copy: LedgerCopy,
    pub folded: Folded,
    pub pinned: Pinned,
    tags: Tags,
    graph: Ancestry,
    subject: Option<Id>,
    asked: Vec<Id>,
    arriving: Vec<String>,
    sight: StartAcceptance<'r>,
    reach: Reach,
    starts_again: bool,
    /// The decisions that this command has made or repeated.
    pub just_checked: Vec<Digest>,
    now: Timestamp,
}

/// A history, and what kept it from starting.
pub struct LoadedHistory<'v> {
    pub history: History<'v>,
    /// There is no ledger, and the subject's files could start none.
    pub unworkable: Option<Fault>,
    /// A commit is pinned at which trust is to start afresh, and no such start is written yet.
    pub fresh_root: Option<Id>,
}

impl<'r> View<'r> {
    /// Folds the ledger, and walks the commits.
    pub fn open(repo: &'r Repo, focus: &Focus<'_, 'r>) -> ActionResult<Self> {
        let pinned = Pinned::read(repo, focus.trust)?;
        let copy = ledger::read(repo, &pinned)?;
        Self::of(repo, focus, copy, pinned)
    }

    /// As `open`, had this clone's ledger been `copy`.
    pub(super) fn of(repo: &'r Repo, focus: &Focus<'_, 'r>, copy: LedgerCopy, pinned: Pinned) -> ActionResult<Self> {
        let is_whole = !focus.may_be_shallow || !repo.is_shallow()?;
        if is_whole {
            repo.require_full_history()?;
        }
        let arriving: Vec<_> = focus.arriving.iter().map(|&name| name.to_owned()).collect();
        let tags = read_tags(repo, &arriving)?;
        let mut asked = [focus.subject.as_slice(), focus.others].concat();
        // A decision may name a release on another branch, whose tag has been deleted since.
        let mut tips = [repo.tips_under("refs/heads/")?, repo.tips_under("refs/remotes/")?].concat();
        tips.retain(|&tip| repo.has_commit(tip));
        tips.extend(asked.iter().chain(&pinned.commits).chain(focus.noted));
        let marks: Vec<_> = tags.iter().map(|tag| tag.commit).collect();

        // The walk takes one core, so the signatures are checked meanwhile.
        let (handle, marked, walked) = (repo.clone(), &marks, &tips);
        let (graph, folded) = beside(
            move || if is_whole { handle.ancestry(marked, walked) } else { Ok(Ancestry::default()) },
            || fold(repo, &copy, &pinned, &tags, focus.reach, focus.undone),
        );
        let (folded, mut graph) = (folded?, graph?);
        // A release keeps its place when its tag is deleted, and a root when its branch is.
        let entered = folded.state.releases.iter().map(|release| release.commit);
        let known = entered.chain(folded.state.past.iter().map(|agreed| agreed.commit));
        let unreached: Vec<_> =
            known.filter(|&commit| is_whole && !graph.has(commit) && repo.has_commit(commit)).collect();
        if !unreached.is_empty() {
            graph = repo.ancestry(&marks, &[tips, unreached].concat()).unwrap_or(graph);
        }

        let records = Records::open(repo, folded.ring())?;
        asked.extend(records.with_withdrawals(focus.noted)?);
        let (subject, sight, starts_again, now) =
            (focus.subject, focus.sight, !focus.undone.is_empty(), Timestamp::now());
        Ok(Self {
            records,
            copy,
            folded,
            pinned,
            tags,
            graph,
            subject,
            asked,
            arriving,
            sight,
            reach: focus.reach,
            starts_again,
            just_checked: Vec::new(),
            now,
        })
    }

    /// Takes in the records, entries and tags that this command has stored, on commits that it knew.
    pub fn refresh(&mut self) -> ActionResult<()> {
        let repo = self.records.repo;
        let (copy, tags) = (ledger::read(repo, &self.pinned)?, read_tags(repo, &self.arriving)?);
        if copy.links() != self.copy.links() || !self.folded.undone.is_empty() {
            self.folded = fold(repo, &copy, &self.pinned, &tags, self.reach, &[])?;
        }
        (self.copy, self.tags) = (copy, tags);
        Ok(self.records.refresh(self.folded.ring())?)
    }

    /// The history, with all that counts as entered. It refuses if the ledger cannot be believed.
    pub fn history(&self) -> ActionResult<History<'_>> {
        let LoadedHistory { history, fresh_root, .. } = self.load()?;
        match fresh_root.zip(history.root()) {
            Some((pinned, root)) => {
                Err(Attempt::Ask.refused(None, Obstacle::PinDoesNotHold { pinned, root, start: None }))
            }
            None => Ok(history),
        }
    }

    /// As `history`, for a command that can start a ledger, or need not.
    pub fn load(&self) -> ActionResult<LoadedHistory<'_>> {
        let mut loaded = self.load_entered()?;
        release::enter_due(&mut loaded.history, &self.asked)?;
        Ok(loaded)
    }

    /// As `load`, with only what the ledger holds.
    pub(super) fn load_entered(&self) -> ActionResult<LoadedHistory<'_>> {
        if let Some(entry) = self.folded.needs_upgrade() {
            return Err(Attempt::Ask.refused(None, Obstacle::NeedsUpgrade(entry)));
        }
        let mut history = History {
            source: &self.records,
            graph: &self.graph,
            tags: &self.tags,
            state: self.folded.state.clone(),
            due: Vec::new(),
            failing: BTreeMap::new(),
            unfetched_tags: Vec::new(),
            proved: BTreeMap::new(),
            retired: Default::default(),
            pinned: self.pinned.entries.clone(),
            just_checked: self.just_checked.clone(),
            now: self.now,
        };
        let repo = self.records.repo;
        let is_only_fetched = !self.copy.published.is_empty() && repo.tip(LEDGER)?.is_none() && !repo.is_bare();
        let starting = Starting {
            records: &self.records,
            folded: &self.folded,
            pinned: &self.pinned,
            subject: self.subject,
            sight: if is_only_fetched && matches!(self.sight, StartAcceptance::Known) {
                StartAcceptance::Fetched(&[])
            } else {
                self.sight
            },
            starts_again: self.starts_again,
        };
        Ok(match ledger::start_history(&starting, &mut history)? {
            Ok(fresh_root) => LoadedHistory { history, unworkable: None, fresh_root },
            Err(fault) => LoadedHistory { history, unworkable: Some(fault), fresh_root: None },
        })
    }

    /// A signers file with mistakes says more than "there are no signers".
    pub(super) fn require_valid_signers(&self, commit: Id) -> Result<()> {
        self.records.settings(commit)?.signers.clone().transpose().map(drop)
    }

    /// The second start that this tag's entry follows, where this clone has not pinned it.
    pub(super) fn unpinned_start_of(&self, tag: &str) -> Option<Obstacle> {
        let refused = || self.folded.steps.iter().filter(|step| step.fault.is_some());
        let is_its_entry =
            |claim: &&Claimed| matches!(&claim.body.event, Event::Release(release) if release.name == tag);
        let start = refused().filter_map(|step| step.claim.as_ref()).find(is_its_entry)?.body.start?;
        let second_starts = refused().filter(|step| step.fault == Some(Fault::SecondStart));
        let is_second_start = second_starts.filter_map(|step| step.claim.as_ref()).any(|claim| claim.id == start);
        is_second_start.then_some(Obstacle::SecondStart(start))
    }
}

fn read_tags(repo: &Repo, arriving: &[String]) -> Result<Tags> {
    let tag = |tag: &crate::repo::GitTag| Tag { is_arriving: arriving.contains(&tag.name), ..Tag::from(tag) };
    Ok(repo.tags()?.iter().map(tag).collect())
}

/// `git tag -d` undoes a pending release. Amending the root undoes a start that nothing has followed.
fn fold(
    repo: &Repo,
    copy: &LedgerCopy,
    pinned: &Pinned,
    tags: &Tags,
    reach: Reach,
    undone: &[Digest],
) -> Result<Folded> {
    let is_abandoned = |root: Id| {
        let tips = [repo.tips_under("refs/heads/"), repo.tips_under("refs/remotes/")].into_iter().flatten().flatten();
        let tips: Vec<_> = tips.chain(repo.commit("HEAD")).chain(tags.iter().map(|tag| tag.commit)).collect();
        repo.reached_among(&tips, &[root].into_iter().collect()).is_ok_and(|reached| reached.is_empty())
    };
    let is_undone = |claim: &UnverifiedEntry| match &claim.body.event {
        _ if undone.contains(&claim.id) => true,
        Event::Release(release) => !tags.has(&release.name, release.commit),
        Event::Start(start) => copy.links().len() == 1 && is_abandoned(start.root),
        _ => false,
    };
    ledger::fold(repo, copy, pinned, reach, &is_undone)
}

/// The tag that the user named, if `revision` is one.
pub(super) fn tag_named<'h>(history: &'h History, revision: &str, commit: Id) -> Option<&'h std::sync::Arc<Tag>> {
    let plain = revision.trim_end_matches("^{commit}").trim_end_matches("^{}");
    let names = [plain, plain.trim_start_matches("refs/").trim_start_matches("tags/")];
    names.into_iter().find_map(|name| history.tags.named(name).filter(|tag| tag.commit == commit))
}

/// The tag that `revision` names, with its project and class, if some project claims it.
pub(super) fn classed_named(history: &History, revision: &str, commit: Id) -> Result<Option<ClassifiedTag>> {
    tag_named(history, revision, commit).map_or(Ok(None), |tag| history.classify(tag))
}

/// What the user asks about: the release that `revision` names, or else the commit. Its project is the
/// tag's; else the stated one; else the only one that has a decision.
pub(super) fn target_for(
    history: &History,
    revision: &str,
    commit: Id,
    stated: &ProjectName,
) -> ActionResult<release::Target> {
    if let Some(ClassifiedTag { tag, project, class }) = classed_named(history, revision, commit)? {
        if let Some(stated) = stated.clone().filter(|_| *stated != project) {
            return Err(Attempt::Ask.refused(None, Obstacle::OtherProject { stated }));
        }
        let longer = history.floated_over(&tag).first().map(|&longer| longer.clone());
        return Ok(match class {
            TagClass::PreRelease => release::Target::commit(commit, project),
            TagClass::Floating => release::Target::tag(longer.unwrap_or(tag), project),
            TagClass::Release | TagClass::BeforeAdoption => release::Target::tag(tag, project),
        });
    }
    if stated.is_some() {
        return Ok(release::Target::commit(commit, stated.clone()));
    }
    let mut decided = Vec::new();
    for project in history.source.settings(commit)?.projects.keys() {
        if !history.deciding(commit, project)?.of(project).is_empty() {
            decided.push(project.clone());
        }
    }
    match &decided[..] {
        [] | [None, ..] => Ok(release::Target::commit(commit, None)),
        [only] => Ok(release::Target::commit(commit, only.clone())),
        several => {
            Err(Attempt::Ask.refused(None, Obstacle::SeveralProjects(several.iter().flatten().cloned().collect())))
        }
    }
}

/// A release as that, and a commit as the release that it is or could become.
pub(super) fn assess_as_it_stands(history: &History, target: release::Target) -> Result<release::Assessment> {
    match target.tag {
        Some(_) => release::assess(history, target),
        None => release::status(history, target.commit, &target.project, target.next),
    }
}
