//! pyproject.toml and uv.lock.

use super::format::{Ecosystem, Format, Package, Reference, Role, Stated};
use super::node::{Node, Trail};
use super::parse;

/// `pyproject.toml`, with the version under `project` or under Poetry's own table.
pub const MANIFEST: Format =
    Format { ecosystem: Ecosystem::Python, parse: parse::toml, role: role_in_manifest, package: Some(package) };
pub(super) const UV_LOCK: Format = Format { role: role_in_lock, package: None, ..MANIFEST };

/// `Shop_Cart` and `shop-cart` are one package.
fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

fn package(document: &Node) -> Package {
    let name = document.text_at(&["project", "name"]).or(document.text_at(&["tool", "poetry", "name"]));
    let version =
        Stated::at(document, &["project", "version"]).or(Stated::at(document, &["tool", "poetry", "version"]));
    Package { name: name.map(normalised), version, ..Package::default() }
}

fn role_in_manifest(trail: Trail) -> Role {
    match trail.names()[..] {
        ["project", "version"] | ["tool", "poetry" | "commitizen", "version"] => Role::OwnVersion,
        ["tool", "bumpversion", "current_version"] => Role::OwnVersion,
        ["project", "dependencies", _] | ["project", "optional-dependencies", _, _] | ["dependency-groups", _, _] => {
            let requirement = trail.text_above(0, &[]).unwrap_or_default();
            let lead = requirement.split(['=', '>', '~']).next().unwrap_or_default();
            let name = lead.split('[').next().unwrap_or_default().trim();
            Role::Reference(Reference { package: normalised(name), lead: lead.to_owned(), is_linked: false })
        }
        _ => Role::Other,
    }
}

fn role_in_lock(trail: Trail) -> Role {
    let is_own =
        ["editable", "virtual", "directory"].iter().any(|source| trail.above(1, &["source", source]).is_some());
    match (&trail.names()[..], trail.text_above(1, &["name"])) {
        (["package", _, "version"], Some(name)) if is_own => Role::reference(&normalised(name), true),
        _ => Role::Other,
    }
}
