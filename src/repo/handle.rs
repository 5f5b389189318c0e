//! Opens a repository, and reads its config.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use gix::sec::Trust;
use rayon::prelude::*;

use super::id::Id;
use super::past::Differences;
use super::program::GitProgram;
use super::reftable::Reftable;
use crate::error::{Context, Error, Result};

/// An open repository.
#[derive(Clone)]
pub struct Repo {
    pub(super) git: gix::Repository,
    /// `None` where refs are files, which gix reads.
    pub(super) reftable: Option<Reftable>,
    /// The ref updates of a push or a transaction that is being judged; `None` deletes.
    pub(super) proposed: BTreeMap<String, Option<Id>>,
    /// All handles on it share these.
    pub(super) recent_differences: Arc<Mutex<VecDeque<Compared>>>,
}

type Compared = ([Id; 2], Differences);

impl Repo {
    /// The repository around a folder, if there is one.
    pub fn discover(here: &Path) -> Result<Option<Self>> {
        // Git runs a server's hooks inside the git folder, with `GIT_DIR=.`. In a `.git`, gix takes that for a checkout.
        let opened = match std::env::var_os("GIT_DIR").is_some_and(|folder| folder == ".") {
            true => gix::ThreadSafeRepository::open(here),
            false => gix::ThreadSafeRepository::discover_with_environment_overrides(here),
        };
        let git = match opened {
            Ok(shared) => shared.to_thread_local(),
            Err(_)
                if std::env::var_os("GIT_DIR").is_none()
                    && !here.ancestors().any(|folder| folder.join(".git").exists()) =>
            {
                return Ok(None);
            }
            Err(error) => return Err(error).context("cannot open the git repository"),
        };
        // Git knows more ways than gix to allow another user's repository.
        let git_trusts_it =
            || GitProgram::default().with_option("-C", here).run(&["rev-parse", "--git-dir"], "").is_ok();
        if git.git_dir_trust() == Trust::Reduced && git_trusts_it() {
            let options = gix::open::Options::default().with_enforced_trust(Trust::Full);
            let trusted = gix::open_opts(git.workdir().unwrap_or(git.git_dir()), options);
            return Self::new(trusted.context("cannot open the git repository")?).map(Some);
        }
        Self::new(git).map(Some)
    }

    pub(super) fn new(mut git: gix::Repository) -> Result<Self> {
        let has_files = git.config_snapshot().string("extensions.refStorage").is_none_or(|format| format == "files");
        let reftable = (!has_files).then(|| Reftable::at(git.git_dir()));
        // Git applies `core.safecrlf` only when it stores a file, and we only compare.
        let mut config = git.config_snapshot_mut();
        config.set_value(&gix::config::tree::Core::SAFE_CRLF, "false").context("cannot read git's config")?;
        config.commit().context("cannot read git's config")?;
        git.objects.ignore_replacements = true;
        git.committer_or_set_generic_fallback().context("cannot work out who is committing")?;
        let repo = Self { git, reftable, proposed: BTreeMap::new(), recent_differences: Arc::default() };
        if repo.reftable.is_some() {
            repo.require_trust()?;
        }
        Ok(repo)
    }

    /// Another user's repository can be read, but its config is not obeyed, and git will not work in it.
    pub fn require_trust(&self) -> Result<()> {
        if self.git.git_dir_trust() == Trust::Full {
            return Ok(());
        }
        let place = self.git.workdir().unwrap_or(self.git.git_dir());
        let place = dunce::canonicalize(place).context(place.display())?;
        let cause = format!("{} belongs to another user, so git distrusts it (`safe.directory`)", place.display());
        let command = format!("git config --global --add safe.directory '{}'", place.display());
        Err(Error::new(cause).next(format!("If you trust it, run `{command}`.")))
    }

    /// Under `safe.bareRepository=explicit`, git must be told of a bare repository. That setting
    /// guards against one that came inside another's files, so git is not told of such a one.
    pub fn program(&self) -> Result<GitProgram> {
        self.require_trust()?;
        let folder = dunce::canonicalize(self.git.git_dir()).unwrap_or_default();
        let is_embedded = || folder.ancestors().skip(1).any(|outer| outer.join(".git").exists());
        if self.is_bare() && !is_embedded() {
            return Ok(GitProgram::default().with_option("--git-dir", folder));
        }
        Ok(GitProgram::default())
    }

    /// As `discover`, but it is an error if there is none.
    pub fn open(here: &Path) -> Result<Self> {
        Self::discover(here)?.ok_or_else(|| {
            Error::new("this folder is not in a git repository").next("Run the command in one, or pass -C DIR.")
        })
    }

    /// A handle that shares no open files with this one, and so lets go of the packs that it maps when it is dropped.
    pub fn reopened(&self) -> Result<Self> {
        Ok(Self { recent_differences: self.recent_differences.clone(), ..Self::open(&self.top()?)? })
    }

    /// Whether the history is cut off, as by `clone --depth`.
    pub fn is_shallow(&self) -> Result<bool> {
        self.git.is_shallow().context("cannot read .git/shallow")
    }

