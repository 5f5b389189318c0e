//! Pairs today's findings with the baseline's. What is left over is new, or fixed.

use std::collections::BTreeMap;
use std::hash::Hash;

use foldhash::HashMap;

use super::facts::{Grade, Group, Identity, Mark, Spot, Subject};
use crate::repo::Change;

/// One finding of this check.
pub struct Member<'a> {
    pub grade: &'a Grade,
    /// Not in a replay.
    pub spot: Option<&'a Spot>,
    identity: &'a Identity,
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

/// Pairs by the rule and the subject. One whose level or severity has risen has no partner. `changes`
/// say which files were renamed.
pub fn compare<'a>(now: &'a [Group], then: &'a [Group], changes: &[Change]) -> Comparison<'a> {
    let mut left = Leftovers { now: members(now, changes), then: earlier(then, changes) };
    left.pair(keys, |_, _| true);
    pair_without_subject(&mut left);
    left.now.reverse();
    Comparison { new: left.now, fixed: left.then.into_iter().map(|each| each.grade).collect() }
}

fn keys(identity: &Identity) -> Vec<(Mark, Subject, Option<Mark>)> {
    let file = matches!(identity.subject, Some(Subject::Line(_))).then_some(identity.path);
    identity.aliases.iter().filter_map(|&name| Some((name, identity.subject?, file))).collect()
}

/// Where one of two has no subject, this goes by fingerprint, then by message, then by rule alone.
fn pair_without_subject(left: &mut Leftovers) {
    let is_vague = |now: &Identity, then: &Earlier| now.subject.is_none() || then.identity.subject.is_none();
    left.pair(|each| Vec::from_iter(each.fingerprint.map(|print| (each.path, each.rule, print))), is_vague);
    // Two fingerprints that differ say "new" only if they were made in the same way, from the same path.
    let has_no_say = |now: &Identity, then: &Earlier| {
        now.fingerprint.is_none() || then.was_renamed || now.scheme != then.identity.scheme
    };
    left.pair(
        |each| vec![(each.path, each.rule, each.message)],
        |now, then| is_vague(now, then) && has_no_say(now, then),
    );
    // Another version of the scanner may word its messages otherwise.
    left.pair(
        |each| vec![(each.path, each.rule)],
        |now, then| is_vague(now, then) && now.scheme != then.identity.scheme,
    );
}

/// Worst first, since those have the fewest partners. Within a group, those on
/// changed lines come last. That only chooses which one is shown.
fn members<'a>(groups: &'a [Group], changes: &[Change]) -> Vec<Member<'a>> {
    let added: HashMap<_, _> = changes.iter().map(|change| (change.path.as_str(), &change.added)).collect();
    let is_on_changed_line = |spot: &Spot| {
        let mut ranges = added.get(spot.path.as_str()).copied().into_iter().flatten();
        ranges.any(|&(first, last)| spot.line.is_some_and(|line| (first.into()..=last.into()).contains(&line)))
    };
    let mut members = Vec::new();
    for Group { grade, identities, spots, .. } in groups.iter().rev() {
        let start = members.len();
        let own = identities.iter().enumerate();
        members.extend(own.map(|(index, identity)| Member { grade, spot: spots.get(index), identity }));
        members[start..].sort_by_key(|member| (member.identity, member.spot.is_some_and(is_on_changed_line)));
    }
    members
}

fn earlier<'a>(groups: &'a [Group], changes: &[Change]) -> Vec<Earlier<'a>> {
    let renamed = |change: &Change| Some((Mark::of(&[change.renamed_from.as_ref()?]), Mark::of(&[&change.path])));
    let renames: HashMap<_, _> = changes.iter().filter_map(renamed).collect();
    let mut earlier = Vec::new();
    for Group { grade, identities, .. } in groups.iter().filter(|group| !group.grade.was_excused) {
        for identity in identities {
            let renamed_to = renames.get(&identity.path).copied();
            let identity = Identity { path: renamed_to.unwrap_or(identity.path), ..identity.clone() };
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
    /// Takes out the pairs that share a key, and that `fits` takes. It may look at no more of the earlier
    /// one than its scheme, whether it was renamed, and whether it has a subject.
    fn pair<K: Hash + Eq>(&mut self, keys: impl Fn(&Identity) -> Vec<K>, fits: impl Fn(&Identity, &Earlier) -> bool) {
        let mut waiting = HashMap::<K, BTreeMap<_, Vec<usize>>>::default();
        for (index, Earlier { grade, identity, was_renamed }) in self.then.iter().enumerate().rev() {
            let alike = (grade.level, grade.band, identity.scheme, *was_renamed, identity.subject.is_some());
            keys(identity)
                .into_iter()
                .for_each(|key| waiting.entry(key).or_default().entry(alike).or_default().push(index));
        }
        let mut is_paired = vec![false; self.then.len()];
        self.now.retain(|Member { grade, identity, .. }| {
            let is_partner = |then: &Earlier| {
                fits(identity, then) && grade.level <= then.grade.level && grade.band <= then.grade.band
            };
            for key in keys(identity) {
                for stack in waiting.get_mut(&key).into_iter().flat_map(BTreeMap::values_mut) {
                    while stack.pop_if(|index| is_paired[*index]).is_some() {}
                    if let Some(index) = stack.pop_if(|index| is_partner(&self.then[*index])) {
                        is_paired[index] = true;
                        return false;
                    }
                }
            }
            true
        });
        let mut flags = is_paired.into_iter();
        self.then.retain(|_| flags.next() == Some(false));
    }
}
