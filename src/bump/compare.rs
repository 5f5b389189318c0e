//! Holds each manifest against what it was.

use super::files::is_prose;
use super::format::{Ecosystem, Format, Reference, Role};
use super::node::{Node, Trail};
use super::parse::Unreadable;
use super::text::{Move, first_other_change};
use super::workspace::{Manifest, Workspace, parse};
use crate::error::Result;
use crate::versions::Version;

const OPERATORS: [&str; 7] = ["", "=", "==", "^", "~", "~=", ">="];

/// A manifest or a lock file that changed.
pub struct Edit {
    pub path: String,
    pub format: &'static Format,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// One file of a bump.
#[derive(Debug, Clone, PartialEq)]
pub struct Bumped {
    pub path: String,
    /// The old one and the new one, if it states a version of its own that moved.
    pub versions: Option<(String, String)>,
    /// No manifest moved, so those are the project's versions only if the tag says so.
    pub is_unconfirmed: bool,
}

impl Bumped {
    /// One that states no version of its own.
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

/// Holds each to the versions that the `manifests` moved, or else to the first that one of them raises.
pub fn compare_texts(edits: &[TextEdit], manifests: &[Bumped]) -> Result<Vec<Bumped>, NoBump> {
    let mut moves: Vec<_> =
        manifests.iter().filter_map(|each| each.versions.clone()).map(|(from, to)| Move { from, to }).collect();
    moves.dedup();
    let mut bumped: Vec<_> = edits.iter().map(|edit| Bumped::plain(&edit.path)).collect();
    let seen = |(index, edit): (usize, &TextEdit)| Some((index, Move::seen_in(&edit.old, &edit.new)?));
    if let Some((index, moved)) = edits.iter().enumerate().filter(|_| moves.is_empty()).find_map(seen) {
        (bumped[index].versions, bumped[index].is_unconfirmed) = (Some((moved.from.clone(), moved.to.clone())), true);
        moves.push(moved);
    }
    for TextEdit { path, old, new } in edits {
        // A document names the last release, where a manifest has gone on to a snapshot since.
        let is_to_new = |seen: &Move| is_prose(path) && moves.iter().any(|own| own.to == seen.to);
        let own = [moves.clone(), Vec::from_iter(Move::seen_in(old, new).filter(is_to_new))].concat();
        if let Some(line) = first_other_change(old, new, &own) {
            return Err(NoBump { path: path.clone(), line: Some(line), cause: Cause::MoreThanVersion });
        }
    }
    Ok(bumped)
}

/// The first dependency that takes its manifest's own version, and is no package of the workspace. A bump would move it.
pub fn foreign_follower(workspace: &Workspace) -> Option<NoBump> {
    let packages = workspace.by_name();
    workspace.0.iter().find_map(|(path, manifest)| {
        let mut followers = manifest.followers.iter();
        let (package, line) =
            followers.find(|(package, _)| !packages.contains_key(&(manifest.ecosystem, package.as_str())))?;
        Some(NoBump { path: path.clone(), line: Some(*line), cause: Cause::Dependency(package.clone()) })
    })
}

/// The first thing in a change that no bump would do.
#[derive(Debug, Clone, PartialEq)]
pub struct NoBump {
    pub path: String,
    pub line: Option<usize>,
    pub cause: Cause,
}

/// Why a change to one file is more than a bump.
#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    NotListed,
    /// It was added or removed, or is no longer the same kind of file.
    NotAnEdit,
    TooLarge,
    Unreadable,
    /// Each holds the key's name.
    Changed(String),
    Added(String),
    Removed(String),
    NotPlain(String),
    /// A line of a text file.
    MoreThanVersion,
    /// With no manifest, only the tag shows that the number is the project's version.
    NotTheVersion(String),
    /// It moves a dependency on this package, which is not the workspace's own or did not move so.
    Dependency(String),
}

impl NoBump {
    /// For a cause that lies on no one line.
    pub fn of_file(path: &str, cause: Cause) -> Self {
        Self { path: path.to_owned(), line: None, cause }
    }
}

/// A version that moved in a reference to another package.
struct Moved<'a> {
    path: &'a str,
    line: usize,
    ecosystem: Ecosystem,
    reference: Reference,
    operator: String,
    from: String,
    to: String,
}

