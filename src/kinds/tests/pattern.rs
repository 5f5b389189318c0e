//! Matches the criteria's test patterns against names whose private parts were taken out.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::names::{stored_class, stored_name, without_digests};
use crate::clues::{Clues, of_name_pattern};
use crate::patterns::name_matches;

/// For each pattern, the stored names that it matched only by what was taken out of them. So
/// `test_login[admin-*]` still works, and the rest of the parameters is not stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HiddenMatches(BTreeMap<String, BTreeSet<String>>);

impl HiddenMatches {
    /// Notes the stored name, if the pattern matches the whole name and not the stored one.
    pub fn add(&mut self, pattern: &Pattern, whole: &str, stored: &str) {
        if name_matches(pattern.text, whole) && !pattern.matches(stored) {
            self.0.entry(pattern.text.to_owned()).or_default().insert(stored.to_owned());
        }
    }

    /// Takes in those that another thread noted.
    pub(super) fn absorb(&mut self, other: Self) {
        for (pattern, names) in other.0 {
            self.0.entry(pattern).or_default().extend(names);
        }
    }

    /// Makes a pattern that also matches the stored names that were noted for this text.
    pub fn pattern<'a>(&'a self, text: &'a str) -> Pattern<'a> {
        Pattern { hidden_matches: self.0.get(text), ..Pattern::new(text) }
    }

    /// Calls `pattern` for each of the texts.
    pub fn patterns<'a>(&'a self, texts: &'a [String]) -> Vec<Pattern<'a>> {
        texts.iter().map(|text| self.pattern(text)).collect()
    }
}

/// A test pattern from the criteria, ready to be held against stored names.
pub struct Pattern<'a> {
    pub text: &'a str,
    /// The pattern with a digest for the parameters that it spells out, if it has any. With it, a
    /// pattern can also name a test of an earlier run.
    as_stored: Option<String>,
    hidden_matches: Option<&'a BTreeSet<String>>,
}

impl<'a> Pattern<'a> {
    /// Makes a pattern with no hidden matches. `HiddenMatches::pattern` gives one that has them.
    pub fn new(text: &'a str) -> Self {
        let as_stored = match text.split_once(" > ") {
            Some((class, name)) => format!("{} > {}", stored_class(class, &[]), stored_name(name, &[])),
            None => stored_name(text, &[]).into(),
        };
        // Without its paths, a pattern would match namesakes that it was not meant for.
        let is_faithful = !as_stored.contains(super::names::ELIDED);
        Self { text, as_stored: Some(as_stored).filter(|stored| stored != text && is_faithful), hidden_matches: None }
    }

    /// Whether it matches `stored`, which is a class, a suite or a test's id with its private parts taken out.
    pub fn matches(&self, stored: &str) -> bool {
        if name_matches(self.text, stored) {
            // A pattern may quote a digest that a report showed.
            let is_plain = !stored.contains('#') || self.text.contains('#');
            if is_plain || name_matches(self.text, &without_digests(stored)) {
                return true;
            }
        }
        self.as_stored.as_ref().is_some_and(|pattern| name_matches(pattern, stored))
            || self.hidden_matches.is_some_and(|names| names.contains(stored))
    }

    /// False if it can match no test of this class, which spares building the test's id.
    pub(super) fn may_match_in(&self, class: &str) -> bool {
        let start = self.text.split('*').next().unwrap_or_default();
        class.starts_with(start)
            || start.starts_with(class)
            || self.as_stored.is_some()
            || self.hidden_matches.is_some()
    }
}

/// Builds the index that tells which of these patterns could match a name. A pattern's number is its place among them.
pub fn clues_of<'p, 'a: 'p>(patterns: impl Iterator<Item = &'p Pattern<'a>>) -> Clues {
    let mut forms = Vec::new();
    for (number, pattern) in patterns.enumerate() {
        let texts = [pattern.text].into_iter().chain(pattern.as_stored.as_deref()).map(of_name_pattern);
        let hidden = pattern.hidden_matches.into_iter().flatten().map(|name| vec![name.as_str()]);
        forms.extend(texts.chain(hidden).map(|pieces| (number, pieces)));
    }
    Clues::new(forms)
}
