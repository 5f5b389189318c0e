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
    /// Call this before the key is loaded, so that nobody types a passphrase in vain.
    pub(super) fn check_reason(&self) -> Result<()> {
        check_reason(&self.reason)
    }
}

/// Fails unless the reason is long enough to be a sentence, and no longer than the limit.
pub(super) fn check_reason(reason: &str) -> Result<()> {
    let words = reason.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).count();
    // Thai, Lao, Japanese and Chinese put no spaces between words, so a run of their letters counts as several.
    let unspaced = reason.chars().filter(|letter| matches!(*letter as u32, 0x0E00..=0x0EFF | 0x3040..=0x9FFF)).count();
    let is_too_short = words < 2 && unspaced < 5;
    if is_too_short || reason.chars().count() > MAX_REASON_CHARS {
        return Err(Error::new("a reason is a sentence: at least two words, and at most 4,000 characters")
            .next("Say why, for someone who reads it years from now."));
    }
    Ok(())
}
