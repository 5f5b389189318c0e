//! Version numbers, and the names of the tags that carry them.

use std::cmp::Ordering;

use crate::patterns::{have_common_match, name_matches};

const LONGEST_VERSION: usize = 100;
const PRE_RELEASE_WORDS: [&str; 15] = [
    "alpha",
    "beta",
    "rc",
    "cr",
    "pre",
    "preview",
    "prerelease",
    "dev",
    "snapshot",
    "milestone",
    "ea",
    "canary",
    "next",
    "nightly",
    "experimental",
];
/// As in `1.1a1`, `1.1b2` and `1.1.M1`. With no number, as in `1.1.1a`, they name a patch.
const PRE_RELEASE_LETTERS: [&str; 4] = ["a", "b", "c", "m"];

/// `1.4.0-rc.1` has the numbers 1, 4 and 0, and the suffix `-rc.1`.
#[derive(Debug, Clone, PartialEq)]
pub struct Version<'a> {
    pub numbers: Vec<u64>,
    pub suffix: &'a str,
}

impl<'a> Version<'a> {
    /// `None` unless the text is a plain version, and nothing else.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.strip_prefix(['v', 'V']).unwrap_or(text);
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-+_".contains(&byte));
        if !is_plain || text.len() > LONGEST_VERSION {
            return None;
        }
        let after_numbers = text.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        let dotted = text[..text.len() - after_numbers.len()].trim_end_matches('.');
        let numbers = dotted.split('.').map(|digits| digits.parse().ok()).collect::<Option<_>>()?;
        Some(Self { numbers, suffix: &text[dotted.len()..] })
    }

    /// `1.4` and `1.4.0` are equal.
    pub fn compare_numbers(&self, other: &Self) -> Ordering {
        let length = self.numbers.len().max(other.numbers.len());
        let padded = |version: &Self| version.numbers.clone().into_iter().chain(std::iter::repeat(0)).take(length);
        padded(self).cmp(padded(other))
    }

    /// Whether a release of this version may follow one of `last`. After `1.1.0` comes `1.1.0-1`, and
    /// `1.1.0-jre` may follow `1.1.0-android`.
    pub fn may_follow(&self, last: &Self) -> bool {
        let numbers_in = |suffix: &str| -> Vec<u64> {
            suffix.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
        };
        match self.compare_numbers(last) {
            Ordering::Greater => true,
            Ordering::Less => false,
            Ordering::Equal if last.is_usual_pre_release() && !self.is_usual_pre_release() => true,
            // `npm version preminor` numbers its pre-releases, and names them no further.
            Ordering::Equal if self.suffix.is_empty() => {
                last.suffix.strip_prefix('-').is_some_and(|rest| rest.parse::<u32>().is_ok())
            }
            Ordering::Equal if self.suffix == last.suffix => false,
            Ordering::Equal if self.is_usual_pre_release() => last.is_usual_pre_release(),
            Ordering::Equal => numbers_in(self.suffix) >= numbers_in(last.suffix),
        }
    }

    /// Whether a tag of this version fits a manifest that states `stated`. `1.0.0-rc.1` fits `1.0.0rc1` and `1.0.0`.
    pub fn fits(&self, stated: &Self) -> bool {
        let letters = |suffix: &str| suffix.replace(['.', '-', '_'], "").to_lowercase();
        self.compare_numbers(stated).is_eq()
            && (stated.suffix.is_empty() || letters(self.suffix) == letters(stated.suffix))
    }

    /// As in `0.0.0-development`, where only the tags carry the real version.
    pub fn is_placeholder(&self) -> bool {
        self.numbers.iter().all(|&number| number == 0)
    }

    /// The suffix in lower case, without the build number that follows a `+`.
    fn suffix_without_build(&self) -> String {
        self.suffix.split('+').next().unwrap_or_default().to_ascii_lowercase()
    }

    fn suffix_has_word(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.suffix_without_build().split(|letter: char| !letter.is_ascii_alphabetic()).any(is_wanted)
    }

    fn is_usual_pre_release(&self) -> bool {
        let suffix = self.suffix_without_build();
        let first_part = suffix.split(['.', '-', '_']).find(|part| !part.is_empty()).unwrap_or_default();
        let is_numbered =
            |letter: &str| first_part.strip_prefix(letter).is_some_and(|rest| rest.parse::<u32>().is_ok());
        PRE_RELEASE_LETTERS.into_iter().any(is_numbered)
            || self.suffix_has_word(|word| PRE_RELEASE_WORDS.contains(&word))
    }
}

