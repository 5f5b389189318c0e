//! package.json, and the lock files of npm, pnpm, Yarn and Bun.

use super::format::{DeclaredPackage, Ecosystem, ManifestFormat, Reference, ValueRole, VersionOnLine};
use super::node::{Node, Trail};
use super::parse::{self, Unreadable};

const DEPENDENCIES: [&str; 4] = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
const YAML_DEPTH: usize = 64;

/// `package.json`.
pub const MANIFEST: ManifestFormat =
    ManifestFormat { ecosystem: Ecosystem::Npm, parse: parse::json, role: role_in_manifest, package: Some(package) };
pub(super) const JSON_LOCK: ManifestFormat = ManifestFormat { role: role_in_json_lock, package: None, ..MANIFEST };
pub(super) const BUN_LOCK: ManifestFormat = ManifestFormat { parse: parse::loose_json, ..JSON_LOCK };
pub(super) const PNPM_LOCK: ManifestFormat = ManifestFormat { parse: outline, role: role_in_pnpm_lock, ..JSON_LOCK };
pub(super) const YARN_LOCK: ManifestFormat = ManifestFormat { parse: outline, role: role_in_yarn_lock, ..JSON_LOCK };

fn package(document: &Node) -> DeclaredPackage {
    DeclaredPackage {
        name: document.text_at(&["name"]).map(str::to_owned),
        version: VersionOnLine::at(document, &["version"]),
        is_private: document.is_literal(&["private"], "true"),
        ..DeclaredPackage::default()
    }
}

/// `names` lead to the value from the top of one package's description.
fn role_in_package(names: &[&str], trail: Trail) -> ValueRole {
    match names {
        ["version"] => ValueRole::OwnVersion,
        [section, name] if DEPENDENCIES.contains(section) => {
            ValueRole::reference(name, trail.text_above(0, &[]).is_some_and(|range| range.starts_with("workspace:")))
        }
        _ => ValueRole::Other,
    }
}

fn role_in_manifest(trail: Trail) -> ValueRole {
    role_in_package(&trail.names(), trail)
}

fn role_in_json_lock(trail: Trail) -> ValueRole {
    match trail.names().as_slice() {
        ["version"] => ValueRole::OwnVersion,
        ["packages" | "workspaces", folder, rest @ ..] if !folder.contains("node_modules/") => {
            role_in_package(rest, trail)
        }
        // Before its version 3, the lock lists each workspace package a second time.
        ["dependencies", _, "requires", name] if trail.text_above(2, &["version"]).is_some_and(is_local) => {
            ValueRole::reference(name, false)
        }
        _ => ValueRole::Other,
    }
}

fn is_local(version: &str) -> bool {
    version.starts_with("file:") || version.starts_with("link:")
}

fn role_in_pnpm_lock(trail: Trail) -> ValueRole {
    match trail.names().as_slice() {
        ["importers", _, _, name, "specifier"] if trail.text_above(1, &["version"]).is_some_and(is_local) => {
            ValueRole::reference(name, true)
        }
        _ => ValueRole::Other,
    }
}

fn role_in_yarn_lock(trail: Trail) -> ValueRole {
    let names = trail.names();
    let resolution = trail.text_above(names.len().saturating_sub(1), &["resolution"]);
    let Some((own, _)) = resolution.and_then(|resolution| resolution.split_once("@workspace:")) else {
        return ValueRole::Other;
    };
    match names.as_slice() {
        [_, ""] => {
            ValueRole::Reference(Reference { package: own.to_owned(), lead: format!("{own}@"), is_linked: true })
        }
        [_, rest @ ..] => role_in_package(rest, trail),
        [] => ValueRole::Other,
    }
}

/// The lines of a YAML file that a program wrote, nested by their indentation. Yarn's key for a workspace
/// package lists the ranges that lead to it, so those become the first children of a node with no name.
fn outline(text: &str) -> Result<Node, Unreadable> {
    let mut open = vec![(0, Node::literal("", "{", 1))];
    for (line, content) in (1..).zip(text.lines()).filter(|(_, content)| !content.trim().is_empty()) {
        let depth = 1 + content.len() - content.trim_start().len();
        close_down_to(&mut open, depth);
        if open.len() == YAML_DEPTH {
            return Err(Unreadable(line));
        }
        let content = content.trim();
        let (key, value) = content.split_once(": ").unwrap_or((content.trim_end_matches(':'), ""));
        let [key, value] = [key, value].map(|part| part.trim_matches(['"', '\'']));
        let node = match depth == 1 && key.contains("@workspace:") {
            true => Node::text("", value, line).holding(key.split(", ").map(|range| Node::text("", range, line))),
            false => Node::text(key, value, line),
        };
        open.push((depth, node));
    }
    close_down_to(&mut open, 1);
    open.pop().map(|(_, document)| document).ok_or(Unreadable(1))
}

/// Moves each open node that is indented by `depth` or more into its parent.
fn close_down_to(open: &mut Vec<(usize, Node)>, depth: usize) {
    while let Some((_, closed)) = open.pop_if(|(own, _)| *own >= depth) {
        if let Some((_, parent)) = open.last_mut() {
            parent.children.push(closed);
        }
    }
}
