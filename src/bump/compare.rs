//! Holds each manifest against what it was.

use super::files::is_prose;
use super::format::{Ecosystem, ManifestFormat, Reference, ValueRole};
use super::node::{Node, Trail};
use super::parse::Unreadable;
use super::text::{VersionMove, first_other_change};
use super::workspace::{Follower, Manifest, ManifestSet, parse};
use crate::error::Result;
use crate::versions::Version;

const OPERATORS: [&str; 7] = ["", "=", "==", "^", "~", "~=", ">="];

/// A manifest or a lock file that changed.
pub struct ManifestEdit {
    pub path: String,
    pub format: &'static ManifestFormat,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// One file of a bump.
#[derive(Debug, Clone, PartialEq)]
pub struct BumpedFile {
    pub path: String,
    /// The old version and the new one, if the file states a version of its own that moved.
    pub versions: Option<(String, String)>,
    /// No manifest moved, so `versions` are the project's only if the tag says so.
    pub is_unconfirmed: bool,
}

impl BumpedFile {
    /// A file that states no version of its own.
    pub fn plain(path: &str) -> Self {
        Self { path: path.to_owned(), versions: None, is_unconfirmed: false }
    }
}

/// A listed text file that changed.
pub struct TextEdit {
    pub path: String,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// Checks that each text file moves only the versions that the `manifests` moved. If those moved none, the first
/// version that a text file raises is taken for the project's.
pub fn compare_texts(edits: &[TextEdit], manifests: &[BumpedFile]) -> Result<Vec<BumpedFile>, BumpFault> {
    let mut moves: Vec<_> =
        manifests.iter().filter_map(|each| each.versions.clone()).map(|(from, to)| VersionMove { from, to }).collect();
    moves.dedup();
    let mut bumped: Vec<_> = edits.iter().map(|edit| BumpedFile::plain(&edit.path)).collect();
    if moves.is_empty() {
        for (edit, file) in edits.iter().zip(&mut bumped) {
            let Some(moved) = VersionMove::seen_in(&edit.old, &edit.new) else { continue };
            file.versions = Some((moved.from.clone(), moved.to.clone()));
            file.is_unconfirmed = true;
            moves.push(moved);
            break;
        }
    }
    for TextEdit { path, old, new } in edits {
        let mut allowed = moves.clone();
        // A document names the last release, where a manifest has gone on to a snapshot since.
        if let Some(seen) = VersionMove::seen_in(old, new)
            && is_prose(path)
            && moves.iter().any(|known| known.to == seen.to)
        {
            allowed.push(seen);
        }
        if let Some(line) = first_other_change(old, new, &allowed) {
            return Err(BumpFault { path: path.clone(), line: Some(line), cause: BumpFaultCause::MoreThanVersion });
        }
    }
    Ok(bumped)
}

/// The first dependency that takes its manifest's own version, and is no package of the workspace. A bump would move it.
pub fn foreign_follower(workspace: &ManifestSet) -> Option<BumpFault> {
    let packages = workspace.by_name();
    workspace.0.iter().find_map(|(path, manifest)| {
        let is_foreign =
            |follower: &&Follower| !packages.contains_key(&(manifest.ecosystem, follower.package.as_str()));
        let Follower { package, line } = manifest.followers.iter().find(is_foreign)?;
        Some(BumpFault { path: path.clone(), line: Some(*line), cause: BumpFaultCause::Dependency(package.clone()) })
    })
}

/// The first thing in a change that no bump would do.
#[derive(Debug, Clone, PartialEq)]
pub struct BumpFault {
    pub path: String,
    pub line: Option<usize>,
    pub cause: BumpFaultCause,
}

/// Why a change to one file is more than a bump.
#[derive(Debug, Clone, PartialEq)]
pub enum BumpFaultCause {
    NotListed,
    /// It was added or removed, or is no longer the same kind of file.
    NotAnEdit,
    TooLarge,
    Unreadable,
    /// A value changed. This cause and the next three hold the name of the key.
    Changed(String),
    Added(String),
    Removed(String),
    /// The package's own version was, or has become, something other than a plain version.
    NotPlain(String),
    /// A line of a text file changes more than the version and a release date.
    MoreThanVersion,
    /// With no manifest, only the tag shows that the number is the project's version.
    NotTheVersion(String),
    /// It moves a dependency on this package, which is not the workspace's own or did not move so.
    Dependency(String),
}

impl BumpFault {
    /// A fault of the whole file, which has no line.
    pub fn of_file(path: &str, cause: BumpFaultCause) -> Self {
        Self { path: path.to_owned(), line: None, cause }
    }
}

/// A version that moved in a reference to another package.
struct MovedReference<'a> {
    path: &'a str,
    line: usize,
    ecosystem: Ecosystem,
    reference: Reference,
    operator: String,
    from: String,
    to: String,
}

/// Checks that the edits move only the versions of the workspace's own packages. `unchanged` reads the listed manifests
/// that did not change, and the outer error is the one that it gives.
pub fn compare_manifests(
    edits: &[ManifestEdit],
    unchanged: impl FnOnce() -> Result<Vec<(String, Vec<u8>)>>,
) -> Result<Result<Vec<BumpedFile>, BumpFault>> {
    let (mut before, mut after) = (ManifestSet::default(), ManifestSet::default());
    let (mut bumped, mut moved) = (Vec::new(), Vec::new());
    for edit in edits {
        let mut comparison = FileComparison { edit, versions: None, moved: &mut moved };
        let [old, new] = match comparison.run() {
            Ok(documents) => documents,
            Err(fault) => return Ok(Err(fault)),
        };
        bumped.push(BumpedFile { versions: comparison.versions, ..BumpedFile::plain(&edit.path) });
        before.0.extend(Manifest::of(edit.format, &old).map(|manifest| (edit.path.clone(), manifest)));
        after.0.extend(Manifest::of(edit.format, &new).map(|manifest| (edit.path.clone(), manifest)));
    }
    if first_foreign_move(&moved, &before, &after).is_some() {
        // A package may inherit its version, and so move with no edit of its own.
        for (path, bytes) in unchanged()? {
            for workspace in [&mut before, &mut after] {
                workspace.0.extend(Manifest::read(&path, &bytes).map(|manifest| (path.clone(), manifest)));
            }
        }
    }
    Ok(first_foreign_move(&moved, &before, &after).map_or(Ok(bumped), Err))
}

/// The first reference that did not simply follow one of the workspace's own packages.
fn first_foreign_move(moved: &[MovedReference], before: &ManifestSet, after: &ManifestSet) -> Option<BumpFault> {
    let packages = after.by_name();
    let follows_own_package = |moved: &MovedReference| {
        let Some(manifest) = packages.get(&(moved.ecosystem, moved.reference.package.as_str())) else { return false };
        let (Some(old), Some(new)) = (before.version_in(manifest), after.version_in(manifest)) else { return false };
        // Cargo lets `1.4` stand for `1.4.2`.
        let names_new_version = new.version == moved.to || new.version.starts_with(&format!("{}.", moved.to));
        if !names_new_version {
            return false;
        }
        if moved.reference.is_linked {
            return true;
        }
        let is_other_package = *manifest != moved.path;
        let has_moved = old.version != new.version;
        is_other_package && has_moved && admits(&moved.operator, &moved.from, &old.version)
    };
    let foreign = moved.iter().find(|moved| !follows_own_package(moved))?;
    let cause = BumpFaultCause::Dependency(foreign.reference.package.clone());
    Some(BumpFault { path: foreign.path.to_owned(), line: Some(foreign.line), cause })
}

/// Whether the range took in this version. If not, the tests ran on a published copy of the package.
fn admits(operator: &str, lowest: &str, version: &str) -> bool {
    let (Some(lowest), Some(version)) = (Version::parse(lowest), Version::parse(version)) else { return false };
    // So many numbers, from the first, must be those of `lowest`.
    let fixed = match operator {
        ">=" => 0,
        "^" => lowest.numbers.iter().take_while(|&&number| number == 0).count() + 1,
        "~" => 2,
        "~=" => lowest.numbers.len() - 1,
        _ => return lowest == version,
    };
    lowest.compare_numbers(&version).is_le()
        && lowest.numbers.iter().zip(&version.numbers).take(fixed).all(|(a, b)| a == b)
}

/// Compares one manifest or lock file with what it was.
struct FileComparison<'a, 'm> {
    edit: &'a ManifestEdit,
    /// The old and the new version of the file's own package, once they are found to differ.
    versions: Option<(String, String)>,
    /// The references that moved, in this file and in those compared before it.
    moved: &'m mut Vec<MovedReference<'a>>,
}

impl FileComparison<'_, '_> {
    fn fault(&self, line: usize, cause: BumpFaultCause) -> BumpFault {
        BumpFault { path: self.edit.path.clone(), line: Some(line), cause }
    }

