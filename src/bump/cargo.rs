//! Cargo.toml and Cargo.lock.

use super::format::{DeclaredPackage, Ecosystem, ManifestFormat, Reference, ValueRole, VersionOnLine};
use super::node::{Node, Trail};
use super::parse;

const DEPENDENCIES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

/// `Cargo.toml`, of a package or of a workspace.
pub const MANIFEST: ManifestFormat =
    ManifestFormat { ecosystem: Ecosystem::Cargo, parse: parse::toml, role: role_in_manifest, package: Some(package) };
pub(super) const LOCK: ManifestFormat = ManifestFormat { role: role_in_lock, package: None, ..MANIFEST };

fn package(document: &Node) -> DeclaredPackage {
    DeclaredPackage {
        name: document.text_at(&["package", "name"]).map(str::to_owned),
        version: VersionOnLine::at(document, &["package", "version"]),
        inherits_version: document.is_literal(&["package", "version", "workspace"], "true"),
        shared_version: VersionOnLine::at(document, &["workspace", "package", "version"]),
        is_private: document.is_literal(&["package", "publish"], "false"),
    }
}

fn role_in_manifest(trail: Trail) -> ValueRole {
    let (section, name, key) = match trail.names()[..] {
        ["package", "version"] | ["workspace", "package", "version"] => return ValueRole::OwnVersion,
        [section, name, key] | ["workspace", section, name, key] | ["target", _, section, name, key] => {
            (section, name, key)
        }
        _ => return ValueRole::Other,
    };
    // With no path, it comes from a registry, even if a package of the workspace has its name.
    let is_linked = trail.above(1, &["path"]).is_some() || trail.above(1, &["workspace"]).is_some();
    let package = trail.text_above(1, &["package"]).unwrap_or(name);
    match key {
        _ if !is_linked || !DEPENDENCIES.contains(&section) => ValueRole::Other,
        "version" => ValueRole::reference(package, true),
        "path" | "workspace" => ValueRole::Link(package.to_owned()),
        _ => ValueRole::Other,
    }
}

fn role_in_lock(trail: Trail) -> ValueRole {
    match trail.names()[..] {
        ["package", _, "version"] if trail.above(1, &["source"]).is_none() => {
            ValueRole::reference(trail.text_above(1, &["name"]).unwrap_or_default(), true)
        }
        // Where two packages share a name, the version stands beside it.
        ["package", _, "dependencies", _] => match trail.text_above(0, &[]).and_then(|entry| entry.split_once(' ')) {
            Some((name, _)) => {
                ValueRole::Reference(Reference { package: name.to_owned(), lead: format!("{name} "), is_linked: false })
            }
            None => ValueRole::Other,
        },
        _ => ValueRole::Other,
    }
}
