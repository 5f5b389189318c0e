//! Maven's pom.xml, and the project files of .NET.

use super::format::{DeclaredPackage, Ecosystem, ManifestFormat, ValueRole, VersionOnLine};
use super::node::{Node, Trail};
use super::parse;

const DOTNET_VERSIONS: [&str; 6] =
    ["Version", "VersionPrefix", "PackageVersion", "AssemblyVersion", "FileVersion", "InformationalVersion"];

pub(super) const POM: ManifestFormat =
    ManifestFormat { ecosystem: Ecosystem::Maven, parse: parse::xml, role: role_in_pom, package: Some(maven_package) };
/// C#, F# and Visual Basic projects, and `Directory.Build.props`. No dependency in them may move.
pub const DOTNET: ManifestFormat = ManifestFormat {
    ecosystem: Ecosystem::Other,
    parse: parse::xml,
    role: role_in_dotnet,
    package: Some(dotnet_package),
};

fn group(document: &Node) -> &str {
    let stated = document.text_at(&["project", "groupId"]);
    stated.or(document.text_at(&["project", "parent", "groupId"])).unwrap_or_default()
}

fn maven_package(document: &Node) -> DeclaredPackage {
    let name = document.text_at(&["project", "artifactId"]).map(|artifact| format!("{}:{artifact}", group(document)));
    let own = VersionOnLine::at(document, &["project", "version"]);
    let mut version = own.or(VersionOnLine::at(document, &["project", "parent", "version"]));
    if version.as_ref().is_some_and(|stated| stated.text.starts_with("${revision}")) {
        version = VersionOnLine::at(document, &["project", "properties", "revision"]);
    }
    DeclaredPackage { name, version, ..DeclaredPackage::default() }
}

fn role_in_pom(trail: Trail) -> ValueRole {
    let names = trail.names();
    let package = || {
        let own_group = trail.above(names.len(), &[]).map_or("", group);
        let group = trail.text_above(1, &["groupId"]).unwrap_or_default().replace("${project.groupId}", own_group);
        format!("{group}:{}", trail.text_above(1, &["artifactId"]).unwrap_or_default())
    };
    match names[..] {
        ["project", "version"] | ["project", "properties", "revision"] => ValueRole::OwnVersion,
        ["project", "scm", "tag"] | ["project", "properties", "project.build.outputTimestamp"] => ValueRole::Stamp,
        ["project", "parent", "version"] | [.., "dependency" | "plugin", "version"] => {
            ValueRole::reference(&package(), false)
        }
        [.., "dependency", "artifactId"] => ValueRole::Link(package()),
        _ => ValueRole::Other,
    }
}

fn dotnet_package(document: &Node) -> DeclaredPackage {
    let sections = document.get(&["Project"]).into_iter().flat_map(|project| &project.children);
    let mut groups = sections.filter(|section| section.name == "PropertyGroup");
    let version = groups
        .find_map(|group| VersionOnLine::at(group, &["Version"]).or(VersionOnLine::at(group, &["VersionPrefix"])));
    DeclaredPackage { version, ..DeclaredPackage::default() }
}

fn role_in_dotnet(trail: Trail) -> ValueRole {
    match trail.names()[..] {
        ["Project", "PropertyGroup", name] if DOTNET_VERSIONS.contains(&name) => ValueRole::OwnVersion,
        _ => ValueRole::Other,
    }
}
