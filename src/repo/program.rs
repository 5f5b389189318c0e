//! What needs the git program: the network, signed tags, and the user's config and hooks.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use super::id::{Id, parse_id};
use crate::error::{Context, Error, Result};
use crate::words::without_secrets;

/// Runs git in the current folder. An error holds what git said.
fn git(arguments: &[&str], input: &str) -> Result<String> {
    let run = || {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        Command::new("git").args(arguments).env("LC_ALL", "C").env_remove("RELEASE_GATE_KEY").stdin(stdin).output()
    };
    let output = run().context("cannot run git").map_err(|error| error.next("Install git, and put it on the PATH."))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let lines = said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("hint:"));
    Err(Error::several(
        [format!("git {} failed", arguments[0])]
            .into_iter()
            .chain(lines.map(|line| format!("git: {}", without_secrets(line))))
            .collect(),
    ))
}

/// Gives a key of this repository's config these values, and no others.
pub fn set_config(key: &str, values: &[String]) -> Result<()> {
    for (index, value) in values.iter().enumerate() {
        let action = if index == 0 { "--replace-all" } else { "--add" };
        git(&["config", "--local", action, key, value], "")?;
    }
    Ok(())
}

/// Follows `core.hooksPath` and linked worktrees.
pub fn hooks_folder() -> Result<PathBuf> {
    Ok(git(&["rev-parse", "--git-path", "hooks"], "")?.trim_end_matches(['\r', '\n']).into())
}

pub(super) fn sign_tag(name: &str, commit: Id, message: &str) -> Result<()> {
    let signed = git(&["tag", "--sign", "--cleanup=verbatim", "--file=-", name, &commit.to_string()], message);
    signed
        .map(drop)
        .map_err(|error| error.next("`tag.gpgSign` is set, so git must be able to sign: check `user.signingKey`."))
}

fn unreachable(error: Error) -> Error {
    error.next("Check the remote's name, the network and your credentials, then run `release-gate sync` again.")
}

/// The remote's refs that match, by name. An annotated tag also appears peeled, as `name^{}`.
pub fn remote_refs(remote: &str, patterns: &[&str]) -> Result<BTreeMap<String, Id>> {
    let listed = git(&[&["ls-remote", "--", remote], patterns].concat(), "").map_err(unreachable)?;
    Ok(listed
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .filter_map(|(id, name)| Some((name.to_owned(), parse_id(id)?)))
        .collect())
}

/// Brings the objects of these refs and moves no ref, so that being killed leaves no lock behind.
pub fn fetch(remote: &str, names: &[&str]) -> Result<()> {
    let options = [
        "fetch",
        "--quiet",
        "--no-tags",
        "--no-prune",
        "--no-filter",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
        "--no-auto-gc",
        "--refmap=",
        "--stdin",
        "--",
        remote,
    ];
    git(&options, &names.join("\n")).map(drop).map_err(unreachable)
}

/// Moves all of these refs forward on the remote, or none.
pub fn push(remote: &str, updates: &[(&str, Id)]) -> Result<()> {
    let specs: Vec<_> = updates.iter().map(|(name, id)| format!("{id}:{name}")).collect();
    let options =
        ["push", "--quiet", "--atomic", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--", remote];
    git(&options.into_iter().chain(specs.iter().map(String::as_str)).collect::<Vec<_>>(), "").map(drop)
}
