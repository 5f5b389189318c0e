//! Finds passwords, tokens and home folders wherever they stand in a name.
//!
//! A secret becomes a digest, so that two names stay two. Doing it twice changes nothing more.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, BuildError};

use crate::digest::Digest;

/// What a digest starts with.
pub const DIGEST_MARK: char = '#';
/// How many hexadecimal digits a digest has.
pub const DIGEST_LENGTH: usize = 12;

const ADDRESS_MARK: &str = "://";
const LOGIN_END: &str = "@";
const VALUE_MARK: &str = "=";
const HOMES: [&str; 4] = ["/home/", "/Users/", "\\Users\\", "\\home\\"];
const AUTH_SCHEMES: [&str; 2] = ["Bearer ", "Basic "];
/// How the tokens of well-known services start.
#[rustfmt::skip]
const TOKEN_PREFIXES: [&str; 29] = [
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-",
    "sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "AKIA", "ASIA", "AIza", "ya29.", "npm_", "pypi-", "hf_", "eyJ",
    "SG.", "dop_v1_", "shpat_",
];
const SHORTEST_TOKEN: usize = 16;
/// A key that holds one of these words has a secret for its value.
const SECRET_WORDS: [&str; 9] = ["pass", "pwd", "token", "secret", "key", "auth", "credential", "session", "signature"];
/// How many bytes are looked at before an `=` for its key, and before a home folder for what leads to it.
const LOOK_BACK: usize = 40;

/// Finds, in one pass, every piece of text that may stand next to something private.
static SIGNS: LazyLock<Result<AhoCorasick, BuildError>> = LazyLock::new(|| {
    AhoCorasick::new(
        [ADDRESS_MARK, LOGIN_END, VALUE_MARK].iter().chain(&HOMES).chain(&AUTH_SCHEMES).chain(&TOKEN_PREFIXES),
    )
});

/// Whether the text is a digest that stands for something private.
pub fn is_digest(text: &str) -> bool {
    let digits = text.strip_prefix(DIGEST_MARK);
    digits.is_some_and(|digits| digits.len() == DIGEST_LENGTH && digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Makes a name fit to be stored: each secret becomes a digest, and the user's name in a home folder becomes `...`.
pub fn concealed(name: Cow<str>) -> Cow<str> {
    let Ok(signs) = &*SIGNS else { return digest_of(&name).into() };
    // `text` is the concealed form of `name[..copied]`.
    let (mut text, mut copied) = (String::new(), 0);
    // Where the last address, such as `https://host/path?key=value`, ends.
    let mut address_end = 0;
    for sign in signs.find_overlapping_iter(&*name) {
        if sign.start() < copied {
            continue;
        }
        let (before, after) = (&name[..sign.start()], sign.end());
        let span = match &name[sign.range()] {
            ADDRESS_MARK if after > address_end => {
                address_end = word_from(&name, after, "").end;
                login_in(&name, after..address_end)
            }
            ADDRESS_MARK => None,
            LOGIN_END => password_before(&name, copied..sign.start()).filter(|_| after > address_end),
            VALUE_MARK => (after <= address_end || has_secret_key(before)).then(|| value_from(&name, after)),
            home if HOMES.contains(&home) => {
                if leads_to_machine(before) {
                    // Another machine has another name there, so no digest stands for it.
                    let user = word_from(&name, after, "/\\");
                    text.extend([&name[copied..after], "..."]);
                    copied = user.end;
                }
                None
            }
            scheme if AUTH_SCHEMES.contains(&scheme) => token_from(&name, after, after),
            _ if before.ends_with(|letter: char| letter.is_ascii_alphanumeric()) => None,
            _ => token_from(&name, sign.start(), after),
        };
        if let Some(span) = span.filter(|span| !span.is_empty() && !is_digest(&name[span.clone()])) {
            text.extend([&name[copied..span.start], &digest_of(&name[span.clone()])]);
            copied = span.end;
        }
    }
    if copied == 0 { name } else { (text + &name[copied..]).into() }
}

fn digest_of(secret: &str) -> String {
    format!("{DIGEST_MARK}{}", Digest::of(secret).short())
}

/// The span from `start` up to white space, a quote, or one of `ends`.
fn word_from(name: &str, start: usize, ends: &str) -> Range<usize> {
    let is_end = |letter: char| letter.is_whitespace() || "\"'`".contains(letter) || ends.contains(letter);
    start..name[start..].find(is_end).map_or(name.len(), |length| start + length)
}

fn value_from(name: &str, start: usize) -> Range<usize> {
    let quote = usize::from(name[start..].starts_with(['"', '\'']));
    word_from(name, start + quote, "&;,)]}")
}

/// The user and the password of an address. A password may hold a `/`, and a path may hold an `@`.
fn login_in(name: &str, address: Range<usize>) -> Option<Range<usize>> {
    let text = &name[address.clone()];
    let host = text.split('/').next().unwrap_or(text);
    let has_password = host.split_once(':').is_some_and(|(_, rest)| rest.parse::<u16>().is_err() && !rest.is_empty());
    let length = host.rfind('@').or_else(|| text.rfind('@').filter(|_| has_password))?;
    Some(address.start..address.start + length)
}

/// Finds the password in an address that has no scheme, as in `app:secret@tcp(db)/shop`. `before` ends at the `@`.
fn password_before(name: &str, before: Range<usize>) -> Option<Range<usize>> {
    let is_outside = |letter: char| letter.is_whitespace() || "\"'`@/".contains(letter);
    let word = name[before.clone()].rsplit(is_outside).next()?;
    // A double colon parts the names of modules and classes.
    let login = word.rsplit("::").next()?;
    let (user, password) = login.split_once(':')?;
    if user.is_empty() || password.is_empty() {
        return None;
    }
    let rest = word_from(name, before.end, "/:");
    let last_mark = name[rest.clone()].rfind('@')?;
    Some(before.end - password.len()..rest.start + last_mark)
}

fn tail_of(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(LOOK_BACK))..]
}

