//! Whether today's code was on disk when a report was written, by the files' times and the reflog.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::runs::RunNote;
use crate::criteria;
use crate::digest::Digest;
use crate::error::Result;
use crate::evidence::provenance::Staleness;
use crate::repo::{Checkout, FileTime, HeadMove, Id, MoveKind, Repo};

/// A file server's clock may be this far ahead.
const CLOCK_SLACK: jiff::SignedDuration = jiff::SignedDuration::from_mins(1);
/// After more moves of HEAD than this, a file that was written again counts as changed.
const MOST_MOVES: usize = 500;

/// A bump that lies between the code that was tested and the working tree.
pub struct TestedBump {
    /// The commit before it. That is HEAD itself while the bump is not committed.
    pub base: Id,
    pub paths: BTreeSet<String>,
}

/// When a report was made.
#[derive(Clone, Copy)]
pub struct ReportSpan {
    /// The earliest moment at which it is known to have been under way.
    pub start: Timestamp,
    pub end: Timestamp,
}

impl ReportSpan {
    /// `modified` is the file's time on disk, and `written` is a zoned time inside it.
    pub fn new(modified: Timestamp, written: Option<Timestamp>) -> Self {
        // Most tools cut their time down to the second.
        let latest_meant = |time: Timestamp| match time.subsec_nanosecond() {
            0 => time.saturating_add(jiff::SignedDuration::from_secs(1)).unwrap_or(time),
            _ => time,
        };
        Self { start: written.map_or(modified, |time| latest_meant(time).min(modified)), end: modified }
    }
}

/// The newest path of some sort, with its time.
#[derive(Default)]
struct NewestPath(Option<(Timestamp, String)>);

impl NewestPath {
    fn add(&mut self, time: Timestamp, path: &str) {
        if self.0.as_ref().is_none_or(|(known, _)| time > *known) {
            self.0 = Some((time, path.to_owned()));
        }
    }

    fn after(&self, moment: Timestamp) -> Option<Staleness> {
        self.0.as_ref().filter(|(time, _)| *time > moment).map(|(_, path)| Staleness::Changed(path.clone()))
    }
}

/// What speaks against the reports that were written while one commit was checked out.
#[derive(Default)]
struct Suspects {
    /// The newest of the files that differ from that commit, or did at some time.
    changed: NewestPath,
    /// The newest of the files that git wrote again for no reason that the reflog shows, as `git restore` does.
    restored: NewestPath,
}

/// When the code in one checkout was written, for telling which reports are stale.
pub struct Timeline<'a> {
    repo: &'a Repo,
    commit: Id,
    committed: Timestamp,
    checkout: &'a Checkout,
    bump: Option<&'a TestedBump>,
    /// Tracked files that are evidence, and so not code.
    evidence: BTreeSet<&'a str>,
    first_report: Timestamp,
    /// Test runs touch folders, so a folder's time says nothing until the last report is written.
    last_report: Timestamp,
    moves: Vec<HeadMove>,
    runs: Vec<RunNote>,
    /// What was found for each of `runs` so far, by its index.
    staleness_of_runs: BTreeMap<usize, Option<Staleness>>,
    stamps: Option<Stamps<'a>>,
    /// What was found so far, for each place in the reflog at which a report was made.
    suspects: BTreeMap<ReflogPlace, Suspects>,
}

/// Where a report lies among the moves of HEAD. The reflog counts in seconds, so the moves from `before` to `up_to`
/// may lie on either side of the report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ReflogPlace {
    /// How many moves came before the second in which the report was begun.
    before: usize,
    /// How many came up to the end of that second.
    up_to: usize,
}

/// The times of the code files.
struct Stamps<'a> {
    each: Vec<FileTime<'a>>,
    oldest: Timestamp,
    newest: Timestamp,
}

impl<'a> Timeline<'a> {
    /// `reports` are the times of the reports that were read.
    pub fn new(
        repo: &'a Repo,
        commit: Id,
        checkout: &'a Checkout,
        bump: Option<&'a TestedBump>,
        evidence: BTreeSet<&'a str>,
        reports: &[Timestamp],
    ) -> Result<Self> {
        let (committed, moves) = (repo.commit_time(commit)?, repo.head_moves());
        let (stamps, suspects) = (None, BTreeMap::new());
        let first_report = reports.iter().copied().min().unwrap_or_default();
        let last_report = reports.iter().copied().max().unwrap_or_default();
        Ok(Self {
            repo,
            commit,
            committed,
            checkout,
            bump,
            evidence,
            first_report,
            last_report,
            moves,
            runs: RunNote::all(repo),
            staleness_of_runs: BTreeMap::new(),
            stamps,
            suspects,
        })
    }

