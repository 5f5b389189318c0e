//! What stays the same of a result when lines move.

use super::facts::{Identity, Mark};
use super::report::Live;

/// `path` is the result's file as the commit names it, not as the report does.
pub fn of(Live { rule, detail, .. }: &Live, path: &str) -> Identity {
    let names = detail.fingerprints.map(|prints| prints.names.to_string()).unwrap_or_default();
    Identity {
        path: Mark::of(&[path]),
        rule: Mark::of(&[&rule.scanner, &rule.id]),
        message: Mark::of(&[&steady_words(&detail.message, path)]),
        scheme: Mark::of(&[&rule.scanner_version.to_string(), &names]),
        fingerprint: detail.fingerprints.map(|prints| prints.values),
    }
}

/// Messages quote line numbers, lengths, versions and the file's own path. A number inside a name stays.
fn steady_words(message: &str, path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    let words = message.split_whitespace().filter(|word| name.is_empty() || !word.contains(name));
    let parts = words.flat_map(|word| word.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    parts.filter(|part| !part.bytes().all(|byte| byte.is_ascii_digit())).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_the_file_s_own_path_are_left_out() {
        assert_eq!(steady_words("Line too long (93 > 88)", "a.py"), "Line too long");
        assert_eq!(steady_words("`x2` from line 12 in `src/a.py`", "src/a.py"), "x2 from line in");
    }
}
