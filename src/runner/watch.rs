//! Notices which reports a command writes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;

use crate::evidence::hash_file;
use crate::kinds::tests::command::{Command, Ending};

/// File times lag the clock by up to this much.
const CLOCK_TICK: Duration = Duration::from_millis(11);

/// Compares the times of the test and findings reports before and after a command.
pub struct Watch {
    /// Lists them. With no settings it finds none, and then only the times tell.
    pub named: Box<dyn Fn() -> BTreeSet<PathBuf>>,
}

impl Watch {
    fn reports(&self) -> BTreeMap<PathBuf, Option<SystemTime>> {
        let named = (self.named)().into_iter();
        let modified = |path: &Path| path.symlink_metadata().and_then(|metadata| metadata.modified()).ok();
        named.map(|path| (path.clone(), modified(&path))).collect()
    }

    /// Gives the account of what `attempt` does.
    pub fn record(&self, attempt: impl FnOnce() -> Ending) -> Command {
        let before = self.reports();
        let started = Timestamp::now();
        std::thread::sleep(CLOCK_TICK);
        let ending = attempt();
        let ended = Timestamp::now();
        std::thread::sleep(CLOCK_TICK);
        let written = self.reports().into_iter().filter(|(path, modified)| before.get(path) != Some(modified));
        let wrote: BTreeSet<_> = written.filter_map(|(path, _)| hash_file(&path).ok()).collect();
        Command { ending, started, ended, wrote }
    }
}