/// `unchanged` reads the listed manifests that did not change. The outer error is its error.
pub fn compare_manifests(
    edits: &[Edit],
    unchanged: impl FnOnce() -> Result<Vec<(String, Vec<u8>)>>,
) -> Result<Result<Vec<Bumped>, NoBump>> {
    let (mut before, mut after) = (Workspace::default(), Workspace::default());
    let (mut bumped, mut moved) = (Vec::new(), Vec::new());
    for edit in edits {
        let mut comparison = Comparison { edit, versions: None, moved: &mut moved };
        let [old, new] = match comparison.run() {
            Ok(documents) => documents,
            Err(fault) => return Ok(Err(fault)),
        };
        bumped.push(Bumped { versions: comparison.versions, ..Bumped::plain(&edit.path) });
        before.0.extend(Manifest::of(edit.format, &old).map(|manifest| (edit.path.clone(), manifest)));
        after.0.extend(Manifest::of(edit.format, &new).map(|manifest| (edit.path.clone(), manifest)));
    }
    if first_foreign(&moved, &before, &after).is_some() {
        // A package may inherit its version, and so move with no edit of its own.
        for (path, bytes) in unchanged()? {
            for workspace in [&mut before, &mut after] {
                workspace.0.extend(Manifest::read(&path, &bytes).map(|manifest| (path.clone(), manifest)));
            }
        }
    }
    Ok(first_foreign(&moved, &before, &after).map_or(Ok(bumped), Err))
}

/// The first reference that did not simply follow one of the workspace's own packages.
fn first_foreign(moved: &[Moved], before: &Workspace, after: &Workspace) -> Option<NoBump> {
    let packages = after.by_name();
    let follows = |moved: &Moved| {
        let manifest = packages.get(&(moved.ecosystem, moved.reference.package.as_str()))?;
        let (was, is) = (before.version_in(manifest)?.version, after.version_in(manifest)?.version);
        // Cargo lets `1.4` stand for `1.4.2`.
        let names_it = is == moved.to || is.starts_with(&format!("{}.", moved.to));
        let led_to_it = *manifest != moved.path && was != is && admits(&moved.operator, &moved.from, &was);
        Some(names_it && (moved.reference.is_linked || led_to_it))
    };
    let foreign = moved.iter().find(|moved| follows(moved) != Some(true))?;
    let cause = Cause::Dependency(foreign.reference.package.clone());
    Some(NoBump { path: foreign.path.to_owned(), line: Some(foreign.line), cause })
}

