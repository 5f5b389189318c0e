//! What a command that changes something says that it did, a line each.

use super::obstacles::{ask, wording};
use super::{deployments, entries};
use crate::actions::attach::Attached;
use crate::actions::sign_off::SignOffResult;
use crate::actions::sync::{Dropped, Lapsed, Synced};
use crate::actions::tag::{EntryStatus, Published, Tagged};
use crate::actions::withdraw::Withdrew;
use crate::words::{count, list, short, some_of, without_secrets};

/// What `tag` says without `--push`. It ends with how to publish.
pub fn tagged(name: &str, tagged: &Tagged) -> Vec<String> {
    let mut lines = made_tag(name, tagged);
    lines.push(format!("To publish it, run `release-gate sync`, then `git push origin HEAD {name}`."));
    lines
}

/// What `tag --push` says. Any password in the remote's address is left out.
pub fn published(name: &str, remote: &str, Published { tagged, branch }: &Published) -> Vec<String> {
    let mut lines = tagged.as_ref().map(|tagged| made_tag(name, tagged)).unwrap_or_default();
    let branch = branch.as_ref().map(|branch| format!(", the branch {branch}")).unwrap_or_default();
    lines.push(format!("Pushed the records{branch} and the tag {name} to {}.", without_secrets(remote)));
    lines
}

fn made_tag(name: &str, Tagged { commit, decision, entry }: &Tagged) -> Vec<String> {
    let bump = (*commit != decision.commit).then(|| format!(", as a version bump of {}", short(decision.commit)));
    let mut lines = vec![format!(
        "Tagged {} as {name}: {}{}.",
        short(commit),
        decision.outcome().of_release(),
        bump.unwrap_or_default()
    )];
    const UNSIGNED: &str =
        "It has no entry in the ledger, and is judged afresh until a signer's `release-gate sync` enters it";
    match entry {
        EntryStatus::Signed(id) => lines.push(format!("Entered it in the ledger, as {}.", id.short())),
        EntryStatus::Needless => {}
        EntryStatus::NoKey => lines.push(format!("{UNSIGNED}. Next time, pass --key.")),
        EntryStatus::UnusableKey(error) => lines.push(format!("{UNSIGNED}: {error}")),
    }
    lines
}

/// The new records, what they have brought into force, and whether the commit is now releasable.
pub fn signed_off(
    SignOffResult { records, written, terms_lack, assessment, still_lacks }: &SignOffResult,
) -> Vec<String> {
    const SHARE: &str = "Share the record with `release-gate sync`.";
    let next_step = match (assessment, terms_lack) {
        (Some(found), _) if !found.is_releasable() => {
            format!("Not yet releasable: {}", wording(&found.first_obstacle(), Some(&found.target)))
        }
        (_, Some(lack)) => format!(
            "The change of the terms lacks {}. {SHARE} {}",
            count(lack.approvals, "approval"),
            ask(&lack.ask, Some(&lack.target))
        ),
        (Some(found), None) if found.target.tag.is_none() => {
            "Tag it with `release-gate tag NAME`, or share the record with `release-gate sync`.".into()
        }
        (_, None) => match still_lacks {
            Some((target, obstacle)) => format!("{SHARE} It is not enough yet: {}", wording(obstacle, Some(target))),
            None => SHARE.into(),
        },
    };
    let signed = format!("Signed, and recorded as {}. {next_step}", list(records.iter().map(|id| id.short())));
    [vec![String::new()], entries::written(written), vec![signed]].concat()
}

pub(super) const UNSENT: &str = "Nobody else knows yet: run `release-gate sync`.";

/// What was bound, and what it still lacks.
pub fn attached(Attached { target, attachment, awaits }: &Attached) -> Vec<String> {
    let mut lines = match attachment {
        Some(new) => {
            let (artifacts, id) = (count(new.body.artifacts.len(), "artifact"), new.id.short());
            vec![format!("Attached {artifacts} to {}. Recorded as {id}.", new.body.release), UNSENT.into()]
        }
        None => vec!["All of that is attached already.".into()],
    };
    lines.extend(awaits.iter().map(|obstacle| wording(obstacle, Some(target)).to_string()));
    lines
}