    /// Parses and compares both sides. Returns the old document and the new one.
    fn run(&mut self) -> Result<[Node; 2], BumpFault> {
        let ManifestEdit { path, format, old, new } = self.edit;
        let read =
            |bytes| parse(format, bytes).map_err(|Unreadable(line)| self.fault(line, BumpFaultCause::Unreadable));
        let documents = [read(old)?, read(new)?];
        self.compare(&documents[0], &mut vec![&documents[1]])?;
        // All bytes that are not UTF-8 read alike.
        let invalid = |bytes: &[u8]| bytes.utf8_chunks().flat_map(|chunk| chunk.invalid().to_vec()).collect::<Vec<_>>();
        if invalid(old) != invalid(new) {
            return Err(BumpFault::of_file(path, BumpFaultCause::Unreadable));
        }
        Ok(documents)
    }

    /// Compares a node and all below it with its new form, which is the last node of `trail`.
    fn compare(&mut self, old: &Node, trail: &mut Vec<&Node>) -> Result<(), BumpFault> {
        let Some(&new) = trail.last() else { return Ok(()) };
        if old.value != new.value {
            self.compare_values(old, new, Trail(trail))?;
        }
        let mut old_children = old.children.iter().peekable();
        for (index, child) in new.children.iter().enumerate() {
            trail.push(child);
            match old_children.next_if(|was| was.name == child.name) {
                Some(was) => self.compare(was, trail)?,
                None if self.is_new_version(child, Trail(trail)) => {}
                None => {
                    let is_gone = |was: &&&Node| new.children[index..].iter().all(|later| later.name != was.name);
                    let cause = match old_children.peek().filter(is_gone) {
                        Some(gone) => BumpFaultCause::Removed(name_of(&[new, gone])),
                        None => BumpFaultCause::Added(name_of(trail)),
                    };
                    return Err(self.fault(child.line, cause));
                }
            }
            trail.pop();
        }
        match old_children.next() {
            Some(gone) => Err(self.fault(gone.line, BumpFaultCause::Removed(name_of(&[new, gone])))),
            None => Ok(()),
        }
    }

