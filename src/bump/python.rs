//! pyproject.toml and uv.lock.

use super::format::{DeclaredPackage, Ecosystem, ManifestFormat, Reference, ValueRole, VersionOnLine};
use super::node::{Node, Trail};
use super::parse;

/// `pyproject.toml`, with the version under `project` or under Poetry's own table.
pub const MANIFEST: ManifestFormat =
    ManifestFormat { ecosystem: Ecosystem::Python, parse: parse::toml, role: role_in_manifest, package: Some(package) };
pub(super) const UV_LOCK: ManifestFormat = ManifestFormat { role: role_in_lock, package: None, ..MANIFEST };

/// `Shop_Cart` and `shop-cart` are one package.
fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

fn package(document: &Node) -> DeclaredPackage {
    let name = document.text_at(&["project", "name"]).or(document.text_at(&["tool", "poetry", "name"]));
    let version = VersionOnLine::at(document, &["project", "version"])
        .or(VersionOnLine::at(document, &["tool", "poetry", "version"]));
    DeclaredPackage { name: name.map(normalised), version, ..DeclaredPackage::default() }
}

fn role_in_manifest(trail: Trail) -> ValueRole {
    match trail.names()[..] {
        ["project", "version"] | ["tool", "poetry" | "commitizen", "version"] => ValueRole::OwnVersion,
        ["tool", "bumpversion", "current_version"] => ValueRole::OwnVersion,
        ["project", "dependencies", _] | ["project", "optional-dependencies", _, _] | ["dependency-groups", _, _] => {
            let requirement = trail.text_above(0, &[]).unwrap_or_default();
            let lead = requirement.split(['=', '>', '~']).next().unwrap_or_default();
            let name = lead.split('[').next().unwrap_or_default().trim();
            ValueRole::Reference(Reference { package: normalised(name), lead: lead.to_owned(), is_linked: false })
        }
        _ => ValueRole::Other,
    }
}

fn role_in_lock(trail: Trail) -> ValueRole {
    let is_own =
        ["editable", "virtual", "directory"].iter().any(|source| trail.above(1, &["source", source]).is_some());
    match (&trail.names()[..], trail.text_above(1, &["name"])) {
        (["package", _, "version"], Some(name)) if is_own => ValueRole::reference(&normalised(name), true),
        _ => ValueRole::Other,
    }
}
