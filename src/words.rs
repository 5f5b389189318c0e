//! Small helpers for the sentences that users read.

use std::fmt::Display;

/// A number with its noun, as in "1 test" and "2 tests".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    let ending = if number == "1" { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// Joins the items as "a, b, c", with no "and".
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The first few of a list, and how many are left out.
pub fn some_of<T: Display>(items: &[T]) -> String {
    const SHOWN: usize = 5;
    match items.len().saturating_sub(SHOWN) {
        0 => list(items),
        more => format!("{} and {more} more", list(&items[..SHOWN])),
    }
}

/// The form in which severities, statuses, headers and names are compared.
pub fn fold(text: &str) -> String {
    text.trim().to_lowercase()
}

/// The start of a commit id.
pub fn short(id: impl Display) -> String {
    id.to_string().chars().take(10).collect()
}

/// A moment, to the second, in UTC.
pub fn moment(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// A day, in UTC.
pub fn day(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

/// Replaces the ids of commits and keys with "…", for a reader to whom they say nothing.
pub fn without_hashes(text: &str) -> String {
    let is_hash = |word: &str| {
        let word = word.trim_matches(|letter: char| !letter.is_alphanumeric());
        let is_hex = word.len() >= 10 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hex || word.starts_with("SHA256:")
    };
    text.split(' ').map(|word| if is_hash(word) { "…" } else { word }).collect::<Vec<_>>().join(" ")
}

/// A date with the year first. Any other order would be ambiguous.
pub fn parse_day(text: &str) -> Option<jiff::civil::Date> {
    let text = text.trim().replace(['/', '.'], "-");
    text.find('-').filter(|&year_digits| year_digits == 4)?;
    jiff::civil::Date::strptime("%Y-%m-%d", &text).ok()
}

/// The known word that is closest to a mistyped one.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(100).collect();
    let likeness = |word: &str| strsim::jaro_winkler(&typed, &word.to_lowercase());
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Whether it is a control code, or a character that reorders or breaks the text around it.
pub fn is_display_control(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text on one line that no terminal and no CI runner will act on.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_display_control(letter) {
            safe.extend(letter.escape_default());
        } else {
            safe.push(letter);
        }
    }
    if safe.trim_start().starts_with("::") {
        safe.insert(0, '\\');
    }
    // GitHub's and Azure's runners look for these anywhere in a line.
    safe.replace("##[", "##\\[").replace("##vso[", "##vso\\[")
}

/// Quotes the text where needed, so that a POSIX shell reads it as one word.
pub fn shell_word(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-".contains(letter));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// Leaves the user, the password and the query out of every address in the text.
pub fn without_secrets(text: &str) -> String {
    text.split(' ').map(address_without_secrets).collect::<Vec<_>>().join(" ")
}

fn address_without_secrets(word: &str) -> String {
    let Some((scheme, rest)) = word.split_once("://") else {
        // As in `user:token@host:path`. A plain `git@host:path` holds no secret.
        return match word.rsplit_once('@') {
            Some((user, place)) if user.contains(':') => place.to_owned(),
            _ => word.to_owned(),
        };
    };
    // A password may hold any character, so the last `@` is the one that ends it.
    let (user, place) = rest.rsplit_once('@').unwrap_or(("", rest));
    if user.contains('?') {
        // The `@` may also lie in a query, and then what follows it is a secret too.
        return format!("{scheme}://...");
    }
    let place = place.split_once('?').map_or(place, |(place, _)| place);
    format!("{scheme}://{place}")
}

/// The first few of a list, and a last line that says how many are left out.
pub fn first_of(items: impl ExactSizeIterator<Item = String>, shown: usize, how_to_see: &str) -> Vec<String> {
    let more = items.len().saturating_sub(shown);
    items.take(shown).chain((more > 0).then(|| format!("and {more} more{how_to_see}"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_lose_their_secrets_and_nothing_else() {
        for (text, shown) in [
            ("to 'https://ci:p@ss/word@example.com/a.git'", "to 'https://example.com/a.git'"),
            ("https://token@example.com/a.git?private_token=abc", "https://example.com/a.git"),
            ("https://example.com/a.git?user=a@b&token=abc", "https://..."),
            ("ci:token@example.com:a.git", "example.com:a.git"),
            ("git@example.com:a.git and origin", "git@example.com:a.git and origin"),
        ] {
            assert_eq!(without_secrets(text), shown);
        }
    }
}