/// A tag's name, taken apart: `web-v` and `1.4.0`.
pub struct SplitTag<'a> {
    pub prefix: &'a str,
    pub version: Version<'a>,
}

impl<'a> SplitTag<'a> {
    /// Takes apart a name that no pattern explains. `None` unless it looks like a version's, as `8.2.1` and `v8` do.
    pub fn guess(name: &'a str) -> Option<Self> {
        let starts_version = |&at: &usize| {
            let prefix = &name[..at];
            let stem = prefix.strip_suffix(['v', 'V']).unwrap_or(prefix);
            stem.is_empty() || stem.ends_with(['-', '_', '/', '@'])
        };
        let digits = name.match_indices(|letter: char| letter.is_ascii_digit()).map(|(at, _)| at);
        let mut candidates = digits.filter(starts_version).filter_map(|at| Self::split_at(name, at));
        candidates.find(|found| found.version.numbers.len() > 1 || found.prefix.ends_with(['v', 'V']))
    }

    fn split_at(name: &'a str, at: usize) -> Option<Self> {
        let (prefix, rest) = name.split_at(at);
        Some(Self { prefix, version: Version::parse(rest)? })
    }
}

/// What orders a release among the others of its project. Its suffix plays no part.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct VersionOrder {
    /// Without a final `v`, so that `1.4` and `v1.5` are of one series.
    pub prefix: String,
    /// Without final zeros, so that `1.4` and `1.4.0` are equal. Empty if the name holds no version.
    pub numbers: Vec<u64>,
}

impl VersionOrder {
    /// Trims the prefix and the numbers, so that different spellings of one version are equal.
    pub fn new(prefix: &str, mut numbers: Vec<u64>) -> Self {
        while numbers.last() == Some(&0) {
            numbers.pop();
        }
        Self { prefix: prefix.trim_end_matches('v').to_owned(), numbers }
    }

    /// Keeps only the first two numbers, so that `1.4.2` gives `1.4`.
    pub fn first_two(&self) -> Self {
        Self::new(&self.prefix, self.numbers.iter().copied().take(2).collect())
    }
}

/// The numbers anywhere in a tag's name, and then the name. They order tags that no pattern explains.
pub fn natural_order(name: &str) -> (Vec<u64>, &str) {
    let numbers = name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    (numbers.collect(), name)
}

/// Whether `long` is `short` with more numbers, as `v1.4.2` is of `v1` and `v1.4`, and `v1.40.0` is not of `v1.4`.
pub fn may_float_over(short: &str, long: &str) -> bool {
    let Some(added) = long.strip_prefix(short).and_then(|rest| rest.strip_prefix('.')) else { return false };
    let before_numbers = short.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    let numbers = &short[before_numbers.len()..];
    let is_short = !numbers.is_empty() && numbers.split('.').count() <= 2;
    let has_suffix = SplitTag::guess(short).is_some_and(|own| !own.version.suffix.is_empty());
    is_short && !has_suffix && added.starts_with(|letter: char| letter.is_ascii_digit())
}

/// The names of a project's release tags.
#[derive(Debug, Clone)]
pub struct TagPattern {
    pub text: String,
    /// What stands before the first wildcard. Most projects' patterns part ways within it.
    fixed_start: String,
    /// Shared, because each copy would build its tables again.
    matcher: Option<std::sync::Arc<globset::GlobMatcher>>,
    /// The words and name patterns that mark a pre-release. With `None`, the usual words do.
    pre_releases: Option<Vec<String>>,
}

