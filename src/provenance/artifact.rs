//! A built file that is to be bound to a decision.

use std::path::Path;

use jiff::Timestamp;

use crate::digest::Digest;
use crate::error::{Context, Result};
use crate::evidence::hash_file;

/// Reproducible builds date their files 1970 or 1980.
const YEAR_2000: i64 = 946_684_800;

/// Only its name is stored, without its folder.
pub struct Artifact {
    pub name: String,
    pub sha256: Digest,
    pub built: Timestamp,
}

impl Artifact {
    /// Hashes it, and finds when it was written.
    pub fn read(path: &Path) -> Result<Self> {
        let (sha256, metadata) = (hash_file(path)?, path.metadata().context(path.display())?);
        let times = [metadata.modified(), metadata.created()].into_iter().filter_map(|time| time.ok()?.try_into().ok());
        let built =
            times.into_iter().find(|time: &Timestamp| time.as_second() > YEAR_2000).unwrap_or_else(Timestamp::now);
        Ok(Self { name: path.file_name().unwrap_or_default().to_string_lossy().into(), sha256, built })
    }
}
