//! Installs and removes the hook scripts. `guard` is what they call.

use std::path::{Path, PathBuf};

use super::TRUST_CONFIG;
use super::chain::Chain;
use crate::error::{Context, Error, Result};
use crate::repo::{Repo, program};

const MARK: &str = "# Installed by release-gate; `release-gate hooks uninstall` removes it.";
const SET_ASIDE: &str = "before-release-gate";

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Hook {
    ReferenceTransaction,
    PrePush,
    PreReceive,
}

impl Hook {
    fn name(self) -> &'static str {
        ["reference-transaction", "pre-push", "pre-receive"][self as usize]
    }

    /// The shell pattern over `$1 $input` that says when the program is worth starting.
    fn filter(self) -> &'static str {
        match self {
            Self::ReferenceTransaction => r#"prepared\ *" refs/tags/"*"#,
            Self::PrePush => r#"*" refs/tags/"*"#,
            Self::PreReceive => r#"*" refs/tags/"* | *" refs/notes/"* | *" refs/release-gate/"*"#,
        }
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// How to run the hook that was there before. A shell script is sourced under its old name,
/// because hook managers look at `$0` to find out which hook they are.
fn earlier_command(earlier: &Path) -> String {
    let text = std::fs::read_to_string(earlier).unwrap_or_default();
    let interpreter = text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
    match interpreter.split([' ', '/']).any(|word| ["sh", "bash", "dash"].contains(&word)) {
        true => format!(
            r#"{} -c '. "$0.{SET_ASIDE}"' "$0" "$@""#,
            interpreter.split_whitespace().map(quoted).collect::<Vec<_>>().join(" ")
        ),
        false => format!(r#""$0.{SET_ASIDE}" "$@""#),
    }
}

fn script(hook: Hook, program: &Path, earlier: &Path) -> String {
    let (name, filter, program, earlier) =
        (hook.name(), hook.filter(), quoted(&program.to_string_lossy()), earlier_command(earlier));
    // This hook also sees every fetch, which a missing program must not break.
    let if_missing = if hook == Hook::ReferenceTransaction { ":" } else { "exit 1" };
    format!(
        r#"#!/bin/sh
{MARK}
input=$(cat)
feed() {{ [ -z "$input" ] || printf '%s\n' "$input"; }}
case "$1 $input" in
{filter})
    program={program}
    [ -x "$program" ] || program=$(command -v release-gate)
    if [ -n "$program" ]; then
        feed | "$program" hooks run {name} --caller "$PPID" || exit 1
    else
        echo "release-gate is not installed, so release tags cannot be checked. Install it, or remove $0." >&2
        {if_missing}
    fi
    ;;
esac
[ -x "$0.{SET_ASIDE}" ] || exit 0
feed | {earlier}
"#
    )
}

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
pub fn install_local(repo: &Repo, trust: Option<&str>) -> Result<Vec<String>> {
    let pinned = trust.map(|revision| pin_named(repo, revision)).transpose()?;
    let folder = program::hooks_folder()?;
    let first = match super::guard::can_see_caller() {
        true => install_one(Hook::ReferenceTransaction, &folder)?,
        false => "A plain `git tag` cannot be stopped on this system, which has no /proc to tell it from a fetch. The \
                  tag is checked when it is pushed."
            .into(),
    };
    Ok([first, install_one(Hook::PrePush, &folder)?].into_iter().chain(pinned).collect())
}

fn pin(root: crate::repo::Id) -> Result<String> {
    program::set_config(TRUST_CONFIG, &root.to_string())
        .map(|()| format!("Pinned the root {root}. Give it to auditors, for --trust."))
}

/// Loading the chain refuses a commit that cannot be a root.
fn pin_named(repo: &Repo, revision: &str) -> Result<String> {
    Chain::load(repo, &[], Some(revision))?;
    pin(repo.commit(revision)?)
}

pub fn install_server(repo: &Repo, trust: Option<&str>) -> Result<Vec<String>> {
    let none_yet =
        || Ok("There are no signers here yet, so the root of the first release that is pushed will be pinned.".into());
    let pinned = match trust {
        Some(revision) => pin_named(repo, revision)?,
        None => Chain::load(repo, repo.default_branch().as_slice(), None)?.current_root().map_or_else(none_yet, pin)?,
    };
    Ok(vec![install_one(Hook::PreReceive, &program::hooks_folder()?)?, pinned])
}

pub fn uninstall() -> Result<Vec<String>> {
    let folder = program::hooks_folder()?;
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