    /// Whether an added node is the package's own version. A package that had no version may get one.
    fn is_new_version(&self, node: &Node, trail: Trail) -> bool {
        let is_plain = node.children.is_empty() && node.as_text().and_then(Version::parse).is_some();
        is_plain && matches!((self.edit.format.role)(trail), ValueRole::OwnVersion)
    }

    fn compare_values(&mut self, old: &Node, new: &Node, trail: Trail) -> Result<(), BumpFault> {
        let (from, to) = (old.as_text().unwrap_or_default(), new.as_text().unwrap_or_default());
        match (self.edit.format.role)(trail) {
            ValueRole::OwnVersion if Version::parse(from).is_some() && Version::parse(to).is_some() => {
                self.versions.get_or_insert((from.to_owned(), to.to_owned()));
                Ok(())
            }
            ValueRole::OwnVersion => Err(self.fault(new.line, BumpFaultCause::NotPlain(name_of(trail.0)))),
            ValueRole::Reference(reference) => {
                let ranges = VersionRange::parse(from, &reference.lead).zip(VersionRange::parse(to, &reference.lead));
                let Some((from, to)) = ranges.filter(|(from, to)| from.prefix == to.prefix) else {
                    return Err(self.fault(new.line, BumpFaultCause::Dependency(reference.package)));
                };
                self.moved.push(MovedReference {
                    path: &self.edit.path,
                    line: new.line,
                    ecosystem: self.edit.format.ecosystem,
                    reference,
                    operator: to.operator.to_owned(),
                    from: from.version.to_owned(),
                    to: to.version.to_owned(),
                });
                Ok(())
            }
            ValueRole::Stamp if to.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:+/".contains(&byte)) => {
                Ok(())
            }
            ValueRole::Link(_) | ValueRole::Stamp | ValueRole::Other => {
                Err(self.fault(new.line, BumpFaultCause::Changed(name_of(trail.0))))
            }
        }
    }
}

/// The name of the last node that has one. The items of a list have none.
fn name_of(nodes: &[&Node]) -> String {
    nodes.iter().rev().map(|node| node.name.clone()).find(|name| !name.is_empty()).unwrap_or_default()
}

/// The versions that a reference accepts, as in `workspace:^1.4.0`.
struct VersionRange<'a> {
    /// All that stands before the version, such as `workspace:^`.
    prefix: &'a str,
    operator: &'a str,
    version: &'a str,
}

impl<'a> VersionRange<'a> {
    fn parse(value: &'a str, lead: &str) -> Option<Self> {
        let rest = value.strip_prefix(lead)?;
        let (prefix, version) = rest.split_at(rest.find(|letter: char| letter.is_ascii_digit())?);
        let operator = prefix.trim_start_matches("workspace:").trim_start_matches("npm:").trim();
        Version::parse(version).filter(|_| OPERATORS.contains(&operator))?;
        Some(Self { prefix, operator, version })
    }
}

impl std::fmt::Display for BumpFault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.path)?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))?;
        match &self.cause {
            BumpFaultCause::NotListed => write!(f, " is not in `release.bump`"),
            BumpFaultCause::NotAnEdit => write!(f, " is new, is gone, or is not the plain file that it was"),
            BumpFaultCause::TooLarge => write!(f, " is larger than the limit of {} MiB", super::files::MAX_BYTES >> 20),
            BumpFaultCause::Unreadable => write!(f, " cannot be read"),
            BumpFaultCause::Changed(key) => write!(f, " changes `{key}`"),
            BumpFaultCause::Added(key) => write!(f, " adds `{key}`"),
            BumpFaultCause::Removed(key) => write!(f, " removes `{key}`"),
            BumpFaultCause::NotPlain(key) => write!(f, " changes `{key}` from or to more than a plain version"),
            BumpFaultCause::MoreThanVersion => write!(f, " changes more than the project's version and a release date"),
            BumpFaultCause::NotTheVersion(to) => {
                write!(f, " moves a number to {to}, which is not the version of this release")
            }
            BumpFaultCause::Dependency(name) => {
                write!(f, " changes the dependency {name}, while a bump may change only this project's own version")
            }
        }
    }
}
