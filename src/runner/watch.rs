//! Notices which reports a command writes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;

use crate::digest::Digest;
use crate::evidence::hash_file;
use crate::kinds::tests::command::{Command, CommandEnding};
use crate::provenance::{CodeSnapshot, RunNote};
use crate::repo::Repo;

/// File times lag the clock by up to this much.
const CLOCK_TICK: Duration = Duration::from_millis(11);

/// Lists the reports of some sort that the criteria name. With no settings it finds none, and then only the times tell.
type ReportLister = Box<dyn Fn() -> BTreeSet<PathBuf>>;

/// Compares the times of some reports before and after a command.
pub struct Watch {
    pub named: ReportLister,
}

/// What was written in a span of time.
struct WrittenReports {
    started: Timestamp,
    ended: Timestamp,
    wrote: BTreeSet<Digest>,
}

impl Watch {
    fn reports(&self) -> BTreeMap<PathBuf, Option<SystemTime>> {
        let modified = |path: &Path| path.symlink_metadata().and_then(|metadata| metadata.modified()).ok();
        (self.named)().into_iter().map(|path| (path.clone(), modified(&path))).collect()
    }

    fn during<T>(&self, work: impl FnOnce() -> T) -> (T, WrittenReports) {
        let before = self.reports();
        let started = Timestamp::now();
        std::thread::sleep(CLOCK_TICK);
        let result = work();
        let ended = Timestamp::now();
        std::thread::sleep(CLOCK_TICK);
        let written = self.reports().into_iter().filter(|(path, modified)| before.get(path) != Some(modified));
        (
            result,
            WrittenReports { started, ended, wrote: written.filter_map(|(path, _)| hash_file(&path).ok()).collect() },
        )
    }

    /// Runs `attempt`, and returns how it ended, when it ran and which reports it wrote.
    pub fn record(&self, attempt: impl FnOnce() -> CommandEnding) -> Command {
        let (ending, WrittenReports { started, ended, wrote }) = self.during(attempt);
        Command { ending, started, ended, wrote }
    }

    /// Notes which code `work` ran on. If it changed that code, or no note can be kept, the times decide as they always do.
    pub fn note_code<T>(&self, repo: Option<&Repo>, work: impl FnOnce() -> T) -> T {
        let Some((repo, code)) = repo.and_then(|repo| Some((repo, CodeSnapshot::on_disk(repo).ok()?))) else {
            return work();
        };
        let (result, WrittenReports { started, ended, wrote }) = self.during(work);
        let after = repo.top().and_then(|top| CodeSnapshot::on_disk(&Repo::open(&top)?));
        if after.is_ok_and(|after| after == code) {
            RunNote { code, started, ended, wrote }.store(repo).ok();
        }
        result
    }
}