    /// In a shallow clone, ancestry and diffs are silently wrong.
    pub fn require_full_history(&self) -> Result<()> {
        if !self.is_shallow()? {
            return Ok(());
        }
        Err(Error::new("this is a shallow clone, so the last release and the changes cannot be found")
            .next("Run `release-gate sync --fetch`, which also fetches the history."))
    }

    /// The top of the working tree.
    pub fn top(&self) -> Result<PathBuf> {
        let top = self
            .git
            .workdir()
            .ok_or_else(|| Error::new("this repository has no working tree").next("Run the command in a checkout."))?;
        dunce::canonicalize(top).context(top.display())
    }

    /// Whether it has no working tree, as on a server.
    pub fn is_bare(&self) -> bool {
        self.git.workdir().is_none()
    }

    /// The value in git config. `None` if it is not set, or is empty.
    pub fn config(&self, key: &str) -> Option<String> {
        self.git.config_snapshot().string(key).map(|value| value.to_string()).filter(|value| !value.is_empty())
    }

    /// Every value of a key that may be given several times.
    pub fn config_values(&self, key: &str) -> Vec<String> {
        let values = self.git.config_snapshot().strings(key).unwrap_or_default();
        values.iter().map(ToString::to_string).filter(|value| !value.is_empty()).collect()
    }

    /// `.git`, or a bare repository's own folder.
    pub fn git_folder(&self) -> PathBuf {
        dunce::canonicalize(self.git.common_dir()).unwrap_or_else(|_| self.git.common_dir().to_owned())
    }

    /// Where this clone keeps what is its own business, and is never fetched or pushed.
    pub fn state_folder(&self) -> PathBuf {
        self.git.common_dir().join("release-gate")
    }

    /// False if it is not set, or is no boolean.
    pub fn config_flag(&self, key: &str) -> bool {
        self.git.config_snapshot().boolean(key).unwrap_or(false)
    }

    /// With `~` expanded.
    pub fn config_path(&self, key: &str) -> Result<Option<PathBuf>> {
        if self.config(key).is_none() {
            return Ok(None);
        }
        let path = self.git.config_snapshot().trusted_path(key).context(format_args!("git config {key}"))?;
        if path.is_none() {
            self.require_trust()?;
        }
        Ok(path)
    }

    /// The commit that a revision such as `HEAD~1` or `v1.2.0` leads to.
    pub fn commit(&self, revision: &str) -> Result<Id> {
        let peeled = format!("{revision}^{{commit}}");
        let found = match &self.reftable {
            Some(reftable) => reftable.resolve(&peeled),
            None => self.git.rev_parse_single(peeled.as_str()).ok().map(|id| id.detach()),
        };
        found.ok_or_else(|| match revision {
            "HEAD" => Error::new("this repository has no commit yet").next("Commit first."),
            _ => Error::new(format!("`{revision}` names no commit in this repository"))
                .next("Check its spelling, or fetch it with `git fetch --tags`."),
        })
    }

    /// Lets a `pre-receive` hook see the pushed objects, which git keeps apart until it accepts them.
    pub fn see_quarantine(&mut self, scratch: &Path) -> Result<()> {
        // The first is one folder, whatever it holds. The list has our own, which git quotes if it holds a colon.
        let quarantine = std::env::var_os("GIT_OBJECT_DIRECTORY").map(PathBuf::from);
        let alternates = std::env::var_os("GIT_ALTERNATE_OBJECT_DIRECTORIES").unwrap_or_default();
        let alternates = std::env::split_paths(&alternates).filter(|folder| folder.is_absolute());
        let folders = quarantine.into_iter().chain(alternates).chain([self.git.common_dir().join("objects")]);
        let listed: Vec<_> =
            folders.filter_map(|folder| Some(dunce::canonicalize(folder).ok()?.to_str()?.to_owned())).collect();
        let open = || {
            std::fs::create_dir(scratch.join("info"))?;
            std::fs::write(scratch.join("info/alternates"), listed.join("\n"))?;
            gix::odb::at(scratch, self.git.object_hash())
        };
        self.git.objects = open().context("cannot open the pushed objects")?.into();
        self.git.objects.ignore_replacements = true;
        Ok(())
    }

    /// Maps in parallel, giving each worker a handle of its own.
    pub fn map_parallel<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&Self, &T) -> R + Sync) -> Vec<R> {
        self.map_parallel_with(items, |repo, (): &mut (), item| work(repo, item))
    }

    /// As `map_parallel`. A worker takes neighbouring items in order, and may carry something from each to the next.
    pub fn map_parallel_with<T: Sync, C: Default, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&Self, &mut C, &T) -> R + Sync,
    ) -> Vec<R> {
        let template = Mutex::new(self.clone());
        let worker = || (template.lock().unwrap_or_else(std::sync::PoisonError::into_inner).clone(), C::default());
        items.par_iter().with_min_len(8).map_init(worker, |(repo, carried), item| work(repo, carried, item)).collect()
    }

    /// A handle that keeps the objects that it has just read, for many lookups in the same trees.
    pub fn with_object_cache(&self) -> Self {
        let mut cached = self.clone();
        cached.git.object_cache_size(2 << 20);
        cached
    }
}
