//! gradle.properties, and a file that holds only the version.

use super::format::{DeclaredPackage, Ecosystem, ManifestFormat, ValueRole, VersionOnLine};
use super::node::{Node, Trail};
use super::parse::Unreadable;

const VERSION_KEYS: [&str; 2] = ["version", "VERSION_NAME"];

pub(super) const PROPERTIES: ManifestFormat =
    ManifestFormat { ecosystem: Ecosystem::Other, parse: properties, role, package: Some(package) };
pub(super) const VERSION_FILE: ManifestFormat = ManifestFormat { parse: whole_file, ..PROPERTIES };

fn role(trail: Trail) -> ValueRole {
    match trail.names()[..] {
        [key] if VERSION_KEYS.contains(&key) => ValueRole::OwnVersion,
        _ => ValueRole::Other,
    }
}

fn package(document: &Node) -> DeclaredPackage {
    DeclaredPackage {
        version: VERSION_KEYS.iter().find_map(|key| VersionOnLine::at(document, &[key])),
        ..DeclaredPackage::default()
    }
}

fn whole_file(text: &str) -> Result<Node, Unreadable> {
    Ok(Node::literal("", "{", 1).holding([Node::text("version", text.trim(), 1)]))
}

fn properties(text: &str) -> Result<Node, Unreadable> {
    let (mut document, mut is_continued) = (Node::literal("", "{", 1), false);
    // Java also ends a line at a lone carriage return.
    for (line, content) in (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim)) {
        if !is_continued && (content.is_empty() || content.starts_with(['#', '!'])) {
            continue;
        }
        let (key, value) = content.split_once(['=', ':']).filter(|_| !is_continued).unwrap_or(("", content));
        document.children.push(Node::text(key.trim(), value.trim(), line));
        is_continued = content.ends_with('\\');
    }
    Ok(document)
}
