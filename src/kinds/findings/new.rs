//! Pairs today's findings with the baseline's. What is left over is new, or fixed.

use std::collections::BTreeMap;
use std::hash::Hash;

use foldhash::HashMap;

use super::facts::{FindingSubject, Grade, Group, Identity, ShortHash, Spot};
use crate::repo::Change;

/// One finding of this check.
pub struct CurrentFinding<'a> {
    pub grade: &'a Grade,
    /// It is `None` in a replay, because spots are not stored.
    pub spot: Option<&'a Spot>,
    identity: &'a Identity,
}

/// The findings that have no partner: today's are new, and the baseline's are fixed.
pub struct FindingsComparison<'a> {
    pub new: Vec<CurrentFinding<'a>>,
    pub fixed: Vec<&'a Grade>,
}

struct BaselineFinding<'a> {
    grade: &'a Grade,
    /// Its identity, with the path that its file has now.
    identity: Identity,
    was_renamed: bool,
}

/// Pairs by the rule and the subject. One whose level or severity has risen has no partner. `changes`
/// say which files were renamed.
pub fn compare<'a>(now: &'a [Group], then: &'a [Group], changes: &[Change]) -> FindingsComparison<'a> {
    let mut unpaired = Unpaired { now: current_findings(now, changes), then: baseline_findings(then, changes) };
    unpaired.pair(subject_keys, |_, _| true);
    pair_without_subject(&mut unpaired);
    unpaired.now.reverse();
    FindingsComparison { new: unpaired.now, fixed: unpaired.then.into_iter().map(|each| each.grade).collect() }
}

/// A key for each name of the rule: that name, the subject, and the file if the subject is a line.
fn subject_keys(identity: &Identity) -> Vec<(ShortHash, FindingSubject, Option<ShortHash>)> {
    let file = matches!(identity.subject, Some(FindingSubject::Line(_))).then_some(identity.path);
    identity.aliases.iter().filter_map(|&name| Some((name, identity.subject?, file))).collect()
}

/// Where one of two has no subject, this goes by fingerprint, then by message, then by rule alone.
fn pair_without_subject(unpaired: &mut Unpaired) {
    let lacks_subject =
        |now: &Identity, then: &BaselineFinding| now.subject.is_none() || then.identity.subject.is_none();
    unpaired.pair(|each| Vec::from_iter(each.fingerprint.map(|print| (each.path, each.rule, print))), lacks_subject);
    // Two fingerprints that differ say "new" only if they were made in the same way, from the same path.
    let fingerprints_say_nothing = |now: &Identity, then: &BaselineFinding| {
        now.fingerprint.is_none() || then.was_renamed || now.scheme != then.identity.scheme
    };
    unpaired.pair(
        |each| vec![(each.path, each.rule, each.message)],
        |now, then| lacks_subject(now, then) && fingerprints_say_nothing(now, then),
    );
    // Another version of the scanner may word its messages otherwise.
    unpaired.pair(
        |each| vec![(each.path, each.rule)],
        |now, then| lacks_subject(now, then) && now.scheme != then.identity.scheme,
    );
}

/// Today's findings, worst first, since those have the fewest partners. Among equal ones, those on changed lines
/// come last. That only chooses which one is shown as new.
fn current_findings<'a>(groups: &'a [Group], changes: &[Change]) -> Vec<CurrentFinding<'a>> {
    let added: HashMap<_, _> = changes.iter().map(|change| (change.path.as_str(), &change.added)).collect();
    let is_on_changed_line = |spot: &Spot| {
        let mut ranges = added.get(spot.path.as_str()).copied().into_iter().flatten();
        ranges.any(|&(first, last)| spot.line.is_some_and(|line| (first.into()..=last.into()).contains(&line)))
    };
    let mut current_findings = Vec::new();
    for Group { grade, identities, spots, .. } in groups.iter().rev() {
        let start = current_findings.len();
        let own = identities.iter().enumerate();
        current_findings.extend(own.map(|(index, identity)| CurrentFinding {
            grade,
            spot: spots.get(index),
            identity,
        }));
        current_findings[start..].sort_by_key(|member| (member.identity, member.spot.is_some_and(is_on_changed_line)));
    }
    current_findings
}

/// The baseline's findings, less those that were excused there.
fn baseline_findings<'a>(groups: &'a [Group], changes: &[Change]) -> Vec<BaselineFinding<'a>> {
    let renamed =
        |change: &Change| Some((ShortHash::of(&[change.renamed_from.as_ref()?]), ShortHash::of(&[&change.path])));
    let renames: HashMap<_, _> = changes.iter().filter_map(renamed).collect();
    let mut baseline_findings = Vec::new();
    for Group { grade, identities, .. } in groups.iter().filter(|group| !group.grade.was_excused) {
        for identity in identities {
            let renamed_to = renames.get(&identity.path).copied();
            let identity = Identity { path: renamed_to.unwrap_or(identity.path), ..identity.clone() };
            baseline_findings.push(BaselineFinding { grade, identity, was_renamed: renamed_to.is_some() });
        }
    }
    baseline_findings
}

struct Unpaired<'a> {
    now: Vec<CurrentFinding<'a>>,
    then: Vec<BaselineFinding<'a>>,
}

impl Unpaired<'_> {
    /// Takes out the pairs that share a key, and that `fits` takes. It may look at no more of the earlier
    /// one than its scheme, whether it was renamed, and whether it has a subject.
    fn pair<K: Hash + Eq>(
        &mut self,
        keys: impl Fn(&Identity) -> Vec<K>,
        fits: impl Fn(&Identity, &BaselineFinding) -> bool,
    ) {
        let mut waiting = HashMap::<K, BTreeMap<_, Vec<usize>>>::default();
        for (index, BaselineFinding { grade, identity, was_renamed }) in self.then.iter().enumerate().rev() {
            let alike = (grade.level, grade.band, identity.scheme, *was_renamed, identity.subject.is_some());
            keys(identity)
                .into_iter()
                .for_each(|key| waiting.entry(key).or_default().entry(alike).or_default().push(index));
        }
        let mut is_paired = vec![false; self.then.len()];
        self.now.retain(|CurrentFinding { grade, identity, .. }| {
            let is_partner = |then: &BaselineFinding| {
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
