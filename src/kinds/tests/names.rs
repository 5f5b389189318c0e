//! Takes what is private out of tests' names: the paths of a machine, and the values of parameters.
//!
//! The result may depend on nothing but the name and the commit, so that any machine gets the same.

use std::borrow::Cow;
use std::ops::Range;

use crate::digest::Digest;
use crate::kinds::shared::private::{DIGEST_LENGTH, DIGEST_MARK, concealed, is_digest};

/// Stands for the part of a path that was left out.
pub(super) const ELIDED: &str = "...";

/// The folders at the top of a machine. `/api/users/1` lies in none of them, and is left alone.
const MACHINE_FOLDERS: [&str; 27] = [
    "home",
    "Users",
    "root",
    "tmp",
    "var",
    "private",
    "opt",
    "mnt",
    "media",
    "srv",
    "usr",
    "nix",
    "Volumes",
    "app",
    "src",
    "code",
    "data",
    "scratch",
    "build",
    "builds",
    "work",
    "workspace",
    "workspaces",
    "github",
    "__w",
    "runner",
    "jenkins",
];
const SOURCE_ENDINGS: [&str; 21] = [
    "js", "mjs", "cjs", "jsx", "ts", "tsx", "py", "rb", "php", "dll", "xml", "bats", "sh", "c", "cc", "cpp", "cs",
    "go", "java", "rs", "feature",
];

/// A test's own name, as it is stored. `tracked` is the commit's paths, sorted.
pub fn stored_name<'n>(name: &'n str, tracked: &[&str]) -> Cow<'n, str> {
    concealed(with_digest(without_machine_paths(name, tracked), parameters_of_test))
}

/// The name of a class or a suite, as it is stored.
pub fn stored_class<'n>(name: &'n str, tracked: &[&str]) -> Cow<'n, str> {
    concealed(with_digest(without_machine_paths(name, tracked), arguments))
}

/// What all the cases of one test function share, whether or not the name is a stored one.
pub(super) fn function_of(name: &str) -> Cow<'_, str> {
    let head = parameters_of_test(name).map_or(name, |span| &name[..span.start]);
    // JUnit 5 calls a case `[1] value`.
    let is_numbered = head.starts_with('[') && head.ends_with("] ");
    concealed(without_machine_paths(if is_numbered { "[" } else { head }, &[]))
}

/// The name with no digest in it, whose letters a pattern could match by chance.
pub(super) fn without_digests(stored: &str) -> String {
    let mut parts = stored.split(DIGEST_MARK);
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_at_checked(DIGEST_LENGTH).filter(|(digest, _)| is_hexadecimal(digest)) {
            Some((_, rest)) => text.extend(["\0", rest]),
            None => text.extend(["#", part]),
        }
    }
    text
}

