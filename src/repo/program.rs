//! What needs the git program: the network, signed tags, and the user's config and hooks.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use super::id::{Id, parse_id};
use crate::error::{Context, Error, Result};
use crate::words::without_secrets;

/// With these options a fetch moves no ref, so that being killed leaves no lock behind.
const FETCH_OPTIONS: [&str; 9] = [
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-prune",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--refmap=",
    "--stdin",
];

/// Git, run in the current folder.
#[derive(Clone, Default)]
pub struct GitProgram {
    /// Git's own options, which come before the command.
    options: Vec<std::ffi::OsString>,
}

impl GitProgram {
    pub(super) fn with_option(mut self, name: &str, value: impl Into<std::ffi::OsString>) -> Self {
        self.options.extend([name.into(), value.into()]);
        self
    }

    /// Runs git with `input` on its standard input, and returns its output. An error holds what git said.
    pub(super) fn run(&self, arguments: &[&str], input: &str) -> Result<String> {
        self.run_allowing(arguments, input, 0)
    }

    /// As `run`, for a command that also answers with this exit code.
    fn run_allowing(&self, arguments: &[&str], input: &str, code: i32) -> Result<String> {
        let run = || {
            let mut stdin = tempfile::tempfile()?;
            stdin.write_all(input.as_bytes())?;
            stdin.rewind()?;
            let mut command = Command::new("git");
            command.arg("--no-replace-objects").args(&self.options).args(arguments);
            command.env("LC_ALL", "C").env_remove("RELEASE_GATE_KEY").stdin(stdin).output()
        };
        let output = run()
            .context("cannot run git")
            .map_err(|error| error.next("Install git 2.29 or later, and put it on the PATH."))?;
        if output.status.success() || output.status.code() == Some(code) {
            return Ok(String::from_utf8_lossy(&output.stdout).into());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let lines = said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("hint:"));
        let mut causes = vec![format!("git {} failed", arguments[0])];
        causes.extend(lines.map(|line| format!("git: {}", without_secrets(line))));
        // Git exits so when it does not know an option.
        const BAD_USAGE: i32 = 129;
        if output.status.code() == Some(BAD_USAGE) {
            causes.truncate(2);
            causes.push("this git may be too old: release-gate needs 2.29 or later".into());
        }
        Err(Error::several(causes))
    }

    /// Gives a key of this repository's config these values, and no others.
    pub fn set_config(&self, key: &str, values: &[String]) -> Result<()> {
        for (index, value) in values.iter().enumerate() {
            let action = if index == 0 { "--replace-all" } else { "--add" };
            self.run(&["config", "--local", action, key, value], "")?;
        }
        Ok(())
    }

    /// The folder that holds git's hooks. It follows `core.hooksPath` and linked worktrees.
    pub fn hooks_folder(&self) -> Result<PathBuf> {
        Ok(self.run(&["rev-parse", "--git-path", "hooks"], "")?.trim_end_matches(['\r', '\n']).into())
    }

    pub(super) fn sign_tag(&self, name: &str, commit: Id, message: &str) -> Result<()> {
        let signed = self.run(&["tag", "--sign", "--cleanup=verbatim", "--file=-", name, &commit.to_string()], message);
        signed
            .map(drop)
            .map_err(|error| error.next("`tag.gpgSign` is set, so git must be able to sign: check `user.signingKey`."))
    }

    /// The tree that merging the two gives, just as a forge would find it. `None` if they conflict. It takes git 2.38.
    pub fn merged_tree(&self, base: Id, other: Id) -> Result<Option<Id>> {
        let arguments = ["merge-tree", "--write-tree", &base.to_string(), &other.to_string()];
        // After a conflict, the files follow the tree's id.
        Ok(parse_id(self.run_allowing(&arguments, "", 1)?.trim()))
    }

    /// The commits up to `tip` that `base` does not reach, newest first.
    pub fn commits_between(&self, base: Id, tip: Id) -> Result<Vec<Id>> {
        let listed = self.run(&["rev-list", "--topo-order", &format!("{base}..{tip}"), "--"], "")?;
        Ok(listed.lines().filter_map(parse_id).collect())
    }

    /// The remote's refs that match, by name. An annotated tag also appears peeled, as `name^{}`.
    pub fn remote_refs(&self, remote: &str, patterns: &[&str]) -> Result<BTreeMap<String, Id>> {
        let listed = self.run(&[&["ls-remote", "--", remote], patterns].concat(), "").map_err(with_network_advice)?;
        let lines = listed.lines().filter_map(|line| line.split_once('\t'));
        Ok(lines.filter_map(|(id, name)| Some((name.to_owned(), parse_id(id)?))).collect())
    }

