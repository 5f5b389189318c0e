//! Sets a repository up. Nothing that exists is overwritten.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{release_keys, starter, version_files};
use crate::criteria::{self, FOLDER};
use crate::error::{Context, Error, Result};
use crate::evidence::EvidenceRole;
use crate::record::key::{KEY_CONFIG, Key};
use crate::record::signers::{self, Role, Signer, Signers};
use crate::repo::Repo;
use crate::runner::prepare_folders;

const K11_POLICY: &str = ".qa-mcp/release-policy.yaml";

fn exists(top: &Path, path: &str) -> bool {
    top.join(path).symlink_metadata().is_ok()
}

/// Writes a file unless it exists, and returns a line that says which happened.
pub(super) fn write_new(top: &Path, path: &str, text: &str) -> Result<String> {
    let folder = Path::new(path).parent().unwrap_or(Path::new(FOLDER));
    if let Some(link) = folder.ancestors().find(|part| top.join(part).is_symlink()) {
        let link = link.display();
        return Err(Error::new(format!("{link} is a link, and git would not store what lies behind it"))
            .next("Make it a folder."));
    }
    if exists(top, path) {
        return Ok(format!("Kept {path}, which exists."));
    }
    let write = || {
        std::fs::create_dir_all(top.join(folder))
            .and_then(|()| std::fs::File::create_new(top.join(path))?.write_all(text.as_bytes()))
    };
    write().context(format_args!("cannot write {path}")).map(|()| format!("Wrote {path}."))
}

/// The value as JSON text, with each short list or section on one line.
fn laid_out(value: &Value) -> String {
    fn lines(value: &Value, indent: &str) -> String {
        const WIDTH: usize = 90;
        let inner = format!("{indent}  ");
        let (parts, [open, close]): (Vec<_>, _) = match value {
            Value::Array(items) => (items.iter().map(|item| lines(item, &inner)).collect(), ["[", "]"]),
            Value::Object(keys) => (
                keys.iter()
                    .map(|(key, item)| format!("{}: {}", Value::from(key.as_str()), lines(item, &inner)))
                    .collect(),
                ["{", "}"],
            ),
            _ => return value.to_string(),
        };
        let joined = parts.join(", ");
        if joined.len() <= WIDTH && !joined.contains('\n') && !indent.is_empty() {
            let space = if value.is_object() && !parts.is_empty() { " " } else { "" };
            return format!("{open}{space}{joined}{space}{close}");
        }
        format!("{open}\n{inner}{}\n{indent}{close}", parts.join(&format!(",\n{inner}")))
    }
    lines(value, "") + "\n"
}

/// Proposes criteria and writes them, unless there are some. Returns what was done, a line each.
pub fn write_criteria(repo: &Repo) -> Result<Vec<String>> {
    let top = repo.top()?;
    if exists(&top, criteria::PATH) {
        return Ok(vec![write_new(&top, criteria::PATH, "")?]);
    }
    let files = repo.commit("HEAD").map_or(Ok(Vec::new()), |head| repo.files(repo.tree_of(head)?))?;
    let uncommitted = crate::evidence::walk(&top, 3)
        .flatten()
        .filter(|_| files.is_empty())
        .map(|entry| crate::evidence::stored_name(entry.path(), &[&top]));
    let paths: Vec<_> = uncommitted.chain(files.iter().map(|file| file.path.clone())).collect();
    let mut paths: Vec<_> = paths.iter().map(String::as_str).collect();
    paths.sort_unstable();
    let tags = release_keys::version_tags(repo)?;
    let mut starter = starter::propose(&top, &paths, &tags, version_files::from_history(repo, &tags)?);
    let patterns = starter.criteria["inputs"].as_object().into_iter().flat_map(|inputs| inputs.values());
    let tracked: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
    let made_by_tools = patterns
        .filter_map(Value::as_array)
        .flatten()
        .filter_map(Value::as_str)
        .filter(|pattern| !EvidenceRole::MANUAL.endings.iter().any(|ending| pattern.ends_with(ending)));
    prepare_folders(&top, made_by_tools, &tracked)?;
    let (path, text) = super::ecosystems::NEXTEST_CONFIG;
    if starter.needs_nextest_config {
        write_new(&top, path, text)?;
    }
    let written = write_new(&top, criteria::PATH, &laid_out(&starter.criteria))?;
    for (name, project) in &starter.projects {
        let written = write_new(&top, &criteria::project_path(name), &laid_out(project))?;
        starter
            .advice
            .push(format!("{written} Its tags are {}.", project["release"]["tags"].as_str().unwrap_or_default()));
    }
    if !starter.projects.is_empty() {
        starter
            .advice
            .push("To decide every package that has changed, use `release-gate check --all-projects`.".into());
    }
    if exists(&top, K11_POLICY) {
        starter.advice.push(format!(
            "{K11_POLICY} is a K11 policy, which is not read. The manual's page docs/migrating.md maps its keys to these."
        ));
    }
    Ok([vec![format!("{written} Its limits are proposals, and yours to review.")], starter.advice].concat())
}

/// A path with a random ending for a new key, in the user's config folder. It fails if that lies in the repository.
pub(super) fn new_key_path(top: &Path) -> Result<PathBuf> {
    let config = std::env::var_os("XDG_CONFIG_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .or_else(|| Some(std::env::home_dir()?.join(".config")));
    let is_outside = |folder: &PathBuf| {
        folder.ancestors().find_map(|part| dunce::canonicalize(part).ok()).is_some_and(|real| !real.starts_with(top))
    };
    let nowhere = || {
        Error::new("there is no home folder outside the repository to keep a key in")
            .next("Make one with `ssh-keygen -t ed25519`, and pass it with --key.")
    };
    let name = format!("{}-{:08x}", top.file_name().unwrap_or_default().to_string_lossy(), fastrand::u32(..));
    Ok(config.filter(is_outside).ok_or_else(nowhere)?.join("release-gate").join("keys").join(name))
}

/// Writes a signers file that gives one key every role. That is `key`, or the configured key, or else a new one.
pub fn write_signers(repo: &Repo, key: Option<&Path>) -> Result<Vec<String>> {
    let top = repo.top()?;
    if exists(&top, signers::PATH) {
        return Ok(vec![
            write_new(&top, signers::PATH, "")? + " To add your key to it, run `release-gate signers add`.",
        ]);
    }
    let configured = repo.config_path(KEY_CONFIG)?;
    let mut done = Vec::new();
    let (key, path) = match key.map(std::path::absolute).transpose().context("--key")?.or(configured.clone()) {
        Some(path) => (Key::read(&path)?, path),
        None => {
            let path = new_key_path(&top)?;
            done.push(format!("Made the key {}. Back it up: only it can approve the next key.", path.display()));
            (Key::generate(&path)?, path)
        }
    };
    if configured.is_none() {
        repo.program()?.set_config(KEY_CONFIG, &[path.to_string_lossy().into()])?;
    }
    let name = repo.config("user.name").unwrap_or("owner".into());
    let signers = Signers {
        list: vec![Signer {
            name: name.clone(),
            key: Some(key.public),
            emails: BTreeSet::new(),
            roles: Role::DIRECT.into(),
        }],
        schema: None,
    };
    done.push(format!(
        "{} It gives {name} every role but `delegate`.",
        write_new(&top, signers::PATH, &signers.to_json())?
    ));
    Ok(done)
}
