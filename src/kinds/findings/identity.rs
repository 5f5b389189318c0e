//! What stays the same of a result when lines move.

use foldhash::HashMap;

use super::facts::{FindingSubject, Identity, ShortHash};
use super::package::InstalledPackage;
use super::report::LiveResult;
use crate::evidence::Tree;
use crate::words::fold;

/// The lines of the files that results lie in, each file read once.
pub struct SourceLines<'a> {
    tree: &'a Tree<'a>,
    /// The lines of each file, by its path. They have no white space, so that indenting a line leaves it the same.
    lines: HashMap<String, Vec<Box<str>>>,
}

impl<'a> SourceLines<'a> {
    /// Starts with no file read.
    pub fn new(tree: &'a Tree<'a>) -> Self {
        Self { tree, lines: HashMap::default() }
    }

    fn line(&mut self, path: &str, number: u64) -> Option<&str> {
        if !self.lines.contains_key(path) {
            let text = self.tree.text(path).unwrap_or_default();
            self.lines.insert(path.to_owned(), text.lines().map(|line| squeezed(line).into()).collect());
        }
        self.lines.get(path)?.get(usize::try_from(number.checked_sub(1)?).ok()?).map(|line| &**line)
    }
}

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}

/// The result's identity. `path` is its file as the commit names it, not as the report does.
pub fn of(result: &LiveResult, path: &str, package: Option<&InstalledPackage>, sources: &mut SourceLines) -> Identity {
    let LiveResult { rule, detail, .. } = result;
    let names = detail.fingerprints.map(|prints| prints.names.to_string()).unwrap_or_default();
    let message = ShortHash::of(&[&steady_words(&detail.message, path)]);
    let subject = match package {
        Some(package) => Some(FindingSubject::Package(ShortHash::of(&[&package.name()]))),
        None if rule.is_advisory => Some(FindingSubject::Package(ShortHash::default())),
        None => own_line(result, path, sources).map(FindingSubject::Line),
    };
    let mut aliases: Vec<_> = rule.names().map(|name| ShortHash::of(&[&rule.scanner, &fold(name)])).collect();
    aliases.sort();
    aliases.dedup();
    Identity {
        path: ShortHash::of(&[path]),
        rule: ShortHash::of(&[&rule.scanner, &rule.id]),
        message,
        scheme: ShortHash::of(&[&rule.scanner_version.to_string(), &names]),
        fingerprint: detail.fingerprints.map(|prints| prints.values),
        subject,
        aliases,
    }
}

/// The hash of the result's line in the commit. A scanner of git's history, or of built files, saw another line,
/// and then the hash is of what it quotes.
fn own_line(LiveResult { detail, .. }: &LiveResult, path: &str, sources: &mut SourceLines) -> Option<ShortHash> {
    const WITHHELD: [&str; 2] = ["requireslogin", "REDACTED"];
    let in_commit = detail.line.and_then(|number| sources.line(path, number));
    let quoted: Vec<_> = detail.snippet.lines().map(squeezed).filter(|line| !line.is_empty()).collect();
    let quoted = Some(quoted).filter(|lines| lines.first().is_some_and(|first| !WITHHELD.contains(&first.as_str())));
    match (in_commit, quoted) {
        (Some(line), Some(quoted)) if quoted.iter().any(|part| line.contains(part)) => Some(ShortHash::of(&[line])),
        (_, Some(quoted)) => Some(ShortHash::of(&[&quoted.concat()])),
        (line, None) => line.map(|line| ShortHash::of(&[line])),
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