    /// False for our own settings and for tracked evidence, whose edits make no report stale.
    pub fn is_code(&self, path: &str) -> bool {
        !criteria::is_settings_file(path) && !self.evidence.contains(path)
    }

    /// Judges a file by what `run` noted of it, or else by the times.
    pub(super) fn staleness_of_file(&mut self, sha256: Digest, span: ReportSpan) -> Result<Option<Staleness>> {
        let is_witness = |run: &RunNote| run.covers(sha256, span.end) && self.repo.has_commit(run.code.commit);
        if let Some(index) = self.runs.iter().position(is_witness) {
            if !self.staleness_of_runs.contains_key(&index) {
                self.staleness_of_runs.insert(index, self.staleness_by_run(&self.runs[index])?);
            }
            return Ok(self.staleness_of_runs[&index].clone());
        }
        if span.end.duration_since(Timestamp::now()) > CLOCK_SLACK {
            return Ok(Some(Staleness::InFuture));
        }
        self.staleness(span)
    }

    fn staleness_by_run(&self, run: &RunNote) -> Result<Option<Staleness>> {
        let mut differing = run.differing_paths(self.repo, self.commit, Some(self.checkout))?;
        if let Some(bump) = self.bump {
            let from_base = run.differing_paths(self.repo, bump.base, None)?;
            // It ran just before the bump, or on a bump that is not committed yet.
            let is_bumped = |path: &String| !from_base.contains(path) || bump.base == self.commit;
            differing.retain(|path| !(bump.paths.contains(path) && is_bumped(path)));
        }
        Ok(differing.into_iter().find(|path| self.is_code(path)).map(Staleness::RanOnOther))
    }

    /// Judges a report that was written in this checkout, by the files' times and the reflog.
    pub(super) fn staleness(&mut self, span: ReportSpan) -> Result<Option<Staleness>> {
        let second = span.start.as_second();
        let up_to = self.moves.iter().rposition(|step| step.second <= second).map_or(0, |index| index + 1);
        let before = self.moves[..up_to].iter().rposition(|step| step.second < second).map_or(0, |index| index + 1);
        let has_head_moved_since = before < self.moves.len();
        let is_untouched_since = self.checkout.edits.is_empty() && span.start >= self.checkout.untouched_since;
        if !has_head_moved_since && is_untouched_since {
            return Ok(None);
        }
        let oldest = self.stamps()?.oldest;
        let is_older_than_reflog = up_to == 0;
        if is_older_than_reflog {
            let stale = self.staleness_by_age(span.start)?;
            // In a clone that is newer than the report, git wrote every file after it.
            let is_every_file_newer = oldest > span.end;
            let is_reflog_whole = self.moves.first().is_some_and(|first| first.from.is_none());
            if stale.is_some() || is_every_file_newer || is_reflog_whole {
                return Ok(stale);
            }
        }
        let place = ReflogPlace { before, up_to };
        if !self.suspects.contains_key(&place) {
            let suspects = self.find_suspects(place);
            self.suspects.insert(place, suspects);
        }
        let suspects = &self.suspects[&place];
        Ok(suspects.changed.after(span.start).or_else(|| suspects.restored.after(span.end)))
    }

    /// Judges a report of which nothing is known but its time. Tests are often run first and committed after, so it is
    /// stale only if it is older than both the commit and the newest code file.
    pub(super) fn staleness_by_age(&mut self, written: Timestamp) -> Result<Option<Staleness>> {
        let is_older = written < self.committed && written < self.stamps()?.newest;
        Ok(is_older.then_some(Staleness::OlderThanCode))
    }

