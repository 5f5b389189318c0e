//! Where a server's software runs a hook of ours, and leaves it alone.

use std::path::PathBuf;

use super::script::Hook;
use crate::error::{Error, Result};
use crate::repo::Repo;

const ADVICE_WITHOUT_HOOKS: &str = "Let only CI make release tags, and have the deploy job run `release-gate verify`.";

/// Every path at which a server may look for our `pre-receive` hook.
pub struct ServerHookPaths {
    /// Where git itself looks.
    pub plain: PathBuf,
    /// Gitea and Forgejo rewrite the plain hook, and theirs runs every file in this folder.
    pub in_folder: PathBuf,
    /// GitLab runs only the hook at this path.
    pub custom: PathBuf,
}

impl ServerHookPaths {
    /// Works the paths out, whether or not anything is there.
    pub fn of(repo: &Repo) -> Result<Self> {
        let (hooks, name) = (repo.program()?.hooks_folder()?, Hook::PreReceive.name());
        Ok(Self {
            plain: hooks.join(name),
            in_folder: hooks.join(format!("{name}.d")).join("release-gate"),
            custom: repo.git_folder().join("custom_hooks").join(name),
        })
    }

    /// All three paths, for `uninstall`, which does not know which one was chosen.
    pub fn all(self) -> [PathBuf; 3] {
        [self.plain, self.in_folder, self.custom]
    }

    /// The one path at which this server's software runs the hook.
    pub(super) fn server_hook(self, repo: &Repo) -> PathBuf {
        let runs_folder = std::fs::read_to_string(&self.plain).is_ok_and(|script| script.contains(".d"));
        let has_folder = |hook: &PathBuf| hook.parent().is_some_and(|folder| folder.is_dir());
        let is_in_gitlab = repo.git_folder().iter().any(|part| part == "@hashed" || part == "@cluster")
            || repo.config("gitlab.fullpath").is_some();
        if is_in_gitlab || has_folder(&self.custom) {
            self.custom
        } else if has_folder(&self.in_folder) && runs_folder {
            self.in_folder
        } else {
            self.plain
        }
    }
}

/// Refuses a repository in which no `pre-receive` hook would ever run.
pub(super) fn require_server(repo: &Repo) -> Result<()> {
    if repo.tip("refs/meta/config")?.is_some() {
        return Err(Error::new("this repository is Gerrit's (it has refs/meta/config), and Gerrit runs no git hook")
            .next(ADVICE_WITHOUT_HOOKS));
    }
    let takes_pushes = repo.is_bare() || repo.config("receive.denyCurrentBranch").is_some();
    if !takes_pushes && repo.config("remote.origin.url").is_some() {
        return Err(Error::new("this is a clone, and a server hook runs only in the repository that is pushed to")
            .next(format!(
                "Run this on the server, or leave out --server. If the host allows no hooks: {ADVICE_WITHOUT_HOOKS}"
            )));
    }
    Ok(())
}
