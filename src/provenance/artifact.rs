//! What was built: a file, each file in a folder, or a container image by its digest.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::timeline::{ReportSpan, Timeline};
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::evidence::provenance::Staleness;
use crate::evidence::{hash_file, stored_name, walk};
use crate::record::statement::{Digests, Subject};
use crate::repo::{Checkout, Id, Repo};
use crate::words::without_secrets;

/// Reproducible builds date their files 1970 or 1980.
const YEAR_2000: i64 = 946_684_800;
const MOST_FILES: usize = 10_000;
const DIGEST_MARK: &str = "@sha256:";

/// A built file or an image. Only its digest tells it from another. Of a file's path, no more is stored than lies
/// inside the folder that was given.
pub struct Artifact {
    pub name: String,
    pub sha256: Digest,
    /// When the file was written. `None` for an image.
    pub built: Option<Timestamp>,
}

impl Artifact {
    /// Hashes the artifacts that the values of `--artifact` stand for.
    pub fn read_all(given: &[PathBuf]) -> Result<Vec<Self>> {
        let mut artifacts = Vec::new();
        for path in given {
            if path.is_dir() {
                artifacts.extend(Self::in_folder(path)?);
            } else if path.exists() {
                artifacts.push(Self::of_file(path, path.file_name().unwrap_or_default().to_string_lossy().into())?);
            } else {
                artifacts.push(Self::of_image(&path.to_string_lossy())?);
            }
        }
        let mut seen = BTreeSet::new();
        artifacts.retain(|artifact| seen.insert((artifact.name.clone(), artifact.sha256)));
        Ok(artifacts)
    }

    fn in_folder(folder: &Path) -> Result<Vec<Self>> {
        let refuse = |cause: &str, step: &str| Err(Error::new(format!("{}: {cause}", folder.display())).next(step));
        let mut files = Vec::new();
        for entry in walk(folder, usize::MAX) {
            let entry = entry.context(folder.display())?;
            if !entry.file_type().is_dir() {
                files.push(entry.into_path());
            }
            if files.len() > MOST_FILES {
                return refuse(
                    "it holds more than the limit of 10,000 files",
                    "Put them in one archive, and name that.",
                );
            }
        }
        if files.is_empty() {
            return refuse("this folder holds no file", "Build first.");
        }
        files.sort();
        files.iter().map(|file| Self::of_file(file, stored_name(file, &[folder]))).collect()
    }

    fn of_file(path: &Path, name: String) -> Result<Self> {
        let (sha256, metadata) = (hash_file(path)?, path.metadata().context(path.display())?);
        let times = [metadata.modified(), metadata.created()].into_iter().filter_map(|time| time.ok()?.try_into().ok());
        let built = times.into_iter().find(|time: &Timestamp| time.as_second() > YEAR_2000);
        Ok(Self { name, sha256, built: Some(built.unwrap_or_else(Timestamp::now)) })
    }

    fn of_image(given: &str) -> Result<Self> {
        let image = given.trim().rsplit_once(DIGEST_MARK).filter(|(name, _)| !name.is_empty());
        let Some((name, sha256)) = image.and_then(|(name, digits)| Some((name, digits.parse().ok()?))) else {
            return Err(Error::new(format!("{} is no file, no folder and no image digest", without_secrets(given)))
                .next("Correct the path, or build first. Name an image as NAME@sha256:HEX, with all 64 digits; a tag can move."));
        };
        Ok(Self { name: without_secrets(name), sha256, built: None })
    }

    /// How a record names it.
    pub fn subject(&self) -> Subject {
        Subject { name: self.name.clone(), digest: Digests { git_commit: None, sha256: self.sha256 } }
    }

    /// Why it seems built from other code. Nothing here dates an image.
    pub(super) fn staleness(&self, timeline: &mut Timeline) -> Result<Option<Staleness>> {
        self.built.map_or(Ok(None), |built| timeline.staleness_of_file(self.sha256, ReportSpan::new(built, None)))
    }
}

/// The first artifact that seems built from other code than the checkout's, and why.
pub fn first_stale<'a>(
    repo: &Repo,
    commit: Id,
    checkout: &Checkout,
    artifacts: &'a [Artifact],
) -> Result<Option<(&'a Artifact, Staleness)>> {
    let times: Vec<_> = artifacts.iter().filter_map(|artifact| artifact.built).collect();
    let mut timeline = Timeline::new(repo, commit, checkout, None, BTreeSet::new(), &times)?;
    for artifact in artifacts {
        if let Some(cause) = artifact.staleness(&mut timeline)? {
            return Ok(Some((artifact, cause)));
        }
    }
    Ok(None)
}
