//! Maven's pom.xml, and the project files of .NET.

use super::format::{Ecosystem, Format, Package, Role, Stated};
use super::node::{Node, Trail};
use super::parse;

const DOTNET_VERSIONS: [&str; 6] =
    ["Version", "VersionPrefix", "PackageVersion", "AssemblyVersion", "FileVersion", "InformationalVersion"];

pub(super) const POM: Format =
    Format { ecosystem: Ecosystem::Maven, parse: parse::xml, role: role_in_pom, package: Some(maven_package) };
/// C#, F# and Visual Basic projects, and `Directory.Build.props`. No dependency in them may move.
pub const DOTNET: Format =
    Format { ecosystem: Ecosystem::Other, parse: parse::xml, role: role_in_dotnet, package: Some(dotnet_package) };

fn group(document: &Node) -> &str {
    let stated = document.text_at(&["project", "groupId"]);
    stated.or(document.text_at(&["project", "parent", "groupId"])).unwrap_or_default()
}

fn maven_package(document: &Node) -> Package {
    let name = document.text_at(&["project", "artifactId"]).map(|artifact| format!("{}:{artifact}", group(document)));
    let own = Stated::at(document, &["project", "version"]);
    let mut version = own.or(Stated::at(document, &["project", "parent", "version"]));
    if version.as_ref().is_some_and(|stated| stated.text.starts_with("${revision}")) {
        version = Stated::at(document, &["project", "properties", "revision"]);
    }
    Package { name, version, ..Package::default() }
}

fn role_in_pom(trail: Trail) -> Role {
    let names = trail.names();
    let package = || {
        let own_group = trail.above(names.len(), &[]).map_or("", group);
        let group = trail.text_above(1, &["groupId"]).unwrap_or_default().replace("${project.groupId}", own_group);
        format!("{group}:{}", trail.text_above(1, &["artifactId"]).unwrap_or_default())
    };
    match names[..] {
        ["project", "version"] | ["project", "properties", "revision"] => Role::OwnVersion,
        ["project", "scm", "tag"] | ["project", "properties", "project.build.outputTimestamp"] => Role::Stamp,
        ["project", "parent", "version"] | [.., "dependency" | "plugin", "version"] => {
            Role::reference(&package(), false)
        }
        [.., "dependency", "artifactId"] => Role::Link(package()),
        _ => Role::Other,
    }
}

fn dotnet_package(document: &Node) -> Package {
    let sections = document.get(&["Project"]).into_iter().flat_map(|project| &project.children);
    let mut groups = sections.filter(|section| section.name == "PropertyGroup");
    let version = groups.find_map(|group| Stated::at(group, &["Version"]).or(Stated::at(group, &["VersionPrefix"])));
    Package { version, ..Package::default() }
}

fn role_in_dotnet(trail: Trail) -> Role {
    match trail.names()[..] {
        ["Project", "PropertyGroup", name] if DOTNET_VERSIONS.contains(&name) => Role::OwnVersion,
        _ => Role::Other,
    }
}