fn is_hexadecimal(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Puts a digest in place of the span that `find` gives, unless that is a digest already.
fn with_digest(name: Cow<str>, find: fn(&str) -> Option<Range<usize>>) -> Cow<str> {
    let Some(span) = find(&name) else { return name };
    let values = &name[span.clone()];
    if is_digest(values) {
        return name;
    }
    let mut stored = String::with_capacity(name.len() - values.len() + DIGEST_LENGTH + 1);
    stored.push_str(&name[..span.start]);
    stored.push(DIGEST_MARK);
    stored.push_str(&Digest::of(values).short());
    stored.push_str(&name[span.end..]);
    stored.into()
}

/// The span from `start` to the end of the name, less a closing bracket.
fn rest_from(name: &str, start: usize) -> Option<Range<usize>> {
    let end = name.strip_suffix([')', ']']).unwrap_or(name).len();
    (start < end).then_some(start..end)
}

/// The span of the arguments that directly follow the first word, as in `test_login[admin]` and `Login(user: "admin")`.
fn arguments(name: &str) -> Option<Range<usize>> {
    let opener = name.bytes().position(|byte| matches!(byte, b'(' | b'[' | b' '))?;
    let rest = &name[opener..];
    let follows_first_word = opener > 0 && !rest.starts_with(' ');
    let is_empty_call = rest.starts_with("()") && !rest.starts_with("()[");
    if !follows_first_word || is_empty_call {
        return None;
    }
    rest_from(name, opener + 1)
}

/// The span of the parameters' values in a test's name, in whichever way its runner writes them.
fn parameters_of_test(name: &str) -> Option<Range<usize>> {
    const PHPUNIT: &str = " with data set ";
    if !name.bytes().any(|byte| matches!(byte, b'(' | b'[' | b'/' | b'"' | b'#')) {
        return None;
    }
    let go_subtest = name.split_once('/').map(|(function, _)| function).filter(|function| {
        (function.starts_with("Test") || function.starts_with("Fuzz")) && !function.contains([' ', '(', '['])
    });
    let junit_number = name.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map(|(number, _)| number);
    if let Some(function) = go_subtest {
        return rest_from(name, function.len() + 1);
    }
    if let Some(number) = junit_number.filter(|number| number.parse::<u32>().is_ok()) {
        return rest_from(name, number.len() + 3);
    }
    if let Some(span) = arguments(name) {
        return Some(span);
    }
    if let Some(at) = name.find(PHPUNIT) {
        return rest_from(name, at + PHPUNIT.len());
    }
    // As in `Rounds (1, 2)`, and Spock's `logs in [user: admin, #0]`.
    let opener = match name.as_bytes().last()? {
        b')' => '(',
        b']' => '[',
        _ => return None,
    };
    rest_from(name, name.find(opener)? + 1)
}

/// A name that is the path of a file or a folder of the commit becomes its path from the top. Of any
/// other absolute path, only the file's name is kept.
pub(super) fn without_machine_paths<'n>(name: &'n str, tracked: &[&str]) -> Cow<'n, str> {
    if memchr::memchr2(b'/', b'\\', name.as_bytes()).is_none() {
        return name.into();
    }
    let (mut text, mut copied, mut searched) = (String::new(), 0, 0);
    while let Some(start) = next_path(name, searched) {
        searched = end_of_path(name, start);
        let is_whole_name = start == 0 && searched == name.len();
        if let Some(shortened) = shorten(&name[start..searched], if is_whole_name { tracked } else { &[] }) {
            text.extend([&name[copied..start], &shortened]);
            copied = searched;
        }
    }
    if copied == 0 { name.into() } else { (text + &name[copied..]).into() }
}

/// Where the next absolute path starts.
fn next_path(name: &str, from: usize) -> Option<usize> {
    let bytes = name.as_bytes();
    (from..bytes.len()).find(|&at| {
        let before = at.checked_sub(1).map_or(b' ', |at| bytes[at]);
        let follows_a_break = before.is_ascii() && !before.is_ascii_alphanumeric() && !b"./\\*".contains(&before);
        let starts_path = match &bytes[at..] {
            [b'/', b'/', ..] => false,
            [b'/', ..] | [b'\\', b'\\', b'A'..=b'z', ..] => true,
            [drive, b':', b'\\' | b'/', ..] => drive.is_ascii_alphabetic(),
            rest => rest.starts_with(b"file:///"),
        };
        follows_a_break && starts_path
    })
}

fn end_of_path(name: &str, start: usize) -> usize {
    let rest = &name[start..];
    let is_end = |letter: char| letter.is_whitespace() || "\"'`()[]<>,;|".contains(letter);
    let end_of_word = |from: usize| rest[from..].find(is_end).map_or(rest.len(), |length| from + length);
    let mut end = end_of_word(0);
    // A folder's name may hold a space, as in `/Users/Ann Lee/shop`.
    while rest[end..].starts_with(' ') {
        let word = &rest[end + 1..end_of_word(end + 1)];
        if !word.contains(['/', '\\']) || next_path(word, 0) == Some(0) {
            break;
        }
        end += word.len() + 1;
    }
    start + end
}

