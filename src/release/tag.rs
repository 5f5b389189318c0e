//! Release tags, and the records that they pin.

use super::Purpose;
use super::chain::Chain;
use super::standing::Standing;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::record::signers::Role;
use crate::repo::{Id, Repo};
use crate::words::{inert, short};

const TRAILERS: [&str; 3] = ["Release-Gate-Decision", "Release-Gate-Approval", "Release-Gate-Override"];

/// The ids of the records that a tag's message names.
pub fn pins(message: &str) -> impl Iterator<Item = Digest> {
    message.lines().filter_map(|line| {
        line.split_once(": ").filter(|(trailer, _)| TRAILERS.contains(trailer))?.1.trim().parse().ok()
    })
}

/// Returns the commit, and the verdict in words.
pub fn create(repo: &Repo, name: &str, revision: &str, trust: Option<&str>) -> Result<(Id, String)> {
    repo.check_new_tag_name(name)?;
    let commit = repo.commit(revision)?;
    let chain = Chain::load(repo, &[commit], trust)?;
    let refuse = |cause: &str, next_step: &str| {
        Error::new(format!("cannot tag {} as {name}: {cause}", short(commit))).next(next_step).refusal()
    };
    let Some((project, _)) = chain.project_of(name, commit)? else {
        let terms = chain.require_standing(commit, &None)?.terms;
        return Err(refuse(
            &format!("the name does not match {}, the `release.tags` of {}", terms.tags.text, terms.yardstick_name),
            "Choose a name that does. An edited pattern applies from the release after the one that brings it.",
        ));
    };
    let standing = chain.require_standing(commit, &project)?;
    chain.require_pinned_records(&standing)?;
    if let Some(obstacle) = chain.obstacle(&standing, Purpose::NewTag, &chain) {
        return Err(refuse(&obstacle.cause, &obstacle.next_step));
    }
    repo.create_tag(name, commit, &message(name, &standing))?;
    Ok((commit, standing.verdict_in_words()))
}

/// Users' text is kept to one line each, so that it cannot pass for a trailer.
fn message(name: &str, standing: &Standing) -> String {
    let mut text = format!("Release {name}\n\nVerdict: {}\n", standing.verdict_in_words());
    let mut trailers = String::new();
    for decided in standing.ruling().into_iter().map(|decided| &decided.record) {
        trailers += &format!("{}: {}\n", TRAILERS[0], decided.id);
        for (role, signed) in standing.sign_offs_of(decided.id) {
            text += &format!(
                "{} by {}: {}\n",
                if *role == Role::Approve { "Approved" } else { "Overridden" },
                inert(&signed.signer),
                inert(&signed.body.reason)
            );
            trailers += &format!("{}: {}\n", TRAILERS[*role as usize], signed.id);
        }
    }
    format!("{text}\n{trailers}")
}
