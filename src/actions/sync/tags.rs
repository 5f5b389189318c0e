//! Which tags are releases, as far as can be told without a history.

use std::collections::{BTreeMap, BTreeSet};

use crate::actions::settings;
use crate::error::Result;
use crate::record::chain::Link;
use crate::record::entry::Event;
use crate::record::unseal::UnverifiedEntry;
use crate::release::Settings;
use crate::repo::{Id, Repo};
use crate::versions::may_float_over;

/// A remote's refs, by name. An annotated tag also appears peeled, as `name^{}`.
pub type RemoteRefs = BTreeMap<String, Id>;

/// The tags that `sync` fetches.
#[derive(Default)]
pub struct ReleaseNames {
    /// The settings of HEAD and of the default branch, for their tag patterns.
    settings: Vec<Settings>,
    listed: BTreeSet<String>,
}

impl ReleaseNames {
    /// The tags that the patterns of HEAD or of the default branch match. The default pattern always counts too.
    pub fn read(repo: &Repo) -> Result<Self> {
        let mut all = vec![Settings::default()];
        for commit in repo.commit("HEAD").ok().into_iter().chain(repo.default_branch()) {
            all.push(settings::of_commit(repo, commit)?);
        }
        Ok(Self { settings: all, listed: BTreeSet::new() })
    }

    /// This tag, and no other.
    pub fn only(tag: &str) -> Self {
        Self { settings: Vec::new(), listed: BTreeSet::from([tag.to_owned()]) }
    }

    /// Adds the names that these entries claim, whoever signed them. A tag that is fetched gains no trust.
    pub fn add_entered(&mut self, repo: &Repo, links: &[Link]) -> Result<()> {
        let links: Vec<_> = links.iter().copied().filter(|link| !link.is_about_deployment).collect();
        for claim in UnverifiedEntry::read_each(repo, &links)? {
            match claim.as_ref().map(|claim| &claim.body.event) {
                Some(Event::Release(release)) => drop(self.listed.insert(release.name.clone())),
                Some(Event::Start(start)) => {
                    self.listed.extend(start.old.iter().flat_map(|old| &old.releases).map(|old| old.name.clone()));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether any of the patterns makes it a release, by today's rule or that of version 0.1.0.
    pub fn takes(&self, tag: &str) -> bool {
        self.listed.contains(tag)
            || self.settings.iter().any(|settings| settings.takes_as_release(tag) || settings.took_as_release(tag))
    }
}

/// How a remote's release tags differ from this clone's.
#[derive(Default)]
pub struct TagDifferences {
    /// The tags that this clone lacks, by the full name of the ref.
    pub missing: BTreeMap<String, Id>,
    /// The tags that are annotated there and plain here, as a checkout in CI leaves them, by the full name of the ref.
    pub flattened: BTreeMap<String, Flattened>,
    /// The names of the tags that point at another commit there.
    pub differing: Vec<String>,
}

/// The commit that our plain tag names, and the remote's tag object for it.
pub struct Flattened {
    pub commit: Id,
    pub annotated: Id,
}

/// Whether the tag only points at a release, as `v1` does. Such a tag moves with each release, so it is no news that
/// this clone's is elsewhere.
fn floats(reference: &str, commit: &Id, theirs: &RemoteRefs) -> bool {
    let mut beside = theirs.iter().filter(|(_, id)| *id == commit);
    beside.any(|(other, _)| may_float_over(reference, other.trim_end_matches("^{}")))
}

/// Looks only at the remote's tags that `names` takes, and changes nothing.
pub fn compare(repo: &Repo, names: &ReleaseNames, theirs: &RemoteRefs) -> Result<TagDifferences> {
    let mut differences = TagDifferences::default();
    for (reference, &id) in theirs.iter().filter(|(reference, _)| !reference.ends_with("^{}")) {
        let Some(name) = reference.strip_prefix("refs/tags/").filter(|name| names.takes(name)) else { continue };
        let their_commit = theirs.get(&format!("{reference}^{{}}")).unwrap_or(&id);
        let Some(ours) = repo.tip(reference)? else {
            differences.missing.insert(reference.clone(), id);
            continue;
        };
        if ours == id {
            continue;
        }
        if ours == *their_commit {
            differences.flattened.insert(reference.clone(), Flattened { commit: ours, annotated: id });
            continue;
        }
        let is_on_same_commit = repo.peel(name, ours)?.is_some_and(|tag| tag.commit == *their_commit);
        if !is_on_same_commit && !floats(reference, their_commit, theirs) {
            differences.differing.push(name.to_owned());
        }
    }
    Ok(differences)
}
