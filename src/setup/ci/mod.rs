//! `init --ci`: a pipeline for this project, a key for it, and the commands that set the forge up.

mod commands;
mod pipeline;

use std::path::Path;

use super::init::{new_key_path, write_new};
use super::signers;
use crate::criteria::Criteria;
use crate::error::Result;
use crate::record::key::Key;
use crate::record::signers::{Role, SignerId};
use crate::repo::{Id, Repo};

/// Where the pipeline runs.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Forge {
    Github,
    Gitlab,
}

/// `root` is the commit at which trust starts, if it has. Returns what was done and what is left, a line each.
pub fn set_up(
    repo: &Repo,
    forge: Forge,
    criteria: &Criteria,
    has_projects: bool,
    root: Option<Id>,
) -> Result<Vec<String>> {
    let (top, branch) = (repo.top()?, repo.default_branch_name()?);
    let files = repo.commit("HEAD").map_or(Ok(Vec::new()), |head| repo.files(repo.tree_of(head)?))?;
    let paths: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
    let project = pipeline::PipelineInputs::of(&top, &paths, criteria, has_projects, &branch);
    let written = pipeline::files(forge, &project)?;
    let mut lines = Vec::new();
    for file in &written {
        lines.push(write_new(&top, file.path, &file.text)?);
    }
    let key = add_key(&top, forge, &mut lines)?;
    let to_edit: Vec<_> = written.iter().map(|file| file.path).collect();
    lines.extend(commands::steps(
        forge,
        &commands::SetupDetails { to_edit: &to_edit, key: &key, root, branch: &branch, criteria },
    ));
    Ok(lines)
}

/// Makes a key for CI, proposes it, and returns its path. It gets no role that could sign its own no-go off.
fn add_key(top: &Path, forge: Forge, lines: &mut Vec<String>) -> Result<String> {
    let name = if forge == Forge::Github { "GitHub CI" } else { "GitLab CI" };
    if signers::read(top)?.list.iter().any(|signer| signer.id() == SignerId::of(name)) {
        lines.push(format!("Kept the signer {name}. Below, put the path of its key for KEY."));
        return Ok("KEY".into());
    }
    let path = new_key_path(top)?.with_added_extension("ci");
    Key::generate(&path)?;
    let path = path.to_string_lossy().into_owned();
    signers::add(top, name, Some(&path), &[], &[Role::Decide, Role::Deploy])?;
    lines.push(format!(
        "Made the key {path}, and proposed it as {name}. It may decide and deploy, and cannot sign off."
    ));
    Ok(path)
}