impl TagPattern {
    /// `text` is a glob, and one that does not parse matches nothing. `None` means the usual pre-releases.
    pub fn new(text: &str, pre_releases: Option<&[String]>) -> Self {
        let matcher = globset::Glob::new(text).ok().map(|glob| glob.compile_matcher().into());
        let fixed_start = text.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
        // `a/**` may match without its slash.
        let fixed_start = fixed_start.trim_end_matches('/').to_owned();
        Self { text: text.to_owned(), fixed_start, matcher, pre_releases: pre_releases.map(<[String]>::to_vec) }
    }

    /// Whether the name fits the pattern. The name of a pre-release may fit it too.
    pub fn matches(&self, tag: &str) -> bool {
        tag.starts_with(&self.fixed_start) && self.matcher.as_ref().is_some_and(|matcher| matcher.is_match(tag))
    }

    /// Whether some name matches both. Patterns too intricate to tell count as overlapping.
    pub fn overlaps(&self, other: &Self) -> bool {
        if !self.fixed_start.starts_with(&other.fixed_start) && !other.fixed_start.starts_with(&self.fixed_start) {
            return false;
        }
        let Some((own, other)) = self.matcher.as_ref().zip(other.matcher.as_ref()) else { return false };
        have_common_match(own.glob().regex(), other.glob().regex()).unwrap_or(true)
    }

    /// Where a release of this name stands among the others.
    pub fn number(&self, tag: &str) -> VersionOrder {
        self.split(tag).map(|split| VersionOrder::new(split.prefix, split.version.numbers)).unwrap_or_default()
    }

