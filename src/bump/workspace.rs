//! The packages that some manifests describe, and their versions.

use std::collections::BTreeMap;

use super::files::{FileKind, kind_of};
use super::format::{Ecosystem, Format, Package, Role};
use super::node::{Node, Trail};
use super::parse::Unreadable;

/// What one manifest says.
pub struct Manifest {
    pub ecosystem: Ecosystem,
    pub(super) package: Package,
    /// The names of the packages that it refers to.
    pub needs: Vec<String>,
    /// Those whose version it sets to its own, each with its line.
    pub(super) followers: Vec<(String, usize)>,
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

    pub(super) fn of(format: &Format, document: &Node) -> Option<Self> {
        let package = format.package?(document);
        let mut manifest = Self { ecosystem: format.ecosystem, package, needs: Vec::new(), followers: Vec::new() };
        find_needs(format, &mut vec![document], &mut manifest);
        Some(manifest)
    }

    /// The package's, as others refer to it. `None` if the manifest gives none.
    pub fn name(&self) -> Option<&str> {
        self.package.name.as_deref()
    }

    /// Whether the manifest says that the package is never published.
    pub fn is_private(&self) -> bool {
        self.package.is_private
    }
}

pub(super) fn parse(format: &Format, bytes: &[u8]) -> Result<Node, Unreadable> {
    (format.parse)(&encoding_rs::UTF_8.decode(bytes).0)
}

fn find_needs(format: &Format, trail: &mut Vec<&Node>, manifest: &mut Manifest) {
    const OWN_VERSION: [&str; 4] = ["${project.version}", "${project.parent.version}", "${revision}", "${version}"];
    match (format.role)(Trail(trail)) {
        Role::Reference(reference) => {
            let follows =
                |node: &&&Node| OWN_VERSION.iter().any(|mark| node.as_text().is_some_and(|text| text.contains(mark)));
            manifest.followers.extend(trail.last().filter(follows).map(|node| (reference.package.clone(), node.line)));
            manifest.needs.push(reference.package);
        }
        Role::Link(package) => manifest.needs.push(package),
        Role::OwnVersion | Role::Stamp | Role::Other => {}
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

/// By path.
#[derive(Default)]
pub struct Workspace(pub BTreeMap<String, Manifest>);

impl Workspace {
    /// The manifest's own, or the one that it inherits or shares.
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
