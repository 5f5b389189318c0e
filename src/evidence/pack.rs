//! A pack: a folder of reports, with a manifest of the git tree that they ran on.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::limits;
use super::provenance::Staleness;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::repo::{Id, hex_id};

/// The name of a pack's manifest. It is no hidden file, because artifact stores leave those out.
pub const MANIFEST: &str = "release-gate-pack.json";
/// The version of the manifest. A pack of any other is refused.
pub const FORMAT: u32 = 1;
/// How far below a `--pack` folder packs are looked for.
const DEEPEST_PACK: usize = 4;

/// A pack's note of which job made it, on which git tree, and what it holds.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PackManifest {
    pub format: u32,
    pub job: String,
    #[serde(with = "hex_id")]
    pub tree: Id,
    pub files: Vec<PackedFile>,
    /// Failing reports that lay beside those that the criteria name.
    pub unread_failures: Vec<String>,
}

/// What the manifest says of one report, as it was when it was packed.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PackedFile {
    /// Where it was written, from the evidence root.
    pub path: String,
    /// Where it lies in the pack.
    pub file: String,
    /// The patterns that matched it, if it was written outside the evidence root.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patterns: Vec<String>,
    pub sha256: Digest,
    pub modified: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stale: Option<Staleness>,
}

/// A pack on disk, whose manifest has been read. Its files have not been checked yet.
pub struct Pack {
    pub folder: PathBuf,
    pub manifest: PackManifest,
    /// The index of each file, by where it lies.
    by_location: BTreeMap<PathBuf, usize>,
}

/// One file of a pack.
#[derive(Clone)]
pub struct InPack {
    pub pack: Arc<Pack>,
    index: usize,
}

impl InPack {
    /// Its entry in the manifest.
    pub fn file(&self) -> &PackedFile {
        &self.pack.manifest.files[self.index]
    }
}

fn invalid(folder: &Path, line: usize, cause: &str) -> Error {
    Error::new(format!("{}:{line}: {cause}", folder.join(MANIFEST).display()))
        .next("Make the pack again, with the version of release-gate that checks it.")
}

impl Pack {
    /// `None` if the folder has no manifest.
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(MANIFEST);
        let Some(metadata) = path.metadata().ok().filter(|metadata| metadata.is_file()) else { return Ok(None) };
        if metadata.len() > limits::MANIFEST_BYTES {
            let cause = format!("larger than the limit of {} MiB", limits::MANIFEST_BYTES >> 20);
            return Err(invalid(folder, 1, &cause));
        }
        let bytes = std::fs::read(&path).context(path.display())?;
        Self::from_manifest(folder, &bytes).map(Some)
    }

    /// Refuses a manifest of another format, or one that lists a file twice or outside `folder`.
    pub fn from_manifest(folder: &Path, bytes: &[u8]) -> Result<Self> {
        let manifest: PackManifest = serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0)
            .map_err(|error| invalid(folder, error.line(), "not the manifest of a pack, or cut short"))?;
        if manifest.format != FORMAT {
            return Err(invalid(folder, 1, "its format is not one that this version reads"));
        }
        let stays_inside = |file: &PackedFile| {
            let mut parts = Path::new(&file.file).components();
            !file.file.is_empty() && parts.all(|part| matches!(part, Component::Normal(_)))
        };
        let by_location: BTreeMap<_, _> = manifest.files.iter().map(|file| folder.join(&file.file)).zip(0..).collect();
        let lists_one_twice = by_location.len() < manifest.files.len();
        if !manifest.files.iter().all(stays_inside) || lists_one_twice {
            return Err(invalid(folder, 1, "it lists a file twice, or one outside the pack"));
        }
        Ok(Self { folder: folder.to_owned(), manifest, by_location })
    }

    /// Each file of the pack with where it lies now, in the order of those paths.
    pub fn files(&self) -> impl Iterator<Item = (&PathBuf, &PackedFile)> {
        self.by_location.iter().map(|(location, &index)| (location, &self.manifest.files[index]))
    }
}

/// The packs that were given, and any other that a pattern leads into.
#[derive(Default)]
pub struct Packs {
    pub given: Vec<Arc<Pack>>,
    /// Each folder that was looked at, with its pack if it is one.
    by_folder: foldhash::HashMap<OsString, Option<Arc<Pack>>>,
}

impl Packs {
    /// Adds a pack, or a folder of packs.
    pub fn give(&mut self, path: &Path) -> Result<()> {
        let none = || {
            Error::new(format!("--pack {}: there is no {MANIFEST} in or below that folder", path.display()))
                .next("Name a folder that `release-gate pack` wrote, or one that holds such folders.")
        };
        let top = dunce::canonicalize(path).map_err(|_| none())?;
        let known = self.given.len();
        let mut entries = walkdir::WalkDir::new(top).max_depth(DEEPEST_PACK).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.context(format_args!("--pack {}", path.display()))?;
            if !entry.file_type().is_dir() {
                continue;
            }
            let folder = dunce::canonicalize(entry.path()).context(entry.path().display())?;
            if let Some(pack) = self.in_folder(&folder)? {
                self.given.push(pack);
                entries.skip_current_dir();
            }
        }
        if self.given.len() == known { Err(none()) } else { Ok(()) }
    }

    fn in_folder(&mut self, folder: &Path) -> Result<Option<Arc<Pack>>> {
        if let Some(known) = self.by_folder.get(folder.as_os_str()) {
            return Ok(known.clone());
        }
        let pack = Pack::open(folder)?.map(Arc::new);
        self.by_folder.insert(folder.into(), pack.clone());
        Ok(pack)
    }

    /// The pack that lists this file. A report must not shed its tree by being named directly.
    pub fn holding(&mut self, location: &Path, fence: Option<&Path>) -> Result<Option<InPack>> {
        let is_inside = |folder: &&Path| fence.is_none_or(|fence| folder.starts_with(fence));
        for folder in location.ancestors().skip(1).take_while(is_inside) {
            let Some(pack) = self.in_folder(folder)? else { continue };
            if let Some(&index) = pack.by_location.get(location) {
                return Ok(Some(InPack { pack, index }));
            }
        }
        Ok(None)
    }
}
