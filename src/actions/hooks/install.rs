//! Installs and removes the hook scripts.

use std::path::{Path, PathBuf};

use super::caller::CAN_SEE_CALLER;
use super::host::{ServerHookPaths, require_server};
use super::script::{Hook, MARK, SET_ASIDE, script};
use super::server::GUARDED_CONFIG;
use crate::actions::failure::ActionResult;
use crate::actions::ledger::{Pinned, TRUST_CONFIG};
use crate::actions::view::{Focus, View};
use crate::error::{Context, Error, Result};
use crate::repo::Repo;
use crate::words::list;

fn is_ours(path: &Path) -> bool {
    std::fs::read_to_string(path).is_ok_and(|text| text.contains(MARK))
}

/// Writes one hook, and sets aside any other that was there. Returns a line that says what was done.
fn install_one(hook: Hook, path: PathBuf) -> Result<String> {
    let earlier = path.with_added_extension(SET_ASIDE);
    let is_foreign = path.symlink_metadata().is_ok() && !is_ours(&path);
    if is_foreign && earlier.symlink_metadata().is_ok() {
        return Err(Error::new(format!("both {} and {} exist", path.display(), earlier.display()))
            .next("Merge them into the first, then install again."));
    }
    let write = || {
        std::fs::create_dir_all(path.parent().unwrap_or(&path))?;
        if is_foreign {
            std::fs::rename(&path, &earlier)?;
        }
        std::fs::write(&path, script(hook, &std::env::current_exe()?, &earlier))?;
        #[cfg(unix)]
        std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        Ok::<_, std::io::Error>(())
    };
    write().context(format_args!("cannot write {}", path.display()))?;
    #[cfg(unix)]
    if rustix::fs::access(&path, rustix::fs::Access::EXEC_OK).is_err() {
        let cause = format!("{} cannot be executed, so git would skip it", path.display());
        remove(&path)?;
        return Err(Error::new(cause).next("Mount its disk without `noexec`, or point `core.hooksPath` at another."));
    }
    Ok(format!(
        "Installed {}.{}",
        path.display(),
        if earlier.exists() { " The hook that was there runs after it." } else { "" }
    ))
}

/// Installs a clone's hooks, and pins `trust` if it is given. Returns what was done, a line each.
pub fn install_local(repo: &Repo, trust: &[String]) -> ActionResult<Vec<String>> {
    let pinned = if trust.is_empty() { None } else { Some(pin_named(repo, trust)?) };
    let folder = repo.program()?.hooks_folder()?;
    let first = match CAN_SEE_CALLER {
        true => install_one(Hook::ReferenceTransaction, folder.join(Hook::ReferenceTransaction.name()))?,
        false => "A plain `git tag` cannot be stopped on this system, where a hook cannot tell it from a fetch. The \
                  tag is checked when it is pushed."
            .into(),
    };
    Ok([first, install_one(Hook::PrePush, folder.join(Hook::PrePush.name()))?].into_iter().chain(pinned).collect())
}

fn pin(repo: &Repo, ids: &[String]) -> Result<String> {
    repo.program()?.set_config(TRUST_CONFIG, ids)?;
    Ok(match ids {
        [root] => format!("Pinned the root {root}. Give it to auditors, for --trust."),
        _ => format!("Pinned the roots {}. Give them to auditors, for --trust.", list(ids)),
    })
}

/// Pins the ids that `--trust` gave.
fn pin_named(repo: &Repo, trust: &[String]) -> ActionResult<String> {
    // This refuses an id that cannot be a pin.
    View::open(repo, &Focus { trust, ..Focus::default() })?.load_entered()?;
    let in_full = |digits: &String| repo.commit_by_id(digits).map_or(digits.clone(), |commit| commit.to_string());
    Ok(pin(repo, &trust.iter().map(in_full).collect::<Vec<_>>())?)
}

/// Pins what git config pins already, or else where trust starts in this repository.
fn pin_found(repo: &Repo) -> ActionResult<String> {
    let configured = Pinned::given(repo, &[]);
    let view = View::open(repo, &Focus { subject: repo.default_branch(), ..Focus::default() })?;
    let history = view.load_entered()?.history;
    let root = history.root().filter(|&root| repo.has_commit(root));
    Ok(match (root, view.folded.first_start()) {
        _ if !configured.is_empty() => pin(repo, &configured)?,
        (Some(root), start) if start.is_some() || history.old().is_some() => pin(repo, &[root.to_string()])?,
        (None, Some(start)) => pin(repo, &[start.link.commit.to_string()])?,
        _ => "Nothing is recorded here yet, so the root of the first release that is pushed will be pinned.".into(),
    })
}

/// Installs `pre-receive` and pins the root, if there is one. Returns what was done, a line each.
pub fn install_server(repo: &Repo, trust: &[String]) -> ActionResult<Vec<String>> {
    require_server(repo)?;
    let pinned = if trust.is_empty() { pin_found(repo)? } else { pin_named(repo, trust)? };
    repo.program()?.set_config(GUARDED_CONFIG, &["true".into()])?;
    // An earlier install may have taken the place of the host's own hook, which says where ours belongs.
    let paths = ServerHookPaths::of(repo)?;
    let is_displacing = paths.in_folder.parent().is_some_and(Path::is_dir) && is_ours(&paths.plain);
    let mut done = Vec::new();
    if is_displacing {
        done.push(remove(&paths.plain)?);
    }
    done.extend([install_one(Hook::PreReceive, paths.server_hook(repo))?, pinned]);
    Ok(done)
}

fn remove(path: &Path) -> Result<String> {
    let earlier = path.with_added_extension(SET_ASIDE);
    let (outcome, done) = match earlier.symlink_metadata() {
        Ok(_) => (std::fs::rename(&earlier, path), "Restored the earlier"),
        Err(_) => (std::fs::remove_file(path), "Removed"),
    };
    outcome.context(path.display()).map(|()| format!("{done} {}.", path.display()))
}

/// Removes our hooks and restores those that they displaced. Returns what was done, a line each.
pub fn uninstall(repo: &Repo) -> Result<Vec<String>> {
    let folder = repo.program()?.hooks_folder()?;
    let local = [Hook::ReferenceTransaction, Hook::PrePush].map(|hook| folder.join(hook.name()));
    let ours = local.into_iter().chain(ServerHookPaths::of(repo)?.all()).filter(|path| is_ours(path));
    ours.map(|path| remove(&path)).collect()
}
