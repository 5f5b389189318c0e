//! Makes the names in one report fit to be stored.

use std::borrow::Cow;

use super::facts::{TestGroup, test_id};
use super::names::{stored_class, stored_name, without_machine_paths};
use super::pattern::{HiddenMatches, Pattern};

/// Takes machine paths and parameters out of names, and remembers which patterns needed them.
pub struct Concealer<'a> {
    /// The commit's paths, sorted.
    tracked: &'a [&'a str],
    patterns: Vec<Pattern<'a>>,
    pub hidden_matches: HiddenMatches,
}

impl<'a> Concealer<'a> {
    /// `patterns` are all that gates will hold against these names.
    pub fn new(tracked: &'a [&'a str], patterns: &[&'a str]) -> Self {
        let patterns = patterns.iter().copied().map(Pattern::new).collect();
        Self { tracked, patterns, hidden_matches: HiddenMatches::default() }
    }

    /// Rewrites the group's names in place, and notes the patterns that matched only what was taken out.
    pub fn conceal(&mut self, group: &mut TestGroup) {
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

    /// As a live report shows it: with its parameters, and without a machine's paths.
    fn shown_id(&self, class: &str, name: &str) -> String {
        test_id(&without_machine_paths(class, self.tracked), &without_machine_paths(name, self.tracked))
    }

    fn note_matches(&mut self, whole: &str, stored: &str) {
        for pattern in &self.patterns {
            self.hidden_matches.add(pattern, whole, stored);
        }
    }
}
