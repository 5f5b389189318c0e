//! Collects the mistakes in the criteria that their schema cannot express.

use std::collections::HashSet;

use super::waiver::Waiver;
use crate::patterns;
use crate::words::{fold, parse_day};

/// The mistakes found so far, each as its dotted key and its whole message.
#[derive(Default)]
pub struct Mistakes(pub Vec<(String, String)>);

impl Mistakes {
    /// Adds a mistake if `is_wrong`. `cause` continues a sentence that starts with the key, as "is empty" does.
    pub fn add_if(&mut self, is_wrong: bool, key: impl ToString, cause: impl std::fmt::Display) {
        if is_wrong {
            self.0.push((key.to_string(), format!("`{}` {cause}", key.to_string())));
        }
    }

    /// Checks each pattern of paths in the list at `key`.
    pub fn check_patterns(&mut self, key: &str, list: &[String]) {
        for (index, pattern) in list.iter().enumerate() {
            self.check_pattern(&format!("{key}.{index}"), pattern);
        }
    }

    /// Checks one pattern of paths.
    pub fn check_pattern(&mut self, key: &str, pattern: &str) {
        self.add_if(pattern.trim().is_empty(), key, "is empty");
        self.add_if(pattern.starts_with('!'), key, "starts with `!`, but patterns cannot be negated");
        if pattern.chars().count() > 1000 {
            self.add_if(true, key, "is longer than the limit of 1,000 characters");
        } else if let Err(error) = patterns::glob(&patterns::tidy(pattern)) {
            self.add_if(true, key, format_args!("is not a valid pattern: {}", error.kind()));
        }
    }

    /// Checks that each entry of the list at `key` has an id of its own. `noun` is what the message calls an entry.
    pub fn check_ids<'i>(&mut self, key: &str, noun: &str, ids: impl Iterator<Item = &'i String>) {
        let mut seen = HashSet::new();
        for (index, id) in ids.enumerate() {
            let is_taken = id.trim().is_empty() || !seen.insert(fold(id));
            self.add_if(is_taken, format!("{key}.{index}.id"), format_args!("must be a name that no other {noun} has"));
        }
    }

    /// Checks the ticket, the reason and the last day of the entry at `key`.
    pub fn check_waiver(&mut self, key: &str, Waiver { ticket, reason, until }: Waiver) {
        self.add_if(ticket.is_some_and(|ticket| ticket.trim().is_empty()), format!("{key}.ticket"), "is empty");
        self.add_if(reason.trim().is_empty(), format!("{key}.reason"), "is empty");
        let is_unreadable = until.is_some_and(|until| parse_day(until).is_none());
        self.add_if(is_unreadable, format!("{key}.until"), "must be a date with the year first, such as 2027-03-01");
    }

    /// Checks the keys of `section` that say how a table is read.
    pub fn check_csv(&mut self, section: &str, delimiter: &Option<String>, encoding: &Option<String>) {
        let is_bad = delimiter.as_ref().is_some_and(|text| text.len() != 1 || text.contains(['"', '\n', '\r']));
        self.add_if(is_bad, format!("{section}.delimiter"), r#"must be one character, such as ";" or "\t""#);
        let is_known = |label: &String| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).is_some();
        let cause = "must name an encoding, such as utf-8, utf-16 or windows-1252";
        self.add_if(!encoding.as_ref().is_none_or(is_known), format!("{section}.encoding"), cause);
    }
}
