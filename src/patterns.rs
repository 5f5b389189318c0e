//! Patterns for paths, and for the names of tests.

use foldhash::HashSet;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use regex_automata::hybrid::dfa::DFA;
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, MatchKind};

use crate::clues::{Clues, of_path_pattern};

/// Path patterns. `*` stays within a folder and `**` crosses folders.
pub struct PathPatterns<'a> {
    patterns: &'a [String],
    /// One set holds all the patterns. Where there are many patterns, each has a set of its own.
    sets: Vec<GlobSet>,
    /// A set tries its patterns one by one, so where there are many, these choose the sets to try.
    clues: Option<Clues>,
}

/// A pattern as people type it, with `/` throughout and no `./` or final `/`.
pub fn tidy(pattern: &str) -> String {
    pattern.replace('\\', "/").trim_start_matches("./").trim_end_matches('/').to_owned()
}

/// Compiles one pattern, in which `*` does not cross a `/`.
pub fn glob(pattern: &str) -> Result<globset::Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

fn compiled(patterns: &[String]) -> GlobSet {
    let mut builder = GlobSetBuilder::new();
    for pattern in patterns {
        let anywhere = if pattern.trim_end_matches('/').contains(['/', '\\']) { "" } else { "**/" };
        let tidied = tidy(pattern);
        // Loading the criteria refuses any pattern that does not parse.
        if let Ok(glob) = glob(&format!("{anywhere}{}", tidied.trim_start_matches('/'))) {
            builder.add(glob);
        }
    }
    builder.build().unwrap_or_default()
}

impl<'a> PathPatterns<'a> {
    /// As in `.gitignore`, a folder stands for all that it holds, and a pattern with no `/`
    /// matches at any depth.
    pub fn new(patterns: &'a [String]) -> Self {
        const MOST_IN_ONE_SET: usize = 32;
        if patterns.len() <= MOST_IN_ONE_SET {
            return Self { patterns, sets: vec![compiled(patterns)], clues: None };
        }
        let clues = Clues::new(patterns.iter().map(|pattern| of_path_pattern(pattern)).enumerate());
        Self { patterns, sets: patterns.chunks(1).map(compiled).collect(), clues: Some(clues) }
    }

    /// The indices of the patterns that match this very path.
    fn matching(&self, path: &str) -> Vec<usize> {
        let Some(clues) = &self.clues else { return self.sets[0].matches(path) };
        clues.candidates([path]).into_iter().filter(|&index| self.sets[index].is_match(path)).collect()
    }

    /// The first pattern that matches the path or a folder on the way to it.
    pub fn find(&self, path: &str) -> Option<&'a str> {
        if self.patterns.is_empty() {
            return None;
        }
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let index = folders.chain([path]).flat_map(|part| self.matching(part)).min()?;
        self.patterns.get(index).map(String::as_str)
    }

    /// Takes out of `unmatched` the index of each pattern that matches one of the paths, which are sorted.
    pub fn strike_matching<'p>(
        &self,
        unmatched: &mut std::collections::BTreeSet<usize>,
        paths: impl Iterator<Item = &'p str>,
    ) {
        let mut previous = "";
        for path in paths {
            if unmatched.is_empty() {
                return;
            }
            // The folders that this path shares with the previous one have been tried.
            let new_folders = path.match_indices('/').filter(|(end, _)| !previous.starts_with(&path[..=*end]));
            for part in new_folders.map(|(end, _)| &path[..end]).chain([path]) {
                for index in self.matching(part) {
                    unmatched.remove(&index);
                }
            }
            previous = path;
        }
    }

    /// Whether any pattern matches the path or a folder on the way to it.
    pub fn matches(&self, path: &str) -> bool {
        self.find(path).is_some()
    }
}

