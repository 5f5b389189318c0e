//! Finds the tests that name each requirement, while their names are still whole.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

use super::facts::Requirement;
use crate::evidence::Tree;
use crate::kinds::tests::facts::{Label, TestGroup, test_id};
use crate::kinds::tests::names::{stored_class, stored_name};
use crate::words::fold;

/// The most words of an id that a name is searched for.
const LONGEST_ID: usize = 12;

/// The position of each requirement, by the words of its id. A function's name can hold no `-`, so `req_7` is `REQ-7`.
struct IdIndex {
    by_words: HashMap<String, Vec<usize>>,
    by_id: HashMap<String, usize>,
    first_words: foldhash::HashSet<String>,
}

/// Each id once, whatever its letter case, with the tests whose names or labels hold it.
pub fn link<'t>(
    ids: Vec<String>,
    groups: impl Iterator<Item = &'t TestGroup>,
    labels: impl Iterator<Item = &'t Label>,
    tree: &Tree,
) -> Vec<Requirement> {
    let mut seen = BTreeSet::new();
    let distinct = ids.into_iter().filter(|id| seen.insert(fold(id)));
    let mut requirements: Vec<_> = distinct.map(|id| Requirement { id, tests: BTreeSet::new() }).collect();
    if requirements.is_empty() {
        return requirements;
    }
    let index = IdIndex::of(&requirements);
    let mut add = |named: usize, class: &str, name: &str| {
        requirements[named].tests.insert(test_id(&stored_class(class, &tree.paths), &stored_name(name, &tree.paths)));
    };
    for group in groups.filter(|group| !group.is_wrapper) {
        let enclosing_names = group.suites.iter().chain([&group.class]);
        let named_by_group: Vec<_> = enclosing_names.flat_map(|name| index.named_in(name)).collect();
        for name in group.passed.iter().chain(group.others.iter().map(|case| &case.name)) {
            for named in index.named_in(name).into_iter().chain(named_by_group.iter().copied()) {
                add(named, &group.class, name);
            }
        }
    }
    for Label { class, name, requirements } in labels {
        let listed = requirements.split([',', ';']).flat_map(|part| part.split_whitespace().chain([part]));
        let exact = listed.filter_map(|id| index.by_id.get(&fold(id)).copied());
        exact.chain(index.named_in(requirements)).for_each(|named| add(named, class, name));
    }
    requirements
}

/// The byte range of each run of letters and digits.
fn words(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::<Range<usize>>::new();
    for (at, letter) in text.char_indices().filter(|(_, letter)| letter.is_alphanumeric()) {
        match found.last_mut() {
            Some(word) if word.end == at => word.end += letter.len_utf8(),
            _ => found.push(at..at + letter.len_utf8()),
        }
    }
    found
}

fn joined(text: &str, words: &[Range<usize>]) -> String {
    words.iter().map(|word| &text[word.clone()]).collect::<Vec<_>>().join(" ")
}

impl IdIndex {
    fn of(requirements: &[Requirement]) -> Self {
        let mut index =
            Self { by_words: HashMap::default(), by_id: HashMap::default(), first_words: Default::default() };
        for (position, requirement) in requirements.iter().enumerate() {
            let id = fold(&requirement.id);
            let words = words(&id);
            index.first_words.insert(joined(&id, &words[..words.len().min(1)]));
            index.by_words.entry(joined(&id, &words)).or_default().push(position);
            index.by_id.insert(id, position);
        }
        index
    }

    /// The positions of the requirements whose ids the name holds.
    /// Where two ids overlap, as `SYS-REQ-1` and `REQ-1` do, the longer one is meant.
    fn named_in(&self, name: &str) -> Vec<usize> {
        let name = name.to_lowercase();
        let words = words(&name);
        let (mut found, mut start) = (Vec::new(), 0);
        while start < words.len() {
            let may_start = self.first_words.contains(&name[words[start].clone()]);
            let mut ends = (start + 1..=words.len().min(start + LONGEST_ID)).rev().filter(|_| may_start);
            match ends.find_map(|end| Some((end, self.whole_id(&name, &words[start..end])?))) {
                Some((end, named)) => {
                    found.push(named);
                    start = end;
                }
                None => start += 1,
            }
        }
        found
    }

    /// The position of the requirement whose id is exactly these words of the name.
    fn whole_id(&self, name: &str, words: &[Range<usize>]) -> Option<usize> {
        let span = words.first()?.start..words.last()?.end;
        let (before, text, after) = (&name[..span.start], &name[span.clone()], &name[span.end..]);
        let next_word = after
            .strip_prefix(['.', '-', '_'])
            .and_then(|rest| rest.split(|letter: char| !letter.is_alphanumeric()).next());
        // `REQ-1.2` is another requirement than `REQ-1`.
        let goes_on = next_word.is_some_and(|word| word.starts_with(|letter: char| letter.is_ascii_digit()));
        // Any name may hold a number.
        let is_bare_number = !text.contains(char::is_alphabetic) && !before.ends_with('#');
        if goes_on || is_bare_number || text.contains([',', '[', '(', '>']) {
            return None;
        }
        match self.by_words.get(&joined(name, words))?[..] {
            [only] => Some(only),
            _ => self.by_id.get(text).copied(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_holds_an_id_only_if_it_holds_all_of_it_and_no_more() {
        let ids = ["REQ-1", "REQ-10", "SYS-REQ-1", "REQ-2.1", "REQ-2-1", "42"];
        let index = IdIndex::of(&ids.map(|id| Requirement { id: id.into(), tests: BTreeSet::new() }));
        for (name, named) in [
            ("logs in [REQ-1]", "REQ-1"),
            ("test_req_1_login", "REQ-1"),
            ("REQ-10, REQ-1: totals", "REQ-10 REQ-1"),
            ("REQ-11 REQ-1a PREQ-1 REQ-1.2 test_req[1]", ""),
            ("SYS-REQ-1", "SYS-REQ-1"),
            ("REQ-2.1", "REQ-2.1"),
            ("test_req_2_1", ""),
            ("adds 42 items", ""),
            ("see #42", "42"),
        ] {
            let found: Vec<_> = index.named_in(name).into_iter().map(|at| ids[at]).collect();
            assert_eq!(found.join(" "), named, "{name}");
        }
    }
}
