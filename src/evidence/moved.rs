//! Which pattern of the criteria a file from the command line stands for, when CI has moved it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::patterns;

/// The patterns that some file stands for. A file stands for the one pattern whose end its own path
/// fits best, so that no suite can stand in for another that was lost.
pub fn stood_for<'p>(patterns: &'p [String], files: &[&PathBuf]) -> BTreeSet<&'p str> {
    let compiled: Vec<_> = patterns.iter().map(|pattern| parts_from_end(pattern)).collect();
    let mut found = BTreeSet::new();
    for file in files {
        let fits: Vec<_> = compiled.iter().map(|parts| fit(parts, file)).collect();
        let best = fits.iter().max();
        let fitting: Vec<_> = (0..fits.len()).filter(|&index| Some(&fits[index]) == best).collect();
        if let [only] = fitting[..] {
            found.insert(patterns[only].as_str());
        }
    }
    found
}

/// What lies between two slashes of a pattern.
struct PatternPart {
    matcher: globset::GlobMatcher,
    /// It has no `*` and no `?`.
    is_plain: bool,
}

fn parts_from_end(pattern: &str) -> Vec<PatternPart> {
    let part = |text: &str| {
        Some(PatternPart {
            matcher: patterns::glob(text).ok()?.compile_matcher(),
            is_plain: !text.contains(['*', '?']),
        })
    };
    patterns::tidy(pattern).rsplit('/').filter(|text| *text != "**").map_while(part).collect()
}

/// How well the end of a pattern fits a path. More plain parts are better, and then more parts of any sort.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    plain_parts: usize,
    all_parts: usize,
}

/// The best fit of the file or of a folder around it, since the pattern may name such a folder.
fn fit(parts: &[PatternPart], file: &Path) -> Fit {
    let fit_of = |path: &Path| {
        let mut fit = Fit::default();
        for (part, name) in parts.iter().zip(path.iter().rev()) {
            if !part.matcher.is_match(name) {
                break;
            }
            fit.plain_parts += usize::from(part.is_plain);
            fit.all_parts += 1;
        }
        fit
    };
    file.ancestors().map(fit_of).max().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_stands_for_one_pattern_at_most() {
        for (patterns, file, expected) in [
            ("reports/junit.xml", "/dl/results.xml", "reports/junit.xml"),
            ("out/t.xml reports/e2e/*.xml", "/dl/t.xml", "out/t.xml"),
            ("unit/*.xml e2e/*.xml", "/dl/e2e/a.xml", "e2e/*.xml"),
            ("r/unit r/e2e", "/dl/unit/deep/a.xml", "r/unit"),
            ("unit/*.xml e2e/*.xml", "/dl/a.xml", ""),
        ] {
            let patterns: Vec<_> = patterns.split(' ').map(String::from).collect();
            assert_eq!(Vec::from_iter(stood_for(&patterns, &[&file.into()])).concat(), expected);
        }
    }
}
