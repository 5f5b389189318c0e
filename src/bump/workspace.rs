//! The packages that some manifests describe, and their versions.

use std::collections::BTreeMap;

use super::files::{FileKind, kind_of};
use super::format::{DeclaredPackage, Ecosystem, ManifestFormat, ValueRole};
use super::node::{Node, Trail};
use super::parse::Unreadable;

/// What one manifest says.
pub struct Manifest {
    pub ecosystem: Ecosystem,
    pub(super) package: DeclaredPackage,
    /// The names of the packages that it refers to.
    pub needs: Vec<String>,
    pub(super) followers: Vec<Follower>,
}

/// A reference that takes the manifest's own version, as `${project.version}` does in Maven.
pub(super) struct Follower {
    pub package: String,
    pub line: usize,
}

impl Manifest {
    /// `None` for any other file, a lock file too, and for one that cannot be read.
    pub fn read(path: &str, bytes: &[u8]) -> Option<Self> {
        let FileKind::Manifest(format) = kind_of(path) else { return None };
        if format.is_lock() {
            return None;
        }
        Self::of(format, &parse(format, bytes).ok()?)
    }

    pub(super) fn of(format: &ManifestFormat, document: &Node) -> Option<Self> {
        let package = format.package?(document);
        let mut manifest = Self { ecosystem: format.ecosystem, package, needs: Vec::new(), followers: Vec::new() };
        find_needs(format, &mut vec![document], &mut manifest);
        Some(manifest)
    }

    /// The name by which others refer to the package. `None` if the manifest gives none.
    pub fn name(&self) -> Option<&str> {
        self.package.name.as_deref()
    }

    /// Whether the manifest says that the package is never published.
    pub fn is_private(&self) -> bool {
        self.package.is_private
    }
}

pub(super) fn parse(format: &ManifestFormat, bytes: &[u8]) -> Result<Node, Unreadable> {
    (format.parse)(&encoding_rs::UTF_8.decode(bytes).0)
}

/// Adds to `manifest` the packages that the last node of `trail`, and all below it, refer to.
fn find_needs(format: &ManifestFormat, trail: &mut Vec<&Node>, manifest: &mut Manifest) {
    const OWN_VERSION: [&str; 4] = ["${project.version}", "${project.parent.version}", "${revision}", "${version}"];
    match (format.role)(Trail(trail)) {
        ValueRole::Reference(reference) => {
            if let Some(node) = trail.last()
                && node.as_text().is_some_and(|text| OWN_VERSION.iter().any(|mark| text.contains(mark)))
            {
                manifest.followers.push(Follower { package: reference.package.clone(), line: node.line });
            }
            manifest.needs.push(reference.package);
        }
        ValueRole::Link(package) => manifest.needs.push(package),
        ValueRole::OwnVersion | ValueRole::Stamp | ValueRole::Other => {}
    }
    for child in trail.last().copied().into_iter().flat_map(|node| &node.children) {
        trail.push(child);
        find_needs(format, trail, manifest);
        trail.pop();
    }
}

/// A version, and where it is written.
#[derive(Debug, Clone, PartialEq)]
pub struct StatedVersion {
    pub path: String,
    pub line: usize,
    pub version: String,
}

/// The manifests of one repository, by their paths.
#[derive(Default)]
pub struct ManifestSet(pub BTreeMap<String, Manifest>);

impl ManifestSet {
    /// The version of the manifest at `path`: its own, or the one that it inherits or shares.
    pub fn version_in(&self, path: &str) -> Option<StatedVersion> {
        let package = &self.0.get(path)?.package;
        if let Some(own) = package.version.as_ref().or(package.shared_version.as_ref()) {
            return Some(StatedVersion { path: path.to_owned(), line: own.line, version: own.text.clone() });
        }
        if !package.inherits_version {
            return None;
        }
        // The nearest manifest above it that shares a version.
        let file_name = path.rsplit('/').next()?;
        let folders = path.rmatch_indices('/').map(|(end, _)| &path[..=end]);
        for folder in folders.chain([""]) {
            let outer_path = format!("{folder}{file_name}");
            let Some(outer) = self.0.get(&outer_path) else { continue };
            if let Some(shared) = &outer.package.shared_version {
                return Some(StatedVersion { path: outer_path, line: shared.line, version: shared.text.clone() });
            }
        }
        None
    }

    /// The path of each package's manifest, by its name.
    pub fn by_name(&self) -> foldhash::HashMap<(Ecosystem, &str), &str> {
        let manifests = self.0.iter();
        manifests.filter_map(|(path, manifest)| Some(((manifest.ecosystem, manifest.name()?), path.as_str()))).collect()
    }
}