/// Whether some text matches both of these regular expressions, as globs compile to. It walks their
/// automata side by side. `None` if they are too intricate.
pub fn have_common_match(one: &str, other: &str) -> Option<bool> {
    const MOST_PAIRS: usize = 5000;
    let automaton = |regex| {
        // Clearing its cache would give the states other numbers.
        let config = DFA::config().match_kind(MatchKind::All).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder().configure(config).syntax(syntax::Config::new().utf8(false)).build(regex).ok()?;
        let mut cache = dfa.create_cache();
        let start = dfa.start_state(&mut cache, &start::Config::new().anchored(Anchored::Yes)).ok()?;
        Some((dfa, cache, start))
    };
    let (one, mut one_cache, one_start) = automaton(one)?;
    let (other, mut other_cache, other_start) = automaton(other)?;
    let mut pending = vec![(one_start, other_start)];
    let mut seen = HashSet::from_iter(pending.clone());
    while let Some((in_one, in_other)) = pending.pop() {
        if one.next_eoi_state(&mut one_cache, in_one).ok()?.is_match()
            && other.next_eoi_state(&mut other_cache, in_other).ok()?.is_match()
        {
            return Some(true);
        }
        for byte in u8::MIN..=u8::MAX {
            let next_in_one = one.next_state(&mut one_cache, in_one, byte).ok()?;
            let next_in_other = other.next_state(&mut other_cache, in_other, byte).ok()?;
            if !next_in_one.is_dead() && !next_in_other.is_dead() && seen.insert((next_in_one, next_in_other)) {
                pending.push((next_in_one, next_in_other));
            }
        }
        if seen.len() > MOST_PAIRS {
            return None;
        }
    }
    Some(false)
}

/// Matches a test's name. Only `*` is special, because names are full of brackets.
pub fn name_matches(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = name.strip_prefix(parts.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    for part in parts {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn path_patterns_follow_gitignore_habits() {
        let matches = |pattern: &str, path| PathPatterns::new(&[pattern.to_owned()]).matches(path);
        assert!(matches("*.md", "a/b/c.md"));
        assert!(matches("docs/", "docs/a/b.txt"));
        assert!(matches("./src\\**", "src/a/b.rs"));
        assert!(matches("/src", "src/a.rs"));
        assert!(!matches("/src", "lib/src/a.rs"));
        assert!(!matches("src/*.rs", "src/a/b.rs"));
    }

    #[test]
    fn clues_leave_out_no_pattern_that_matches() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word =
            |parts: &[&str]| (0..random.usize(1..5)).map(|_| parts[random.usize(..parts.len())]).collect::<String>();
        let parts = ["a", "b", "/", "*", "**/", "/**", "?", "[ab]", "[]a]", "{a,b/{a,b}}", "./", ".", "\\"];
        let patterns: Vec<_> = (0..300).map(|_| word(&parts)).collect();
        let (alone, all) = (Vec::from_iter(patterns.chunks(1).map(compiled)), PathPatterns::new(&patterns));
        let of_names = Clues::new(patterns.iter().map(|each| crate::clues::of_name_pattern(each)).enumerate());
        let mut matches = 0;
        for text in (0..100).map(|_| word(&["a", "b", "a/b", "b/a", ".a", "]"])) {
            let expected: Vec<_> = (0..patterns.len()).filter(|&index| alone[index].is_match(&text)).collect();
            assert_eq!(all.matching(&text), expected, "{text}");
            matches += expected.len();
            let candidates = of_names.candidates([&*text]);
            assert!(
                (0..patterns.len()).all(|index| candidates.contains(&index) || !name_matches(&patterns[index], &text))
            );
        }
        assert!(matches > 1000);
    }

    #[test]
    fn only_a_star_is_special_in_names() {
        assert!(name_matches("a.B > t[1]", "a.B > t[1]"));
        assert!(name_matches("a.* > *x", "a.B > tx"));
        assert!(!name_matches("a.B", "a.Bc"));
        assert!(!name_matches("ab*ba", "aba"));
    }
}