fn has_secret_key(before: &str) -> bool {
    let is_in_key = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    let key = tail_of(before).rsplit(|letter| !is_in_key(letter)).next().unwrap_or_default().to_ascii_lowercase();
    SECRET_WORDS.iter().any(|word| key.contains(word))
}

/// Whether a home folder that follows this text is a machine's, as in `webpack:///home/` and `../../home/`.
/// The route `/api/home/news` is left alone.
fn leads_to_machine(before: &str) -> bool {
    let before = tail_of(before);
    let is_drive = |part: &str| matches!(part.as_bytes(), [_] | [.., b':']);
    let folder = before.rsplit(['/', '\\']).next().unwrap_or(before);
    folder.ends_with("..") || before.ends_with('/') || is_drive(folder) || ["@fs", "var", "export"].contains(&folder)
}

/// The span of the token at `start`, if what follows its prefix looks generated and not typed. That part starts
/// at `random`.
fn token_from(name: &str, start: usize, random: usize) -> Option<Range<usize>> {
    const LONGEST_LOOK: usize = 64;
    let is_in_token = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.+/=".contains(byte);
    let bytes = || name.as_bytes()[random..].iter().take_while(|byte| is_in_token(byte));
    let first: Vec<_> = bytes().take(LONGEST_LOOK).copied().collect();
    let longest_run = first.split(|byte| !byte.is_ascii_alphanumeric()).map(<[u8]>::len).max().unwrap_or(0);
    let looks_random = first.iter().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase()) && longest_run >= 8;
    let is_token = first.len() >= SHORTEST_TOKEN && (looks_random || longest_run >= SHORTEST_TOKEN);
    is_token.then(|| start..random + bytes().count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_private_goes_once() {
        let token = |start: &str| format!("accepts {start}hunter2{} as a token", "A1b2".repeat(5));
        let names = [
            "GET postgres://app:hunter2@db.example/x?page=hunter2",
            "amqp://app:hun/ter@hunter2@mq.example",
            "https://hunter2@example.com/a.git",
            "opens app:hunter2@tcp(db:3306)/shop",
            "db::connects::app:hunter2@hunter2@db",
            "opens Server=db;Password='hunter2';",
            "GET /login?api_key=hunter2&page=2",
            "webpack:///home/hunter2/shop/a.js",
            "../../home/hunter2/shop/a.js",
            "..\\..\\Users\\hunter2\\a.js",
            "webpack:///C:/Users/hunter2/a.js",
        ];
        for name in names.map(String::from).into_iter().chain(["ghp_", "AKIA", "eyJ", "Bearer ", "test_sk-"].map(token))
        {
            let stored = concealed(name.as_str().into());
            assert!(!stored.contains("hunter2"), "{stored}");
            assert_eq!(concealed(stored.clone()), stored);
        }
    }

    #[test]
    fn ordinary_names_stay() {
        for name in [
            "opens https://shop.example:8080/@ann/home/a",
            "GET /api/home/news?page=2",
            "npm_install_runs_the_scripts_of_each_package",
            "risk-A1b2C3d4E5f6G7h8",
            "Basic authentication works",
            "x=1",
            "mail::sends::ann@example.com",
            "installs pkg:npm/left-pad@1.3.0",
        ] {
            assert_eq!(concealed(name.into()), name);
        }
    }
}
