//! The stored form of the gates' inputs.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::format1;
use super::statement::{FORMAT, FORMAT_2};
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::gates::{FlakyOnly, Inputs, Troubles};

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    content: T,
}

/// Something that is stored beside the records, and what it looked like in format 1.
pub trait Storable: Serialize + DeserializeOwned {
    fn from_format_1(bytes: &[u8]) -> Option<Self>;
}

impl Storable for Inputs {
    fn from_format_1(bytes: &[u8]) -> Option<Self> {
        content::<format1::Inputs>(bytes, 1)?.migrate()
    }
}

impl Storable for Troubles {
    fn from_format_1(bytes: &[u8]) -> Option<Self> {
        content::<format1::Troubles>(bytes, 1).map(Into::into)
    }
}

impl Storable for FlakyOnly {
    fn from_format_1(bytes: &[u8]) -> Option<Self> {
        content(bytes, 1)
    }
}

/// Encodes the content as JSON in today's format, whose number comes first.
pub fn encode(content: &impl Storable) -> Result<Vec<u8>> {
    serde_json::to_vec(&Stored { format: FORMAT, content }).context("cannot encode the facts")
}

/// `None` unless the bytes are in a format that this version knows.
pub fn decode<T: Storable>(bytes: &[u8]) -> Option<T> {
    // Every version writes the number first, which spares a second pass over many megabytes.
    if bytes.starts_with(br#"{"format":1,"#) {
        return T::from_format_1(bytes);
    }
    // Format 3 only adds to format 2.
    content(bytes, if bytes.starts_with(br#"{"format":2,"#) { FORMAT_2 } else { FORMAT })
}

fn content<T: DeserializeOwned>(bytes: &[u8], format: u32) -> Option<T> {
    let stored: Stored<T> = serde_json::from_slice(bytes).ok()?;
    (stored.format == format).then_some(stored.content)
}

/// What is wrong with facts that a decision names.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FactsFault {
    Missing,
    Changed,
    NotUnderstood,
}

/// Why facts could not be loaded.
#[derive(Debug, Clone)]
pub enum FactsError {
    Faulty(Digest, FactsFault),
    Repository(Error),
}

impl From<Error> for FactsError {
    fn from(error: Error) -> Self {
        Self::Repository(error)
    }
}

impl From<FactsError> for Error {
    fn from(error: FactsError) -> Self {
        match error {
            FactsError::Repository(error) => error,
            FactsError::Faulty(digest, fault) => fault.to_error(digest),
        }
    }
}

impl FactsFault {
    /// The fault in words, with a next step. `digest` names the facts.
    pub fn to_error(self, digest: Digest) -> Error {
        const FETCH: &str = "Fetch them with `release-gate sync --fetch`.";
        let (cause, next_step) = match self {
            Self::Missing => ("are missing", FETCH),
            Self::Changed => ("were changed after they were signed", FETCH),
            Self::NotUnderstood => ("are not in a format that this version reads", "Upgrade release-gate."),
        };
        Error::new(format!("the facts {} {cause}", digest.short())).next(next_step)
    }
}
