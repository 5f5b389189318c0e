//! Pairs today's findings with the baseline's. What is left over is new, or fixed.

use std::collections::BTreeMap;
use std::hash::Hash;

use foldhash::HashMap;

use super::facts::{Grade, Group, Identity, Mark, Spot};
use crate::repo::Change;

/// One finding of this check.
pub struct Member<'a> {
    pub grade: &'a Grade,
    /// Not in a replay.
    pub spot: Option<&'a Spot>,
    identity: Identity,
}

/// The findings that have no partner: today's are new, and the baseline's are fixed.
pub struct Comparison<'a> {
    pub new: Vec<Member<'a>>,
    pub fixed: Vec<&'a Grade>,
}

struct Earlier<'a> {
    grade: &'a Grade,
    /// With the path that its file has now.
    identity: Identity,
    was_renamed: bool,
}

/// Pairs by fingerprint, then by message, then by rule alone. `changes` say which files were renamed.
pub fn compare<'a>(now: &'a [Group], then: &'a [Group], changes: &[Change]) -> Comparison<'a> {
    let mut left = Leftovers { now: members(now, changes), then: earlier(then, changes) };
    let has_no_print = |identity: &Identity| identity.fingerprint.is_none();
    left.pair(|each| Some((each.path, each.rule, each.fingerprint?)), |_, _| true);
    // Two fingerprints that differ say "new" only if they were made in the same way, from the same path.
    left.pair(
        |each| Some((each.path, each.rule, each.message)),
        |now, then| has_no_print(now) || then.was_renamed || now.scheme != then.identity.scheme,
    );
    // Another version of the scanner may word its messages otherwise.
    left.pair(|each| Some((each.path, each.rule)), |now, then| now.scheme != then.identity.scheme);
    Comparison { new: left.now, fixed: left.then.into_iter().map(|each| each.grade).collect() }
}

/// Mildest first, so that of several alike the worst is the new one. Within a group, those on
/// changed lines come last. That only chooses which one is shown.
fn members<'a>(groups: &'a [Group], changes: &[Change]) -> Vec<Member<'a>> {
    let added: HashMap<_, _> = changes.iter().map(|change| (change.path.as_str(), &change.added)).collect();
    let is_on_changed_line = |spot: &Spot| {
        let mut ranges = added.get(spot.path.as_str()).copied().into_iter().flatten();
        ranges.any(|&(first, last)| spot.line.is_some_and(|line| (first.into()..=last.into()).contains(&line)))
    };
    let mut members = Vec::new();
    for Group { grade, identities, spots, .. } in groups {
        let start = members.len();
        let own = identities.iter().enumerate();
        members.extend(own.map(|(index, &identity)| Member { grade, spot: spots.get(index), identity }));
        members[start..].sort_by_key(|member| (member.identity, member.spot.is_some_and(is_on_changed_line)));
    }
    members
}

fn earlier<'a>(groups: &'a [Group], changes: &[Change]) -> Vec<Earlier<'a>> {
    let renamed = |change: &Change| Some((Mark::of(&[change.renamed_from.as_ref()?]), Mark::of(&[&change.path])));
    let renames: HashMap<_, _> = changes.iter().filter_map(renamed).collect();
    let mut earlier = Vec::new();
    for Group { grade, identities, .. } in groups.iter().filter(|group| !group.grade.was_excused) {
        for &identity in identities {
            let renamed_to = renames.get(&identity.path).copied();
            let identity = Identity { path: renamed_to.unwrap_or(identity.path), ..identity };
            earlier.push(Earlier { grade, identity, was_renamed: renamed_to.is_some() });
        }
    }
    earlier
}

struct Leftovers<'a> {
    now: Vec<Member<'a>>,
    then: Vec<Earlier<'a>>,
}

impl Leftovers<'_> {
    /// Takes out the pairs that have the same key, and that `fits` takes. It may look at no more of
    /// the earlier one than its scheme and whether it was renamed.
    fn pair<K: Hash + Eq>(&mut self, key: impl Fn(&Identity) -> Option<K>, fits: impl Fn(&Identity, &Earlier) -> bool) {
        let mut waiting = HashMap::<K, BTreeMap<(Mark, bool), Vec<usize>>>::default();
        for (index, each) in self.then.iter().enumerate().rev() {
            let Some(key) = key(&each.identity) else { continue };
            waiting.entry(key).or_default().entry((each.identity.scheme, each.was_renamed)).or_default().push(index);
        }
        let mut is_paired = vec![false; self.then.len()];
        self.now.retain(|member| {
            let Some(key) = key(&member.identity) else { return true };
            let Some(stacks) = waiting.get_mut(&key) else { return true };
            for stack in stacks.values_mut() {
                let partner = stack.pop_if(|&mut index| fits(&member.identity, &self.then[index]));
                if let Some(index) = partner {
                    is_paired[index] = true;
                    return false;
                }
            }
            true
        });
        let mut flags = is_paired.into_iter();
        self.then.retain(|_| flags.next() == Some(false));
    }
}
