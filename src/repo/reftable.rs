//! Refs that lie in a reftable. gix would find none there, and write some that git never sees.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::id::{Id, parse_id};
use super::program::GitProgram;
use crate::error::Result;

type RefsByName = Arc<BTreeMap<String, Id>>;

/// Reads and moves refs through the git program.
#[derive(Clone)]
pub(super) struct Reftable {
    git: GitProgram,
    /// The refs as last listed. An audit asks for a ref thousands of times, and each asking would start a process.
    listed: Arc<Mutex<Option<RefsByName>>>,
}

/// One line of HEAD's reflog.
pub(super) struct ReflogLine {
    pub from: Option<Id>,
    pub to: Id,
    pub second: i64,
    pub message: String,
}

impl Reftable {
    /// Runs nothing until a ref is asked for.
    pub fn at(git_dir: &Path) -> Self {
        // As with gix, our own updates run no hooks.
        let git = GitProgram::default().with_option("--git-dir", git_dir).with_option("-c", "core.hooksPath=/dev/null");
        Self { git, listed: Arc::default() }
    }

    /// Every ref but the symbolic ones.
    pub fn refs(&self) -> Result<RefsByName> {
        let mut listed = self.listed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = &*listed {
            return Ok(known.clone());
        }
        let text = self.git.run(&["for-each-ref", "--format=%(objectname) %(refname) %(symref)"], "")?;
        let direct = text.lines().filter_map(|line| line.strip_suffix(' ')?.split_once(' '));
        let refs = direct.filter_map(|(id, name)| Some((name.to_owned(), parse_id(id)?))).collect();
        Ok(listed.insert(Arc::new(refs)).clone())
    }

    /// Drops the listed refs. Call it when a ref may have moved.
    pub fn forget(&self) {
        *self.listed.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// `None` if git does not know the revision, or cannot be run.
    pub fn resolve(&self, revision: &str) -> Option<Id> {
        parse_id(self.git.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", revision], "").ok()?.trim())
    }

    /// The full name of the ref. `None` if HEAD is detached.
    pub fn current_branch(&self) -> Option<String> {
        Some(self.git.run(&["symbolic-ref", "--quiet", "HEAD"], "").ok()?.trim_end().to_owned())
    }

    /// Fails unless the ref is still at `old`.
    pub fn swap(&self, name: &str, old: Option<Id>, new: Id) -> Result<()> {
        let old = old.unwrap_or(Id::null(new.kind())).to_string();
        let moved = self.git.run(&["update-ref", "-m", "release-gate", name, &new.to_string(), &old], "");
        self.forget();
        moved.map(drop)
    }

    /// HEAD's reflog, oldest first. Git does not print where a move came from, so that is where the one before led.
    pub(super) fn head_log(&self) -> Vec<ReflogLine> {
        let arguments =
            ["log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", "HEAD", "--"];
        let text = self.git.run(&arguments, "").unwrap_or_default();
        let mut log = Vec::<ReflogLine>::new();
        for line in text.lines().rev().filter_map(parse_reflog_line) {
            let is_first = line.message.starts_with("clone") || line.message.starts_with("commit (initial)");
            let from = log.last().map_or(line.to, |before| before.to);
            log.push(ReflogLine { from: (!is_first).then_some(from), ..line });
        }
        log
    }
}

fn parse_reflog_line(line: &str) -> Option<ReflogLine> {
    let (id, rest) = line.split_once(" HEAD@{")?;
    let (second, message) = rest.split_once('}')?;
    Some(ReflogLine { from: None, to: parse_id(id)?, second: second.parse().ok()?, message: message.trim().to_owned() })
}
