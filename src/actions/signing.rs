//! What everything that a person signs has in common.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::release::ProjectName;

const MAX_REASON_CHARS: usize = 4000;

/// A person's request to sign something about a commit.
pub struct Request {
    pub revision: String,
    pub project: ProjectName,
    pub reason: String,
    pub key: Option<PathBuf>,
    pub trust: Vec<String>,
}

impl Request {
    /// It comes first, so that nobody types a passphrase in vain.
    pub(super) fn check_reason(&self) -> Result<()> {
        check_reason(&self.reason)
    }
}

/// Some scripts put no spaces between words, so a run of their letters counts as several.
pub(super) fn check_reason(reason: &str) -> Result<()> {
    let words = reason.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).count();
    let unspaced = reason.chars().filter(|letter| matches!(*letter as u32, 0x0E00..=0x0EFF | 0x3040..=0x9FFF)).count();
    if (words < 2 && unspaced < 5) || reason.chars().count() > MAX_REASON_CHARS {
        return Err(Error::new("a reason is a sentence: at least two words, and at most 4,000 characters")
            .next("Say why, for someone who reads it years from now."));
    }
    Ok(())
}
