//! Tells which of many patterns could match a text, without trying each.
//!
//! Every pattern has a piece of plain text that any match must hold. One pass over the text finds all such pieces.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashMap;

/// An index of patterns by their clues. A pattern is known by its number, and several patterns may share a number.
#[derive(Default)]
pub struct Clues {
    finder: Option<AhoCorasick>,
    /// For each piece that `finder` looks for, the numbers of the patterns that hold it.
    patterns_by_piece: Vec<Vec<usize>>,
    /// The patterns that have no plain text, such as `*`. They are candidates for every text.
    without_clue: Vec<usize>,
}

/// The plain pieces of a pattern in which only `*` is special.
pub fn of_name_pattern(pattern: &str) -> Vec<&str> {
    pattern.split('*').collect()
}

/// The plain pieces of a pattern for paths. Only what stands outside all brackets and braces is certain.
pub fn of_path_pattern(pattern: &str) -> Vec<&str> {
    let start = pattern.split(['[', '{']).next().unwrap_or_default();
    let end = pattern.rsplit([']', '}']).next().filter(|_| start.len() < pattern.len()).unwrap_or_default();
    let pieces = [start, end].into_iter().flat_map(|part| part.split(['*', '?', '\\']));
    pieces.map(|piece| piece.trim_start_matches(['.', '/']).trim_end_matches('/')).collect()
}

impl Clues {
    /// Each pattern is its number, and the pieces that a match must all hold. The rarest of them is looked for.
    pub fn new<'p>(patterns: impl IntoIterator<Item = (usize, Vec<&'p str>)>) -> Self {
        let patterns: Vec<_> = patterns.into_iter().collect();
        let mut uses = HashMap::<&str, usize>::default();
        patterns.iter().flat_map(|(_, pieces)| pieces).for_each(|piece| *uses.entry(piece).or_default() += 1);
        let (mut by_piece, mut without_clue) = (HashMap::<&str, Vec<usize>>::default(), Vec::new());
        for (number, pieces) in &patterns {
            let pieces = pieces.iter().filter(|piece| !piece.is_empty());
            match pieces.min_by_key(|piece| (uses[*piece], std::cmp::Reverse(piece.len()))) {
                Some(rarest) => by_piece.entry(rarest).or_default().push(*number),
                None => without_clue.push(*number),
            }
        }
        let (pieces, patterns_by_piece): (Vec<_>, Vec<_>) = by_piece.into_iter().unzip();
        if pieces.is_empty() {
            return Self { without_clue, ..Self::default() };
        }
        match AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(pieces) {
            Ok(finder) => Self { finder: Some(finder), patterns_by_piece, without_clue },
            Err(_) => Self { without_clue: patterns.iter().map(|(number, _)| *number).collect(), ..Self::default() },
        }
    }

    /// The numbers of the patterns that could match one of these texts, in order and each once.
    pub fn candidates<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Vec<usize> {
        let mut found = self.without_clue.clone();
        if let Some(finder) = &self.finder {
            let pieces = texts.into_iter().flat_map(|text| finder.find_overlapping_iter(text));
            pieces.for_each(|piece| found.extend(&self.patterns_by_piece[piece.pattern().as_usize()]));
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
