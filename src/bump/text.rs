//! The one rule for a listed text file: its bytes are the old ones, but for the project's old version
//! becoming the new one, and a release date.

use crate::versions::Version;

/// A version before and after a bump.
#[derive(Debug, Clone, PartialEq)]
pub struct VersionMove {
    pub from: String,
    pub to: String,
}

/// A date may move on a line that holds this, as "release" and "released" do.
const RELEASE_STEM: &str = "releas";
/// A date may also move on a line that starts with one of these.
const DATE_KEYS: [&str; 2] = ["date:", "date ="];
/// The shape of a date, in which `0` stands for any digit.
const DAY: &[u8] = b"0000-00-00";

impl VersionMove {
    /// The same move in each way that a version is written: in full, `1.4.2`, `1.4`, `1, 4, 2` and `0x010402`.
    fn spellings(&self) -> Vec<Self> {
        let spell = |text: &str| {
            let numbers = Version::parse(text).map(|version| version.numbers).unwrap_or_default();
            let joined =
                |count: usize, joint| numbers.iter().take(count).map(u64::to_string).collect::<Vec<_>>().join(joint);
            let packed: String = numbers.iter().map(|number| format!("{number:02}")).collect();
            [text.to_owned(), joined(3, "."), joined(2, "."), joined(3, ", "), format!("0x{packed}")]
        };
        let all = spell(&self.from).into_iter().zip(spell(&self.to));
        all.filter(|(from, to)| from != to && !from.is_empty()).map(|(from, to)| Self { from, to }).collect()
    }

    /// The first version that an edit of the text raises. It serves a project that keeps its version in no manifest.
    pub fn seen_in(old: &[u8], new: &[u8]) -> Option<Self> {
        changed_lines(old, new).find_map(|(_, old, new)| {
            let (old, new) = (std::str::from_utf8(old).ok()?, std::str::from_utf8(new).ok()?);
            let (from, to) = versions_in(old).zip(versions_in(new)).find(|(from, to)| from != to)?;
            Version::parse(to)?.may_follow(&Version::parse(from)?).then(|| Self { from: from.into(), to: to.into() })
        })
    }
}

/// Each word that starts with two or more numbers.
fn versions_in(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|letter: char| !letter.is_ascii_alphanumeric() && !".-+".contains(letter));
    let words =
        words.map(|word| word.trim_start_matches(|letter: char| !letter.is_ascii_digit()).trim_end_matches('.'));
    words.filter(|word| Version::parse(word).is_some_and(|version| version.numbers.len() > 1))
}

/// The number, from 1, and the old and new text of each line that differs. A line that only one side has is empty on
/// the other.
fn changed_lines<'t>(old: &'t [u8], new: &'t [u8]) -> impl Iterator<Item = (usize, &'t [u8], &'t [u8])> {
    let lines = |text: &'t [u8]| text.split_inclusive(|&byte| byte == b'\n').chain(std::iter::repeat(&[][..]));
    let pairs = lines(old).zip(lines(new)).take_while(|(old, new)| !old.is_empty() || !new.is_empty());
    (1..).zip(pairs).filter(|(_, (old, new))| old != new).map(|(number, (old, new))| (number, old, new))
}

/// The first line that changes more than `moves` explain.
pub fn first_other_change(old: &[u8], new: &[u8], moves: &[VersionMove]) -> Option<usize> {
    let spellings: Vec<_> = moves.iter().flat_map(VersionMove::spellings).collect();
    changed_lines(old, new)
        .find(|(_, old, new)| !is_explained_by_moves(old, new, &spellings))
        .map(|(number, ..)| number)
}

/// Walks the old `line` and the `new` one side by side. They may differ only by `spellings` and by a release date.
fn is_explained_by_moves(line: &[u8], mut new: &[u8], spellings: &[VersionMove]) -> bool {
    let (mut old, mut has_moved_version, mut has_moved_date) = (line, false, false);
    let mut is_in_number = false;
    while let (Some(&was), Some(&is)) = (old.first(), new.first()) {
        let moved = |each: &VersionMove| Some((after_whole(old, &each.from)?, after_whole(new, &each.to)?));
        if let Some(rests) = spellings.iter().filter(|_| !is_in_number).find_map(moved) {
            ((old, new), has_moved_version) = (rests, true);
        } else if !is_in_number && is_day(old) && is_day(new) {
            has_moved_date |= old[..DAY.len()] != new[..DAY.len()];
            (old, new) = (&old[DAY.len()..], &new[DAY.len()..]);
        } else if was == is {
            is_in_number = was.is_ascii_digit() || (was == b'.' && is_in_number);
            (old, new) = (&old[1..], &new[1..]);
        } else {
            return false;
        }
    }
    if old != new {
        return false;
    }
    if !has_moved_date || has_moved_version {
        return true;
    }
    // With no version beside it, only the line's words show that a date is that of the release.
    let words = String::from_utf8_lossy(line).to_lowercase();
    words.contains(RELEASE_STEM) || DATE_KEYS.iter().any(|key| words.trim_start().starts_with(key))
}

/// What follows `version` at the start of the text, unless the number goes on.
fn after_whole<'t>(text: &'t [u8], version: &str) -> Option<&'t [u8]> {
    let rest = text.strip_prefix(version.as_bytes())?;
    (!matches!(rest, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..])).then_some(rest)
}

fn is_day(text: &[u8]) -> bool {
    let fits = |(&byte, &shape): (&u8, &u8)| if shape == b'0' { byte.is_ascii_digit() } else { byte == shape };
    text.len() >= DAY.len() && text.iter().zip(DAY).all(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_version_and_a_release_date_may_move() {
        let moves = [VersionMove { from: "1.4.2".into(), to: "1.5.0".into() }];
        for (old, new, line) in [
            ("a\nv = \"v1.4.2\"\npin 1.4.2\n", "a\nv = \"v1.5.0\"\npin 1.4.2\n", None),
            ("docs.rs/a/1.4/ (1, 4, 2) 0x010402", "docs.rs/a/1.5/ (1, 5, 0) 0x010500", None),
            ("date-released: 2026-01-01", "date-released: 2027-02-03", None),
            ("expires = 2026-01-01", "expires = 2027-02-03", Some(1)),
            ("a\n11.4.2", "a\n11.5.0", Some(2)),
            ("1.4.21", "1.5.01", Some(1)),
            ("0.1.4.2", "0.1.5.0", Some(1)),
            ("1.4.2", "1.6.0", Some(1)),
            ("1.4.2\n", "1.5.0\nexit\n", Some(2)),
            ("1.4.2\n", "1.5.0\r\n", Some(1)),
        ] {
            assert_eq!(first_other_change(old.as_bytes(), new.as_bytes(), &moves), line, "{new}");
        }
    }

    #[test]
    fn a_version_is_seen_only_if_it_rises() {
        let seen =
            |new: &str| VersionMove::seen_in(b"const Version = \"v1.9.1\"", new.as_bytes()).map(|found| found.to);
        assert_eq!(
            [seen("const Version = \"v1.10.0\""), seen("const Version = \"v1.2\"")],
            [Some("1.10.0".into()), None]
        );
    }
}