    fn stamps(&mut self) -> Result<&Stamps<'a>> {
        let stamps = match self.stamps.take() {
            Some(stamps) => stamps,
            None => {
                let mut each = self.repo.stamps(self.checkout)?;
                each.retain(|stamp| self.is_code(&stamp.file.path));
                let times = || each.iter().map(|stamp| stamp.modified);
                let (oldest, newest) = (times().min().unwrap_or_default(), times().max().unwrap_or_default());
                Stamps { each, oldest, newest }
            }
        };
        Ok(self.stamps.insert(stamps))
    }

    /// Finds the files that can make a report stale, if it was made at this place in the reflog.
    fn find_suspects(&self, ReflogPlace { before, up_to }: ReflogPlace) -> Suspects {
        let head_then = up_to.checked_sub(1).map_or(self.commit, |index| self.moves[index].to);
        let differing = self.repo.differing_paths(head_then, self.commit).ok();
        let differs = |path: &str| {
            self.checkout.edits.contains_key(path) || differing.as_ref().is_none_or(|paths| paths.contains(path))
        };
        let differing_from_base = self.bump.and_then(|bump| self.repo.differing_paths(head_then, bump.base).ok());
        let is_only_bumped = |path: &str| {
            let was_as_in_base = differing_from_base.as_ref().is_some_and(|paths| !paths.contains(path));
            self.bump.is_some_and(|bump| bump.paths.contains(path)) && was_as_in_base
        };
        let later = self.first_changes(&self.moves[up_to..]);
        let meanwhile = self.first_changes(&self.moves[before..up_to]);
        let report_second = self.moves[before..up_to].last().map(|step| step.second);

        let mut suspects = Suspects::default();
        for stamp @ FileTime { file, modified, .. } in self.stamps.iter().flat_map(|stamps| &stamps.each) {
            let path = &file.path;
            let changed_meanwhile = meanwhile.contains_key(path) && Some(modified.as_second()) <= report_second;
            match later.get(path) {
                _ if is_only_bumped(path) => {}
                // `cp -p` and `mv` bring an old time with them.
                _ if differs(path) => {
                    suspects.changed.add(self.checkout.last_change(path).unwrap_or(*modified).max(*modified), path)
                }
                // Git took it away, and brought it back.
                Some(MoveKind::Switch) => {}
                Some(MoveKind::Commit | MoveKind::Discard) => suspects.changed.add(*modified, path),
                None if changed_meanwhile => suspects.changed.add(*modified, path),
                None if *modified <= self.first_report => {}
                None => {
                    if let Some(time) = self.checkout.checked_out(stamp) {
                        suspects.restored.add(time.min(*modified), path);
                    }
                }
            }
        }

        let switches = self.moves[before..up_to].iter().filter(|step| step.kind == MoveKind::Switch);
        let switched_meanwhile = self.first_changes(switches);
        let committed_later = later.iter().filter(|(_, kind)| **kind != MoveKind::Switch).map(|(path, _)| path);
        let maybe_gone = differing.iter().flatten().chain(self.checkout.edits.keys());
        for path in maybe_gone.chain(committed_later).chain(switched_meanwhile.keys()) {
            let Some(removed) = self.time_of_removal(path).filter(|_| !is_only_bumped(path)) else { continue };
            if removed > self.last_report || later.get(path) == Some(&MoveKind::Switch) {
                suspects.changed.add(removed, path);
            }
        }
        suspects
    }

    /// How each path first changed in these moves. After a discard, no switch shows what a file held before.
    fn first_changes<'m>(&self, moves: impl IntoIterator<Item = &'m HeadMove>) -> BTreeMap<String, MoveKind> {
        let mut changes = BTreeMap::new();
        let mut has_discarded = false;
        for step in moves.into_iter().take(MOST_MOVES) {
            has_discarded |= step.kind == MoveKind::Discard;
            let Some(from) = step.from.filter(|from| *from != step.to) else { continue };
            let Ok(paths) = self.repo.differing_paths(from, step.to) else { break };
            for path in paths {
                changes.entry(path).or_insert(if has_discarded { MoveKind::Discard } else { step.kind });
            }
        }
        changes
    }

    /// The latest moment at which a code file can have been removed. `None` if it is still there, or is no code.
    fn time_of_removal(&self, path: &str) -> Option<Timestamp> {
        let is_there = self.checkout.files.binary_search_by(|file| file.path.as_str().cmp(path)).is_ok();
        let location = self.checkout.top.join(path);
        if is_there || !self.is_code(path) {
            return None;
        }
        let folder = location.ancestors().skip(1).find_map(|folder| folder.metadata().ok())?;
        folder.modified().ok()?.try_into().ok()
    }
}
