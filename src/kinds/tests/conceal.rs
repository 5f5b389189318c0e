//! Makes the names in one report fit to be stored.

use std::borrow::Cow;

use rayon::prelude::*;

use super::facts::{Facts, TestGroup, test_id};
use super::names::{stored_class, stored_name, without_machine_paths};
use super::pattern::{HiddenMatches, Pattern, clues_of};
use crate::clues::Clues;

/// Takes machine paths, parameters and secrets out of the names of all the tests, earlier runs included.
///
/// `patterns` are all that gates will hold against these names. `tracked` is the commit's paths, sorted.
pub fn conceal<'a>(facts: &mut Facts, tracked: &'a [&'a str], patterns: &[&'a str]) {
    let earlier = facts.history.iter_mut().flat_map(|run| &mut run.tests);
    let groups: Vec<_> = facts.groups.iter_mut().chain(earlier).collect();
    let patterns: Vec<_> = patterns.iter().copied().map(Pattern::new).collect();
    let clues = clues_of(patterns.iter());
    let conceal_group = |hidden_matches, group: &mut TestGroup| {
        let mut concealer = Concealer { tracked, patterns: &patterns, clues: &clues, hidden_matches };
        concealer.conceal(group);
        concealer.hidden_matches
    };
    let found: Vec<_> = groups.into_par_iter().fold(HiddenMatches::default, conceal_group).collect();
    found.into_iter().for_each(|each| facts.hidden_matches.absorb(each));
    facts.labels = Vec::new();
}

/// Takes machine paths and parameters out of names, and remembers which patterns needed them.
struct Concealer<'a> {
    /// The commit's paths, sorted.
    tracked: &'a [&'a str],
    patterns: &'a [Pattern<'a>],
    clues: &'a Clues,
    hidden_matches: HiddenMatches,
}

impl Concealer<'_> {
    /// Rewrites the group's names in place, and notes the patterns that matched only what was taken out.
    fn conceal(&mut self, group: &mut TestGroup) {
        let whole_class = group.class.clone();
        for name in group.suites.iter_mut().chain([&mut group.class]) {
            if let Cow::Owned(stored) = stored_class(name, self.tracked) {
                self.note_matches(name, &stored);
                *name = stored;
            }
        }
        for name in &mut group.passed {
            self.conceal_test(&whole_class, &group.class, name);
        }
        for case in &mut group.others {
            let whole_id = self.shown_id(&whole_class, &case.name);
            self.conceal_test(&whole_class, &group.class, &mut case.name);
            case.whole_id = (whole_id != test_id(&group.class, &case.name)).then(|| whole_id.into());
            if let Some((path, _)) = &mut case.source {
                *path = without_machine_paths(path, self.tracked).into();
            }
        }
    }

    fn conceal_test(&mut self, whole_class: &str, class: &str, name: &mut String) {
        let stored = stored_name(name, self.tracked);
        if !self.patterns.is_empty() && (stored != *name || class != whole_class) {
            let id = test_id(class, &stored);
            self.note_matches(&test_id(whole_class, name), &id);
            self.note_matches(&self.shown_id(whole_class, name), &id);
        }
        if let Cow::Owned(stored) = stored {
            *name = stored;
        }
    }

    /// A test's id as it is shown during the check: with its parameters, and without a machine's paths.
    fn shown_id(&self, class: &str, name: &str) -> String {
        test_id(&without_machine_paths(class, self.tracked), &without_machine_paths(name, self.tracked))
    }

    fn note_matches(&mut self, whole: &str, stored: &str) {
        for number in self.clues.candidates([whole]) {
            self.hidden_matches.add(&self.patterns[number], whole, stored);
        }
    }
}
