//! Finds the tickets that a text names.

use std::collections::BTreeSet;

/// The tickets of these projects that the text names, in capitals.
/// `SHOP-12` is one, and neither `WORKSHOP-12` nor `SHOP-2026-12` is.
pub fn named_in(text: &str, projects: &[String]) -> BTreeSet<String> {
    const LONGEST_NUMBER: usize = 12;
    let (text, mut found) = (text.to_uppercase(), BTreeSet::new());
    for start in projects.iter().map(|project| format!("{}-", project.to_uppercase())) {
        for (at, _) in text.match_indices(&start).filter(|&(at, _)| !text[..at].ends_with(char::is_alphanumeric)) {
            let after = &text[at + start.len()..];
            let (number, rest) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
            let goes_on = rest.starts_with(char::is_alphanumeric) || matches!(rest.as_bytes(), [b'-', b'0'..=b'9', ..]);
            if (1..=LONGEST_NUMBER).contains(&number.len()) && !goes_on {
                found.insert(format!("{start}{number}"));
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_ticket_of_a_listed_project_is_one() {
        for (text, tickets) in [
            ("Fix totals (SHOP-12, shop-7)", "SHOP-12 SHOP-7"),
            ("feature/shop-12-totals fix_SHOP-3", "SHOP-12 SHOP-3"),
            ("WORKSHOP-12 SHOP-2026-12 SHOP-12a SHOP- UTF-8", ""),
        ] {
            assert_eq!(Vec::from_iter(named_in(text, &["Shop".into()])).join(" "), tickets);
        }
    }
}
