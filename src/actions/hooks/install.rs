//! Installs and removes the hook scripts.

use std::path::{Path, PathBuf};

use super::caller::can_see_caller;
use super::script::{Hook, MARK, SET_ASIDE, script};
use super::server::GUARDED_CONFIG;
use crate::actions::failure::Outcome;
use crate::actions::view::{Focus, TRUST_CONFIG, View, trusted_commits};
use crate::error::{Context, Error, Result};
use crate::repo::{Id, Repo};
use crate::words::list;

fn is_ours(path: &Path) -> bool {
    std::fs::read_to_string(path).is_ok_and(|text| text.contains(MARK))
}

fn install_one(hook: Hook, folder: &Path) -> Result<String> {
    let path = folder.join(hook.name());
    let earlier = path.with_added_extension(SET_ASIDE);
    let is_foreign = path.symlink_metadata().is_ok() && !is_ours(&path);
    if is_foreign && earlier.symlink_metadata().is_ok() {
        return Err(Error::new(format!("both {} and {} exist", path.display(), earlier.display()))
            .next("Merge them into the first, then install again."));
    }
    let write = || {
        std::fs::create_dir_all(folder)?;
        if is_foreign {
            std::fs::rename(&path, &earlier)?;
        }
        std::fs::write(&path, script(hook, &std::env::current_exe()?, &earlier))?;
        #[cfg(unix)]
        std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        Ok::<_, std::io::Error>(())
    };
    write().context(format_args!("cannot write {}", path.display()))?;
    Ok(format!(
        "Installed {}.{}",
        path.display(),
        if earlier.exists() { " The hook that was there runs after it." } else { "" }
    ))
}

/// Returns what was done, a line each.
pub fn install_local(repo: &Repo, trust: &[String]) -> Outcome<Vec<String>> {
    let pinned = if trust.is_empty() { None } else { Some(pin_named(repo, trust)?) };
    let folder = repo.program()?.hooks_folder()?;
    let first = match can_see_caller() {
        true => install_one(Hook::ReferenceTransaction, &folder)?,
        false => "A plain `git tag` cannot be stopped on this system, which has no /proc to tell it from a fetch. The \
                  tag is checked when it is pushed."
            .into(),
    };
    Ok([first, install_one(Hook::PrePush, &folder)?].into_iter().chain(pinned).collect())
}

fn pin(repo: &Repo, roots: &[Id]) -> Result<String> {
    repo.program()?.set_config(TRUST_CONFIG, &roots.iter().map(Id::to_string).collect::<Vec<_>>())?;
    Ok(match roots {
        [root] => format!("Pinned the root {root}. Give it to auditors, for --trust."),
        _ => format!("Pinned the roots {}. Give them to auditors, for --trust.", list(roots)),
    })
}

fn pin_named(repo: &Repo, trust: &[String]) -> Outcome<String> {
    // This refuses a commit that cannot be a root.
    View::open(repo, &Focus { trust, ..Focus::default() })?;
    Ok(pin(repo, &trusted_commits(repo, trust)?)?)
}

fn pin_found(repo: &Repo) -> Outcome<String> {
    let configured = trusted_commits(repo, &[])?;
    let view = View::open(repo, &Focus { subject: repo.default_branch(), ..Focus::default() })?;
    Ok(match view.history()?.current_root() {
        Some(_) if !configured.is_empty() => pin(repo, &configured)?,
        Some(root) => pin(repo, &[root])?,
        None => "There are no signers here yet, so the root of the first release that is pushed will be pinned.".into(),
    })
}

pub fn install_server(repo: &Repo, trust: &[String]) -> Outcome<Vec<String>> {
    let pinned = if trust.is_empty() { pin_found(repo)? } else { pin_named(repo, trust)? };
    repo.program()?.set_config(GUARDED_CONFIG, &["true".into()])?;
    Ok(vec![install_one(Hook::PreReceive, &repo.program()?.hooks_folder()?)?, pinned])
}

pub fn uninstall(repo: &Repo) -> Result<Vec<String>> {
    let folder = repo.program()?.hooks_folder()?;
    let remove = |path: PathBuf| {
        let earlier = path.with_added_extension(SET_ASIDE);
        let (outcome, done) = match earlier.symlink_metadata() {
            Ok(_) => (std::fs::rename(&earlier, &path), "Restored the earlier"),
            Err(_) => (std::fs::remove_file(&path), "Removed"),
        };
        outcome.context(path.display()).map(|()| format!("{done} {}.", path.display()))
    };
    [Hook::ReferenceTransaction, Hook::PrePush, Hook::PreReceive]
        .iter()
        .map(|hook| folder.join(hook.name()))
        .filter(|path| is_ours(path))
        .map(remove)
        .collect()
}
