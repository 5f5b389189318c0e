//! What a command that changes something says that it did, a line each.

use super::obstacles::wording;
use crate::actions::sign_off::SignedOff;
use crate::actions::sync::Synced;
use crate::actions::tag::{Published, ReleaseRecord, Tagged};
use crate::actions::withdraw::Withdrew;
use crate::words::{count, list, short, some_of, without_secrets};

/// For `tag` without `--push`, so it ends with how to publish.
pub fn tagged(name: &str, tagged: &Tagged) -> Vec<String> {
    let mut lines = made_tag(name, tagged);
    lines.push(format!("To publish it, run `release-gate sync`, then `git push origin HEAD {name}`."));
    lines
}

/// For `tag --push`. Any password in the remote's address is left out.
pub fn published(name: &str, remote: &str, Published { tagged, branch }: &Published) -> Vec<String> {
    let mut lines = tagged.as_ref().map(|tagged| made_tag(name, tagged)).unwrap_or_default();
    let branch = branch.as_ref().map(|branch| format!(", the branch {branch}")).unwrap_or_default();
    lines.push(format!("Pushed the records{branch} and the tag {name} to {}.", without_secrets(remote)));
    lines
}

fn made_tag(name: &str, Tagged { commit, decision, release_record }: &Tagged) -> Vec<String> {
    let bump = (*commit != decision.commit).then(|| format!(", as a version bump of {}", short(decision.commit)));
    let mut lines = vec![format!(
        "Tagged {} as {name}: {}{}.",
        short(commit),
        decision.outcome().of_release(),
        bump.unwrap_or_default()
    )];
    const UNSIGNED: &str = "No release record was signed, so a later no-go on this commit can count against it";
    match release_record {
        ReleaseRecord::Signed(id) => lines.push(format!("Signed the release record {}.", id.short())),
        ReleaseRecord::PreRelease => {}
        ReleaseRecord::NoKey => lines.push(format!("{UNSIGNED}. Next time, pass --key.")),
        ReleaseRecord::UnusableKey(error) => lines.push(format!("{UNSIGNED}: {error}")),
    }
    lines
}

/// The new records, and whether the commit is now releasable.
pub fn signed_off(SignedOff { records, assessment }: &SignedOff) -> Vec<String> {
    let next_step = match assessment.obstacles().first() {
        Some(obstacle) => format!("Not yet releasable: {}", wording(obstacle, Some(&assessment.target))),
        None if assessment.target.tag.is_some() => "Share the record with `release-gate sync`.".into(),
        None => "Tag it with `release-gate tag NAME`, or share the record with `release-gate sync`.".into(),
    };
    vec![String::new(), format!("Signed, and recorded as {}. {next_step}", list(records.iter().map(|id| id.short())))]
}

/// What was taken back, and a reminder to sync.
pub fn withdrew(Withdrew { record, commit, signer, tags }: &Withdrew) -> Vec<String> {
    let what = match tags.as_slice() {
        [] => format!("commit {}, which can no longer be released", short(commit)),
        tags => format!("{}, on commit {}", list(tags), short(commit)),
    };
    vec![
        format!("Withdrew {what}. Recorded as {}, signed by {signer}.", record.short()),
        "Nobody else knows yet: run `release-gate sync`.".into(),
    ]
}

/// What was fetched, pushed and held back. Any password in the remote's address is left out.
pub fn synced(remote: &str, synced: &Synced) -> Vec<String> {
    let remote = without_secrets(remote);
    let mut lines = Vec::new();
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
    if synced.pushed {
        lines.push(format!("Pushed records to {remote}."));
    }
    if !synced.has_records {
        lines.push(format!("Neither this clone nor {remote} has any record yet."));
    } else if !synced.fetched && !synced.pushed && !synced.left_out_old {
        lines.push(format!("This clone has every record that {remote} has."));
    }
    if synced.held_back.unpublished > 0 {
        lines.push(format!(
            "Held back {} on commits that no release tag and no branch of {remote} reaches. Push the branch, then \
             sync again.",
            count(synced.held_back.unpublished, "record")
        ));
    }
    for stopped in &synced.held_back.stopped_tags {
        if let (Some(tag), Some(obstacle)) = (&stopped.target.tag, stopped.obstacles().first()) {
            let why = wording(obstacle, Some(&stopped.target));
            lines.push(format!("Held back the release record of {}, which may not be pushed: {why}", tag.name));
        }
    }
    if !synced.differing_tags.is_empty() {
        lines.push(format!(
            "These tags are on another commit at {remote}, and were left alone: {}. Find out which is right.",
            some_of(&synced.differing_tags)
        ));
    }
    lines
}
