//! What the hooks allow.

use super::chain::Chain;
use super::hooks::Hook;
use super::standing::Obstacle;
use super::{Purpose, TRUST_CONFIG};
use crate::error::{Context, Error, Result};
use crate::record::store::{FACTS, NOTES};
use crate::record::union::dropped;
use crate::repo::{Id, Repo, Tag, parse_id, program};
use crate::words::{count, short};

struct Update<'a> {
    name: &'a str,
    old: Option<Id>,
    new: Option<Id>,
}

impl Update<'_> {
    fn tag(&self, repo: &Repo, target: Option<Id>) -> Result<Option<Tag>> {
        self.name.strip_prefix("refs/tags/").zip(target).map_or(Ok(None), |(name, target)| repo.peel(name, target))
    }

    fn refuse(&self, Obstacle { cause, next_step, .. }: Obstacle) -> Error {
        Error::new(format!("release-gate refuses {}: {cause}", self.name.trim_start_matches("refs/tags/")))
            .next(next_step)
            .refusal()
    }
}

pub fn can_see_caller() -> bool {
    std::path::Path::new("/proc/self/cmdline").exists()
}

/// Fetch and gc create tags too, and look the same to the hook. Only the command tells them apart.
fn is_tagging(caller: u32) -> bool {
    let command = std::fs::read(format!("/proc/{caller}/cmdline")).unwrap_or_default();
    let command = String::from_utf8_lossy(&command);
    let mut words = command.split('\0');
    let mut subcommand = words.next().and_then(|program| program.rsplit('/').next()?.strip_prefix("git-"));
    while let Some(word) = words.next().filter(|_| subcommand.is_none()) {
        match word {
            "-c" | "-C" | "--git-dir" | "--work-tree" | "--namespace" | "--config-env" => drop(words.next()),
            _ => subcommand = Some(word).filter(|word| !word.starts_with('-')),
        }
    }
    matches!(subcommand, Some("tag" | "update-ref"))
}

/// `input` is what git gave the hook, and `caller` is git's process id.
pub fn judge(hook: Hook, input: &str, caller: u32) -> Result<()> {
    let updates = input.lines().filter_map(|line| match (hook, &line.rsplitn(4, ' ').collect::<Vec<_>>()[..]) {
        (Hook::PrePush, &[old, name, new, _]) | (Hook::ReferenceTransaction | Hook::PreReceive, &[name, new, old]) => {
            Some(Update { name, old: parse_id(old), new: parse_id(new) })
        }
        _ => None,
    });
    let updates: Vec<_> = updates.collect();
    match hook {
        Hook::ReferenceTransaction if !is_tagging(caller) => Ok(()),
        Hook::ReferenceTransaction => locally(updates, Purpose::NewTag),
        Hook::PrePush => locally(updates, Purpose::Push),
        Hook::PreReceive => on_server(&updates),
    }
}

fn locally(mut updates: Vec<Update>, purpose: Purpose) -> Result<()> {
    updates.retain(|update| update.name.starts_with("refs/tags/") && update.new.is_some());
    if updates.is_empty() {
        return Ok(());
    }
    let mut repo = Repo::open()?;
    let mut tags = Vec::new();
    for mut update in updates {
        if purpose == Purpose::NewTag {
            update.old = repo.tip(update.name)?;
        }
        let tag = update.tag(&repo, update.new)?.filter(|_| update.old != update.new);
        // A new tag is judged by the history without it, or it could make itself the root.
        repo.suppose(update.name, update.new.filter(|_| purpose == Purpose::Push));
        tags.extend(tag.map(|tag| (update, tag)));
    }
    let commits: Vec<_> = tags.iter().map(|(_, tag)| tag.commit).collect();
    if commits.is_empty() || (repo.require_full_history().is_err() && !may_be_release(&repo, &tags)?) {
        return Ok(());
    }
    let chain = Chain::load(&repo, &[&commits, repo.commit("HEAD").ok().as_slice()].concat(), None)?;
    for (update, tag) in &tags {
        let is_old_history = purpose == Purpose::Push && chain.is_before_adoption(tag.commit)?;
        // A hooks folder may be shared with repositories that do not use this tool.
        if chain.current_root().is_some() && !is_old_history {
            judge_tag(&chain, &chain, update, tag, purpose)?;
        }
    }
    Ok(())
}