/// What is stored in place of an absolute path, or `None` if it does not look like a path on a machine.
fn shorten(path: &str, tracked: &[&str]) -> Option<String> {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let (first, last) = (*parts.first()?, *parts.last()?);
    let extension = last.rsplit_once('.').map(|(_, rest)| rest.split(':').next().unwrap_or(rest));
    let is_source = extension.is_some_and(|extension| SOURCE_ENDINGS.contains(&extension));
    let is_deep = parts.len() >= 3;
    // Such a path starts with a drive, a network share or `file:`.
    let has_machine_prefix = !path.starts_with('/') && parts.len() >= 2;
    let is_in_machine_folder = MACHINE_FOLDERS.contains(&first) && is_deep;
    let is_home = first == "Users" && parts.len() == 2;
    let is_on_machine = has_machine_prefix || is_in_machine_folder || is_home || (is_source && is_deep);
    if is_on_machine || is_deep || is_source {
        const DEEPEST_TRACKED: usize = 64;
        let starts = parts.len().saturating_sub(DEEPEST_TRACKED).max(1)..parts.len();
        let mut endings = starts.map(|start| parts[start..].join("/"));
        // One word may well end a route too, as `tests` does in `/api/v1/tests`.
        let is_telling = |ending: &String| is_on_machine || is_source || ending.contains('/');
        if let Some(ending) = endings.find(|ending| is_tracked(ending, tracked)).filter(is_telling) {
            return Some(ending);
        }
    }
    if !is_on_machine {
        return None;
    }
    // A folder's name may be a person's, or differ from one machine to the next.
    let ends_with_file = extension.is_some() && is_deep;
    Some(if ends_with_file { format!("{ELIDED}/{last}") } else { ELIDED.to_owned() })
}

/// Whether the path is a file or a folder of the commit.
fn is_tracked(path: &str, tracked: &[&str]) -> bool {
    let folder = format!("{path}/");
    let next = tracked.get(tracked.partition_point(|file| *file < folder.as_str()));
    tracked.binary_search(&path).is_ok() || next.is_some_and(|file| file.starts_with(&folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRACKED: [&str; 2] = ["src/a.js", "tests/unit/a.test.js"];

    #[test]
    fn machine_paths_go_and_routes_stay() {
        for (name, stored) in [
            ("/home/ann/shop/tests/unit/a.test.js", "tests/unit/a.test.js"),
            ("D:\\a\\shop\\tests\\unit\\a.test.js", "tests/unit/a.test.js"),
            ("/Users/Ann Lee/shop/tests", "tests"),
            ("/odd/ann/tests/unit", "tests/unit"),
            ("/home/ann/shop", "..."),
            ("/home/ann/shop/phpunit.xml", ".../phpunit.xml"),
            ("reads '/tmp/ann/x/in.csv' and file:///home/ann/b.js well", "reads '.../in.csv' and .../b.js well"),
            ("copies /home/ann/a.txt /home/ann/b.txt", "copies .../a.txt .../b.txt"),
        ] {
            assert_eq!(stored_name(name, &TRACKED), stored);
        }
        for name in ["GET /api/users/1", "/api/v1/tests", "opens https://shop.example/home/a/b", "a/b or c", "/"] {
            assert_eq!(stored_name(name, &TRACKED), name);
        }
    }

    #[test]
    fn parameters_become_a_digest_once() {
        for (name, function) in [
            ("test_login[admin-hunter2]", "test_login["),
            ("test_login[a]b-hunter2]@group", "test_login["),
            ("Login(user: \"admin\", password: \"hunter2\")", "Login("),
            ("login(String)[1] hunter2", "login("),
            ("[12] admin, hunter2", "["),
            ("Login (admin,hunter2)", "Login ("),
            ("testLogin with data set #0 ('hunter2')", "testLogin with data set "),
            ("TestLogin/admin:hunter2", "TestLogin/"),
            ("logs in [password: hunter2, #0]", "logs in ["),
        ] {
            let stored = stored_name(name, &[]);
            assert!(!stored.contains("hunter2"), "{stored}");
            assert_ne!(stored, stored_name(&name.replace("hunter2", "other"), &[]));
            assert_eq!(stored_name(&stored, &[]), stored);
            assert_eq!([function_of(name), function_of(&stored)], [function; 2]);
        }
        for name in ["adds()", "[cart] adds an item", "adds (twice) to the cart", "add() gives a sum", "é", ""] {
            assert_eq!(stored_name(name, &[]), name);
        }
    }
}