    /// Brings the objects of these refs.
    pub fn fetch(&self, remote: &str, names: &[&str]) -> Result<()> {
        self.fetch_with("--no-filter", remote, &names.join("\n"))
    }

    /// Brings the commits that a shallow clone lacks. The remote must know `tips`.
    pub fn unshallow(&self, remote: &str, tips: &[&str]) -> Result<()> {
        self.fetch_with("--unshallow", remote, &tips.join("\n"))
    }

    /// Brings these refs or commits, each with so many commits behind it.
    pub fn fetch_to_depth(&self, remote: &str, depth: u32, wanted: &[&str]) -> Result<()> {
        self.fetch_with(&format!("--depth={depth}"), remote, &wanted.join("\n"))
    }

    /// Deletes a ref of ours on the remote, unless it has moved.
    pub fn delete_ref(&self, remote: &str, name: &str, at: Id) -> Result<()> {
        let (lease, spec) = (format!("--force-with-lease={name}:{at}"), format!(":{name}"));
        self.pushing_to(remote).run(&["push", "--quiet", "--no-verify", &lease, "--", remote, &spec], "").map(drop)
    }

    /// Brings these very objects, as git itself does when a partial clone needs one.
    pub(super) fn fetch_objects(&self, remote: &str, filter: &str, ids: &[Id]) -> Result<()> {
        let wanted: String = ids.iter().map(|id| format!("{id}\n")).collect();
        let program = self.clone().with_option("-c", "fetch.negotiationAlgorithm=noop");
        program.fetch_with(filter, remote, &wanted)
    }

    fn fetch_with(&self, option: &str, remote: &str, wanted: &str) -> Result<()> {
        self.run(&[&FETCH_OPTIONS[..], &[option, "--", remote]].concat(), wanted).map(drop).map_err(with_network_advice)
    }

    /// Moves all of these refs of ours forward on the remote, or none. Where the remote cannot
    /// promise that, they go one by one and in order, so that a failure leaves the later ones alone.
    pub fn push_records(&self, remote: &str, updates: &[(&str, Id)]) -> Result<()> {
        match self.push_refs("--atomic", remote, updates) {
            Err(error) if error.causes.iter().any(|line| line.contains("does not support --atomic")) => {
                updates.iter().try_for_each(|&update| self.push_refs("--no-atomic", remote, &[update]))
            }
            pushed => pushed,
        }
    }

    /// Moves a ref that holds nothing of its own, whatever it pointed at.
    pub fn push_over(&self, remote: &str, name: &str, id: Id) -> Result<()> {
        self.push_refs("--force", remote, &[(name, id)])
    }

    /// Git then looks no further back than the commits that this file lists.
    pub fn with_shallow_file(self, path: &std::path::Path) -> Self {
        self.with_option("--shallow-file", path)
    }

    /// Git, set up to push single refs. A remote that is configured as a mirror would take all refs or none.
    fn pushing_to(&self, remote: &str) -> Self {
        let is_name = !remote.contains([':', '=']) && !remote.starts_with(['/', '.']);
        if is_name { self.clone().with_option("-c", format!("remote.{remote}.mirror=false")) } else { self.clone() }
    }

    fn push_refs(&self, option: &str, remote: &str, updates: &[(&str, Id)]) -> Result<()> {
        let specs: Vec<_> = updates.iter().map(|(name, id)| format!("{id}:{name}")).collect();
        let mut arguments = vec!["push", "--quiet", option, "--no-verify", "--no-follow-tags"];
        arguments.extend(["--recurse-submodules=no", "--", remote]);
        arguments.extend(specs.iter().map(String::as_str));
        self.pushing_to(remote).run(&arguments, "").map(drop)
    }

    /// Pushes one branch or tag as the user would, through their hooks.
    pub fn push_code(&self, remote: &str, source: &str, destination: &str) -> Result<()> {
        let spec = format!("{source}:{destination}");
        self.pushing_to(remote).run(&["push", "--quiet", "--no-follow-tags", "--", remote, &spec], "").map(drop)
    }
}

fn with_network_advice(error: Error) -> Error {
    error.next("Check the remote's name, the network and your credentials, then run `release-gate sync` again.")
}