/// A shallow clone has no chain, but its other tags are none of our business.
fn may_be_release(repo: &Repo, tags: &[(Update, Tag)]) -> Result<bool> {
    for (_, tag) in tags {
        let settings =
            super::settings::Settings::in_folder(repo, super::settings::Settings::folder_of(repo, tag.commit)?)?;
        if settings.projects.values().any(|project| project.tags.is_release(&tag.name)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns the root that it stands on, if it is a release.
fn judge_tag(chain: &Chain, known: &Chain, update: &Update, tag: &Tag, purpose: Purpose) -> Result<Option<Id>> {
    let Some((project, _)) = chain.project_of(&tag.name, tag.commit)?.filter(|(_, tags)| tags.is_release(&tag.name))
    else {
        return Ok(None);
    };
    if update.old.is_some() {
        return Err(update.refuse(never_moved()));
    }
    let standing = chain.require_standing(tag.commit, &project).map_err(|error| update.refuse(error.into()))?;
    let unfetched =
        chain.require_pinned_records(&standing).err().filter(|_| purpose == Purpose::NewTag).map(Obstacle::from);
    let of_tag = || {
        chain
            .release_named(&tag.name, tag.commit)
            .map_or_else(|| standing.tag_fault(tag, &[]), |release| release.fault.clone())
    };
    match unfetched.or_else(of_tag).or_else(|| chain.obstacle(&standing, purpose, known)) {
        Some(obstacle) => Err(update.refuse(obstacle)),
        None => Ok(Some(standing.terms.root)),
    }
}

fn never_moved() -> Obstacle {
    Obstacle::new("a release tag is never moved or deleted", "Make a new release instead.")
}

fn on_server(updates: &[Update]) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let mut before = Repo::open()?;
    before.see_quarantine(scratch.path())?;
    let mut after = before.clone();
    for update in updates {
        after.suppose(update.name, update.new);
        if [NOTES, FACTS].contains(&update.name) {
            // Reading the new notes also refuses a ref that later pushes could not read.
            let lost = update.old.or(update.new).map_or(Ok(0), |old| dropped(&before, update.name, old, update.new))?;
            if lost > 0 {
                return Err(update.refuse(Obstacle::new(
                    format!("this push would drop {}", count(lost, "record")),
                    "Push records with `release-gate sync`, which keeps them all.",
                )));
            }
        }
    }
    let updates: Vec<_> = updates.iter().filter(|update| update.name.starts_with("refs/tags/")).collect();
    if updates.is_empty() {
        return Ok(());
    }
    let tags = updates.iter().map(|update| update.tag(&after, update.new)).collect::<Result<Vec<_>>>()?;
    let commits: Vec<_> =
        before.default_branch().into_iter().chain(tags.iter().flatten().map(|tag| tag.commit)).collect();
    let (known, chain) = (Chain::load(&before, &commits, None)?, Chain::load(&after, &commits, None)?);
    let mut first_root = None;
    for (update, tag) in updates.into_iter().zip(tags) {
        let name = update.name.trim_start_matches("refs/tags/");
        let was_release =
            update.tag(&before, update.old)?.is_some_and(|old| known.release_named(name, old.commit).is_some());
        let takes_release_name = || {
            Ok::<_, Error>(
                commits
                    .first()
                    .map(|&commit| chain.project_of(name, commit))
                    .transpose()?
                    .flatten()
                    .is_some_and(|(_, tags)| tags.is_release(name)),
            )
        };
        if was_release {
            return Err(update.refuse(never_moved()));
        }
        let root = tag
            .map(|tag| judge_tag(&chain, &known, update, &tag, Purpose::Push).map_err(name_sync))
            .transpose()?
            .flatten();
        match root {
            Some(root) if Some(root) != chain.current_root() => {
                return Err(update.refuse(Obstacle::new(
                    format!("it stands on the root {}, which this server no longer trusts", short(root)),
                    "Release from a commit after the pinned root.",
                )));
            }
            // A tag on a blob, or on a branch from before the pattern, would still read as a release.
            None if update.new.is_some() && takes_release_name()? => {
                return Err(update
                    .refuse(Obstacle::new("it has the name of a release, and is not one", "Choose another name.")));
            }
            _ => first_root = first_root.or(root),
        }
    }
    first_root
        .filter(|_| before.config(TRUST_CONFIG).is_none())
        .map_or(Ok(()), |root| program::set_config(TRUST_CONFIG, &root.to_string()))
}

/// On a server, records are missing because they were not pushed.
fn name_sync(mut error: Error) -> Error {
    if error.next_step.as_ref().is_some_and(|step| step.starts_with("Fetch")) {
        error.next_step = Some(
            "Send the records first with `release-gate sync`. If there are none, run `release-gate check`.".into(),
        );
    }
    error
}
