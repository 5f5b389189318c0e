//! What an ecosystem says of one kind of manifest or lock file.

use super::node::{Node, Trail};
use super::parse::Unreadable;

/// Whose packages a manifest describes. Packages of different ecosystems may share a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ecosystem {
    Npm,
    Cargo,
    Python,
    Maven,
    Other,
}

/// How one kind of manifest or lock file is parsed, and what each value in it is.
pub struct ManifestFormat {
    pub ecosystem: Ecosystem,
    pub(super) parse: fn(&str) -> Result<Node, Unreadable>,
    pub(super) role: fn(Trail) -> ValueRole,
    /// Finds the package that a manifest describes. `None` for a lock file.
    pub(super) package: Option<fn(&Node) -> DeclaredPackage>,
}

impl ManifestFormat {
    /// A lock file describes no package of its own.
    pub fn is_lock(&self) -> bool {
        self.package.is_none()
    }
}

/// What a value in a manifest or a lock file means, which decides whether a bump may change it.
pub enum ValueRole {
    OwnVersion,
    /// The version of another package. It may move with that package, if that is the workspace's own.
    Reference(Reference),
    /// The name of the tag, or the time of the release.
    Stamp,
    /// It refers to the package of this name, and names no version.
    Link(String),
    Other,
}

/// A value that names a version, or a range, of some package.
pub struct Reference {
    pub package: String,
    /// What stands in the value before the range, as the name does in `cart>=1.2`.
    pub lead: String,
    /// It leads to the workspace's copy, whatever version it names.
    pub is_linked: bool,
}

impl ValueRole {
    /// A reference whose value holds only the range, with no package name before it.
    pub fn reference(package: &str, is_linked: bool) -> Self {
        Self::Reference(Reference { package: package.to_owned(), lead: String::new(), is_linked })
    }
}

/// The package that a manifest describes.
#[derive(Default)]
pub struct DeclaredPackage {
    pub name: Option<String>,
    pub version: Option<VersionOnLine>,
    /// It takes the version that its workspace shares.
    pub inherits_version: bool,
    /// The version that it offers the members of its workspace, as `workspace.package.version` does in Cargo.
    pub shared_version: Option<VersionOnLine>,
    /// It is never published.
    pub is_private: bool,
}

/// A version as a manifest writes it, with its line.
#[derive(Clone)]
pub struct VersionOnLine {
    pub text: String,
    pub line: usize,
}

impl VersionOnLine {
    /// `None` unless there is a string at `path`.
    pub fn at(document: &Node, path: &[&str]) -> Option<Self> {
        let node = document.get(path)?;
        Some(Self { text: node.as_text()?.to_owned(), line: node.line })
    }
}
