//! Reads one file once: its hash, its time and its report.

use std::fs::{File, Metadata};
use std::io::{self, BufReader, Read};
use std::path::Path;

use jiff::Timestamp;

use super::ahead::read_ahead;
use super::facts::Problem;
use super::limits;
use super::report::{Content, Report};
use super::stream::unreadable;
use crate::digest::{Digest, HashingReader};
use crate::error::{Context, Result};
use crate::progress::CountingReader;

const READ_BYTES: usize = 64 << 10;
/// From this size on, a file keeps one core busy for longer than all else keeps the others.
const LARGE_FILE_BYTES: u64 = 64 << 20;

/// One file's report, with the hash of the very bytes that gave it.
#[derive(Default)]
pub struct ReadFile<T> {
    pub sha256: Digest,
    pub bytes: u64,
    pub modified: Timestamp,
    pub report: Report<T>,
}

/// Never fails: a file that cannot be read, or that changes meanwhile, gets a report with a problem.
pub fn read<T: Content>(path: &Path, parse: impl FnOnce(&mut dyn Read) -> Report<T>) -> ReadFile<T> {
    try_read(path, parse).unwrap_or_else(|problem| {
        let mut file = ReadFile::default();
        file.report.problem = Some(problem);
        file
    })
}

fn try_read<T: Content>(path: &Path, parse: impl FnOnce(&mut dyn Read) -> Report<T>) -> Result<ReadFile<T>, Problem> {
    // Opening a pipe would wait for ever, so look first.
    let before = path.symlink_metadata().map_err(unreadable)?;
    if !before.is_file() {
        return Err(Problem::new("is a link, a pipe or a device, which is never read; put the report itself there"));
    }
    if before.len() > limits::FILE_BYTES {
        return Err(Problem::new(format!(
            "larger than the limit of {} GiB; split it into several files",
            limits::FILE_BYTES >> 30
        )));
    }
    let file = File::open(path).map_err(unreadable)?;
    let mut hashing = HashingReader::new(CountingReader((&file).take(before.len() + 1)));
    let mut report = if before.len() >= LARGE_FILE_BYTES {
        read_ahead(&mut hashing, parse).map_err(unreadable)?
    } else {
        parse(&mut BufReader::with_capacity(READ_BYTES, &mut hashing))
    };
    let (sha256, bytes) = hashing.finish().map_err(unreadable)?;
    let state = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
    if bytes != before.len() || state(&file.metadata().map_err(unreadable)?) != state(&before) {
        report.abandon(Problem::new(
            "it changed while it was read; let the step that writes it finish, then check again",
        ));
    }
    let modified = before.modified().ok().and_then(|time| time.try_into().ok()).unwrap_or_default();
    Ok(ReadFile { sha256, bytes, modified, report })
}

/// Hashes a regular file of any size.
pub fn hash_file(path: &Path) -> Result<Digest> {
    let hash = || match path.metadata()?.is_file() {
        true => HashingReader::new(File::open(path)?).finish(),
        false => Err(io::Error::other("not a regular file")),
    };
    Ok(hash().context(path.display()).map_err(|error| error.next("Correct the path, or build the file first."))?.0)
}