    /// The end of the tag's name, from the first digit after the pattern's fixed start.
    fn version_text<'a>(&self, tag: &'a str) -> &'a str {
        let fixed = self.text.split(['*', '?', '[', '{']).next().unwrap_or_default();
        let fixed = fixed.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        tag.strip_prefix(fixed).unwrap_or(tag).trim_start_matches(|letter: char| !letter.is_ascii_digit())
    }

    /// The tag's prefix and version. `None` if it does not end in a plain version.
    pub fn split<'a>(&self, tag: &'a str) -> Option<SplitTag<'a>> {
        SplitTag::split_at(tag, tag.len() - self.version_text(tag).len())
    }

    /// Whether the name matches, and is no pre-release. Only a history can tell whether it is a floating tag, such as
    /// `v1`.
    pub fn is_release(&self, tag: &str) -> bool {
        self.matches(tag) && !self.is_pre_release(tag)
    }

    fn is_pre_release(&self, tag: &str) -> bool {
        let version = self.split(tag).map(|split| split.version);
        let Some(stated) = &self.pre_releases else {
            return version.is_some_and(|version| version.is_usual_pre_release());
        };
        stated.iter().any(|entry| match &version {
            _ if entry.contains('*') => name_matches(entry, tag),
            Some(version) => version.suffix_has_word(|word| word.eq_ignore_ascii_case(entry)),
            None => false,
        })
    }

    /// Whether version 0.1.0 took this tag for a release. It took any suffix after a `-` for a pre-release.
    pub fn was_release(&self, tag: &str) -> bool {
        let text = self.version_text(tag);
        let suffix = text.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        let is_dotted = text[..text.len() - suffix.len()].contains('.');
        let word = suffix.trim_start_matches(['-', '_']).to_ascii_lowercase();
        let has_mark = ["rc", "alpha", "beta", "dev", "pre"].iter().any(|mark| word.starts_with(mark));
        self.matches(tag) && !has_mark && !(is_dotted && suffix.starts_with('-'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version<'_> {
        Version::parse(text).unwrap()
    }

    #[test]
    fn only_the_usual_words_make_a_pre_release() {
        let pattern = TagPattern::new("v[0-9]*", None);
        let releases = "v2.4 v2024-01-15 v2.4.0+build-7 v2.4.0+rc1 v1.1.0-hotfix v1.1.0-1 v1.1.0-jre v1.1.1a \
                        v1.0.post1 v1.0.0.Final v1.0.0-devops v1.0.0-a1b2c3d";
        releases.split(' ').for_each(|tag| assert!(pattern.is_release(tag), "{tag}"));
        let others = "v2.4.0-rc1 v2.4rc1 v2-beta v1.1.0a1 v1.1.0b2 v1.1.0.M1 v1.0.0-RC.2 v1.0-SNAPSHOT v1.0.dev3 \
                      v1.0.0-jre-rc1 nightly";
        others.split(' ').for_each(|tag| assert!(!pattern.is_release(tag), "{tag}"));
        assert!(TagPattern::new("py3.11-v*", None).is_release("py3.11-v1.0"));
        assert!(TagPattern::new("dev-tools-v*", None).is_release("dev-tools-v1.0"));
    }

    #[test]
    fn stated_words_replace_the_usual_ones() {
        let pattern = TagPattern::new("v[0-9]*", Some(&["QA".into(), "*-0".into()]));
        let tags = ["v1.0-qa.2", "v1.0-0", "v1.0-rc1", "v1.0-qatar"];
        assert_eq!(tags.map(|tag| pattern.is_release(tag)), [false, false, true, true]);
    }

    #[test]
    fn a_version_follows_only_a_lower_one() {
        for (last, next) in [("1.9", "1.10"), ("1.1.0-9", "1.1.0-10"), ("2024-09-30", "2024-10-01"), ("1a1", "1")] {
            assert!(version(next).may_follow(&version(last)), "{next} after {last}");
            assert!(!version(last).may_follow(&version(next)), "{last} after {next}");
        }
        assert!(version("1.1.0").may_follow(&version("1.1.0-0")) && version("1.1.0-1").may_follow(&version("1.1.0")));
        assert!(!version("1.4").may_follow(&version("1.4.0")));
    }

    #[test]
    fn a_tag_fits_a_manifest_however_its_suffix_is_spelled() {
        assert!(version("1.0.0-rc.1").fits(&version("1.0.0rc1")));
        assert!(version("1.0.0-rc.1").fits(&version("1.0")));
        assert!(!version("1.0.0").fits(&version("1.0.0-SNAPSHOT")));
        assert!(!version("1.0.1").fits(&version("1.0.0")));
    }

    #[test]
    fn patterns_overlap_if_any_name_matches_both() {
        let overlap = |one, other| TagPattern::new(one, None).overlaps(&TagPattern::new(other, None));
        for (one, other) in [("v*", "vue-v[0-9]*"), ("*-1", "a-*"), ("{v,r}[0-9]*", "r1.?"), ("v[0-9]*", "v[0-9]*")] {
            assert!(overlap(one, other) && overlap(other, one), "{one} and {other}");
        }
        for (one, other) in [("v[0-9]*", "vue-v[0-9]*"), ("*-a", "*-b"), ("[0-9]*", "v[0-9]*"), ("a-*", "b-*")] {
            assert!(!overlap(one, other) && !overlap(other, one), "{one} and {other}");
        }
    }

    #[test]
    fn a_tag_floats_by_whole_components() {
        for (short, long) in [("v1", "v1.4.2"), ("v1.4", "v1.4.2"), ("web@2", "web@2.0.0")] {
            assert!(may_float_over(short, long), "{short} over {long}");
        }
        for (short, long) in [
            ("v1", "v10.0.0"),
            ("v1.4", "v1.40.0"),
            ("v1.4.2", "v1.4.2.1"),
            ("v1.4", "v1.4.post1"),
            ("v1.0.0-1", "v1.0.0-1.2"),
        ] {
            assert!(!may_float_over(short, long), "{short} over {long}");
        }
    }

    #[test]
    fn a_prefix_is_guessed_only_before_a_version() {
        let prefix = |name| SplitTag::guess(name).map(|found| found.prefix);
        let names = ["8.2.1", "v8", "@shop/web@1.0.0", "log4j-2.1", "s3-2-v1.0", "api/v2.0.1", "build-77", "nightly"];
        let prefixes =
            [Some(""), Some("v"), Some("@shop/web@"), Some("log4j-"), Some("s3-2-v"), Some("api/v"), None, None];
        assert_eq!(names.map(prefix), prefixes);
    }
}