/// Whether the range took in this version. If not, the tests ran on a published copy of the package.
fn admits(operator: &str, lowest: &str, version: &str) -> bool {
    let (Some(lowest), Some(version)) = (Version::parse(lowest), Version::parse(version)) else { return false };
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

/// One file's.
struct Comparison<'a, 'm> {
    edit: &'a Edit,
    versions: Option<(String, String)>,
    moved: &'m mut Vec<Moved<'a>>,
}

impl Comparison<'_, '_> {
    fn fault(&self, line: usize, cause: Cause) -> NoBump {
        NoBump { path: self.edit.path.clone(), line: Some(line), cause }
    }

    /// Gives the old document and the new one.
    fn run(&mut self) -> Result<[Node; 2], NoBump> {
        let Edit { path, format, old, new } = self.edit;
        let read = |bytes| parse(format, bytes).map_err(|Unreadable(line)| self.fault(line, Cause::Unreadable));
        let documents = [read(old)?, read(new)?];
        self.compare(&documents[0], &mut vec![&documents[1]])?;
        // All bytes that are not UTF-8 read alike.
        let invalid = |bytes: &[u8]| bytes.utf8_chunks().flat_map(|chunk| chunk.invalid().to_vec()).collect::<Vec<_>>();
        if invalid(old) != invalid(new) {
            return Err(NoBump::of_file(path, Cause::Unreadable));
        }
        Ok(documents)
    }

    /// `trail` ends with what `old` has become.
    fn compare(&mut self, old: &Node, trail: &mut Vec<&Node>) -> Result<(), NoBump> {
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
                        Some(gone) => Cause::Removed(name_of(&[new, gone])),
                        None => Cause::Added(name_of(trail)),
                    };
                    return Err(self.fault(child.line, cause));
                }
            }
            trail.pop();
        }
        match old_children.next() {
            Some(gone) => Err(self.fault(gone.line, Cause::Removed(name_of(&[new, gone])))),
            None => Ok(()),
        }
    }

    /// A package that had no version may get one.
    fn is_new_version(&self, node: &Node, trail: Trail) -> bool {
        let is_plain = node.children.is_empty() && node.as_text().and_then(Version::parse).is_some();
        is_plain && matches!((self.edit.format.role)(trail), Role::OwnVersion)
    }

    fn compare_values(&mut self, old: &Node, new: &Node, trail: Trail) -> Result<(), NoBump> {
        let (from, to) = (old.as_text().unwrap_or_default(), new.as_text().unwrap_or_default());
        match (self.edit.format.role)(trail) {
            Role::OwnVersion if Version::parse(from).is_some() && Version::parse(to).is_some() => {
                self.versions.get_or_insert((from.to_owned(), to.to_owned()));
                Ok(())
            }
            Role::OwnVersion => Err(self.fault(new.line, Cause::NotPlain(name_of(trail.0)))),
            Role::Reference(reference) => {
                let ranges = Range::parse(from, &reference.lead).zip(Range::parse(to, &reference.lead));
                let Some((from, to)) = ranges.filter(|(from, to)| from.start == to.start) else {
                    return Err(self.fault(new.line, Cause::Dependency(reference.package)));
                };
                self.moved.push(Moved {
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
            Role::Stamp if to.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:+/".contains(&byte)) => Ok(()),
            Role::Link(_) | Role::Stamp | Role::Other => Err(self.fault(new.line, Cause::Changed(name_of(trail.0)))),
        }
    }
}

/// The last of these that has a name.
fn name_of(nodes: &[&Node]) -> String {
    nodes.iter().rev().map(|node| node.name.clone()).find(|name| !name.is_empty()).unwrap_or_default()
}

/// As in `workspace:^1.4.0`.
struct Range<'a> {
    /// All before the version.
    start: &'a str,
    operator: &'a str,
    version: &'a str,
}

impl<'a> Range<'a> {
    fn parse(value: &'a str, lead: &str) -> Option<Self> {
        let rest = value.strip_prefix(lead)?;
        let (start, version) = rest.split_at(rest.find(|letter: char| letter.is_ascii_digit())?);
        let operator = start.trim_start_matches("workspace:").trim_start_matches("npm:").trim();
        Version::parse(version).filter(|_| OPERATORS.contains(&operator))?;
        Some(Self { start, operator, version })
    }
}

impl std::fmt::Display for NoBump {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.path)?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))?;
        match &self.cause {
            Cause::NotListed => write!(f, " is not in `release.bump`"),
            Cause::NotAnEdit => write!(f, " is new, is gone, or is not the plain file that it was"),
            Cause::TooLarge => write!(f, " is larger than the limit of {} MiB", super::files::MAX_BYTES >> 20),
            Cause::Unreadable => write!(f, " cannot be read"),
            Cause::Changed(key) => write!(f, " changes `{key}`"),
            Cause::Added(key) => write!(f, " adds `{key}`"),
            Cause::Removed(key) => write!(f, " removes `{key}`"),
            Cause::NotPlain(key) => write!(f, " changes `{key}` from or to more than a plain version"),
            Cause::MoreThanVersion => write!(f, " changes more than the project's version and a release date"),
            Cause::NotTheVersion(to) => write!(f, " moves a number to {to}, which is not the version of this release"),
            Cause::Dependency(name) => {
                write!(f, " changes the dependency {name}, while a bump may change only this project's own version")
            }
        }
    }
}
