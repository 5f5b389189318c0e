//! Finds the packages of a workspace that have tags of their own.

use std::collections::{BTreeMap, BTreeSet};

use super::release_keys::{VersionTag, is_own_code};
use crate::bump::{Ecosystem, ManifestSet};

/// What may stand between a package's name and its version.
const JOINTS: [&str; 8] = ["@", "@v", "-v", "-", "/v", "/", "_v", "_"];

/// A package that gets a project, because it has tags of its own or will get them.
pub struct TaggedPackage {
    /// The project's name, which is fit for a file's name.
    pub project: String,
    pub name: String,
    /// What stands before the version in its tags.
    pub prefix: String,
    /// Its own folder, then those of the packages that it uses.
    pub folders: Vec<String>,
}

/// A folder with a manifest.
struct Member<'a> {
    manifest: &'a str,
    folder: &'a str,
    name: &'a str,
    is_private: bool,
}

/// How a tag's prefix is made of a package's name.
#[derive(Clone, Copy)]
struct TagScheme {
    spelling: Spelling,
    joint: &'static str,
}

/// How a tag names the package `@shop/web` in `packages/web`.
#[derive(Clone, Copy)]
enum Spelling {
    /// `@shop/web`
    FullName,
    /// `web`
    ShortName,
    /// `packages/web`
    FolderPath,
    /// `web`, whatever the package is called.
    FolderName,
}

const SPELLINGS: [Spelling; 4] = [Spelling::FullName, Spelling::ShortName, Spelling::FolderPath, Spelling::FolderName];

impl<'a> Member<'a> {
    /// The name without its scope or group: `web`, for `@shop/web` and for `com.shop:web`.
    fn short_name(&self) -> &'a str {
        self.name.rsplit(['/', ':']).next().unwrap_or(self.name)
    }

    fn prefix(&self, scheme: TagScheme) -> String {
        let name = match scheme.spelling {
            Spelling::FullName => self.name,
            Spelling::ShortName => self.short_name(),
            Spelling::FolderPath => self.folder,
            Spelling::FolderName => self.folder.rsplit('/').next().unwrap_or(self.folder),
        };
        format!("{name}{}", scheme.joint)
    }

    /// A key that is the same for packages that lie side by side, and have the same kind of manifest.
    fn family(&self) -> (&'a str, &'a str) {
        (self.folder.rsplit_once('/').map_or("", |(outer, _)| outer), &self.manifest[self.folder.len()..])
    }
}

fn members<'a>(workspace: &'a ManifestSet, paths: &[&'a str]) -> Vec<Member<'a>> {
    let mut members = Vec::new();
    for &manifest in paths.iter().filter(|path| is_own_code(path)) {
        let Some((folder, file)) = manifest.rsplit_once('/') else { continue };
        let read = workspace.0.get(manifest);
        // Go names a module's tags after its folder.
        let name = if file == "go.mod" { Some(folder) } else { read.and_then(|read| read.name()) };
        let is_private = read.is_some_and(|read| read.is_private());
        members.extend(name.map(|name| Member { manifest, folder, name, is_private }));
    }
    members
}

/// The packages that have tags, and the published ones beside them, which will get such tags.
pub fn find(workspace: &ManifestSet, paths: &[&str], tags: &[VersionTag]) -> Vec<TaggedPackage> {
    let members = members(workspace, paths);
    let mut ages = BTreeMap::new();
    for (age, tag) in tags.iter().enumerate() {
        ages.entry(tag.prefix.as_str()).or_insert(age);
    }
    let newest_scheme = |member: &Member| {
        let schemes = SPELLINGS.into_iter().flat_map(|spelling| JOINTS.map(|joint| TagScheme { spelling, joint }));
        let used = schemes.filter_map(|scheme| Some((ages.get(member.prefix(scheme).as_str())?, scheme)));
        used.min_by_key(|(age, _)| **age).map(|(_, scheme)| scheme)
    };
    let families: BTreeMap<_, _> =
        members.iter().filter_map(|member| Some((member.family(), newest_scheme(member)?))).collect();
    let (by_name, mut packages) = (workspace.by_name(), Vec::<TaggedPackage>::new());
    for member in &members {
        let of_family = families.get(&member.family()).copied().filter(|_| !member.is_private);
        let Some(prefix) = newest_scheme(member).or(of_family).map(|scheme| member.prefix(scheme)) else { continue };
        let is_shared = members.iter().filter(|other| other.short_name() == member.short_name()).count() > 1;
        let project = file_name_for(if is_shared { member.folder } else { member.short_name() });
        if packages.iter().all(|known| known.prefix != prefix && !known.project.eq_ignore_ascii_case(&project)) {
            let name = member.name.rsplit(':').next().unwrap_or(member.name).to_owned();
            packages.push(TaggedPackage { project, name, prefix, folders: folders_used(member, workspace, &by_name) });
        }
    }
    packages
}

fn file_name_for(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "-")
}

/// The member's folder and those of the packages that it uses, since a change in any is a change in what it ships.
fn folders_used(
    member: &Member,
    workspace: &ManifestSet,
    by_name: &foldhash::HashMap<(Ecosystem, &str), &str>,
) -> Vec<String> {
    let (mut seen, mut pending) = (BTreeSet::from([member.manifest]), vec![member.manifest]);
    while let Some(path) = pending.pop() {
        let Some(manifest) = workspace.0.get(path) else { continue };
        let used = manifest.needs.iter().filter_map(|name| by_name.get(&(manifest.ecosystem, name.as_str())).copied());
        pending.extend(used.filter(|&path| seen.insert(path)));
    }
    // A parent's folder would take in all of its modules.
    let others = seen.into_iter().filter_map(|path| Some(path.rsplit_once('/')?.0));
    let others = others.filter(|folder| !format!("{}/", member.folder).starts_with(&format!("{folder}/")));
    [member.folder].into_iter().chain(others).map(str::to_owned).collect()
}