/// What was taken back, where it still runs, and a reminder to sync.
pub fn withdrew(Withdrew { record, commit, signer, tags, is_name_only, running_in }: &Withdrew) -> Vec<String> {
    let what = match tags.as_slice() {
        [] => format!("commit {}, which can no longer be released", short(commit)),
        tags if *is_name_only => format!("the name {}; commit {} can take another", list(tags), short(commit)),
        tags => format!("{}, on commit {}", list(tags), short(commit)),
    };
    let mut lines =
        vec![format!("Withdrew {what}. Recorded as {}, signed by {signer}.", record.short()), UNSENT.into()];
    if !running_in.is_empty() {
        let places = list(running_in.iter().map(deployments::place_name));
        lines.push(format!(
            "It is still running in {places}, as far as this clone knows. Deploy another release there."
        ));
    }
    lines
}

/// What was fetched, pushed and held back. Any password in the remote's address is left out.
pub fn synced(synced: &Synced) -> Vec<String> {
    let remote = without_secrets(&synced.remote);
    let mut lines = Vec::new();
    if let Some(tag) = &synced.needed_history {
        lines.push(format!("{tag} has no entry of its own in the ledger, so only its history can prove it."));
    }
    if synced.fetched_history {
        lines.push("Fetched the history that this shallow clone lacked.".into());
    }
    if synced.fetched {
        lines.push(format!("Fetched records from {remote}."));
    }
    if synced.left_out_old {
        lines.push(format!("Fetched the recent records from {remote}. Older ones are fetched if they are needed."));
    }
    if !synced.new_tags.is_empty() {
        lines.push(format!("Fetched tags: {}.", some_of(&synced.new_tags)));
    }
    lines.extend(entries::written(&synced.written));
    if synced.pushed {
        lines.push(format!("Pushed records to {remote}."));
    }
    if let Some(tag) = &synced.orphaned_tag {
        lines.push(format!(
            "The tag {tag} names records, and neither this clone nor {remote} has any. A fork or a move to a new host \
             leaves them behind. Run `release-gate sync --fetch OLD-ADDRESS`, and then `release-gate sync`."
        ));
    } else if !synced.has_records {
        lines.push(format!("Neither this clone nor {remote} has any record yet."));
    } else if !synced.fetched && !synced.pushed && !synced.left_out_old {
        lines.push(format!("This clone has every record that {remote} has."));
    }
    if synced.held_back > 0 {
        lines.push(format!(
            "Held back {} on commits that no release tag and no branch of {remote} reaches. Push the branch, then \
             sync again.",
            count(synced.held_back, "record")
        ));
    }
    lines.extend(of_ledger(synced, &remote));
    if !synced.differing_tags.is_empty() {
        lines.push(format!(
            "These tags are on another commit at {remote}, and were left alone: {}. Find out which is right.",
            some_of(&synced.differing_tags)
        ));
    }
    lines
}

fn of_ledger(synced: &Synced, remote: &str) -> Vec<String> {
    let mut lines = Vec::new();
    if synced.lost_entries > 0 && synced.published_by.is_none() {
        let lost = format!("The ledger of {remote} had lost its last {}", count(synced.lost_entries, "commit"));
        let then = if synced.pushed { "which this clone has put back" } else { "which `release-gate sync` puts back" };
        lines.push(format!("{lost}, {then}. Find out who cut it."));
    }
    if !synced.waiting.is_empty() {
        let why = match &synced.published_by {
            Some(publisher) => format!("Only {publisher} takes new entries."),
            None => "Push the branch, and any tag that was made by hand, then sync again.".into(),
        };
        lines.push(format!("Not yet published: {}. {why}", some_of(&synced.waiting)));
    }
    for Dropped { event, target, obstacle } in &synced.dropped {
        let why = wording(obstacle, target.as_ref());
        lines.push(format!("Dropped the pending entry \"{event}\": {why} [{}]", obstacle.code()));
    }
    for Lapsed { signer, commit } in &synced.lapsed {
        lines.push(format!(
            "{signer}'s approval of the terms of {} has lapsed, because other terms came into force first. Merge \
             those, then run `release-gate approve` again.",
            short(commit)
        ));
    }
    if synced.protected {
        lines.push(format!(
            "The ledger of {remote} is on the branch gate-ledger. In the host's settings for that branch, forbid force \
             pushes and deletion, and require a linear history. Let all who sign push to it, with no pull request."
        ));
    }
    lines
}
