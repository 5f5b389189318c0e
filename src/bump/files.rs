//! Which files a bump may touch, and how each is read.

use globset::{GlobSet, GlobSetBuilder};

use super::format::ManifestFormat;
use super::{cargo, npm, plain, python, xml_projects};
use crate::patterns::{glob, tidy};

/// The largest manifest or lock file that is read.
pub const MAX_BYTES: u64 = 32 << 20;

/// The names of changelogs and of their folders, in lower case and with only their letters.
#[rustfmt::skip]
const CHANGELOG_NAMES: [&str; 12] = [
    "changelog", "changelogs", "changelogd", "changes", "changeset", "history", "news", "newsfragments",
    "releasenotes", "releases", "relnotes", "whatsnew",
];
const PROSE_ENDINGS: [&str; 4] = ["md", "markdown", "rst", "adoc"];

/// What a bump may change in a file.
#[derive(Clone, Copy)]
pub enum FileKind {
    /// In a manifest or a lock file, only the versions that its structure gives to the project may change.
    Manifest(&'static ManifestFormat),
    /// Any text may change.
    Changelog,
    /// Only the project's version, wherever it stands, and a release date may change.
    Text,
}

/// Whether it names a changelog, as `CHANGELOG`, `release-notes` and `CHANGES-1.x` do, and `change-owner` and
/// `newsletter` do not.
fn is_changelog_word(name: &str) -> bool {
    let words: Vec<_> = name.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_listed = |word: &str| CHANGELOG_NAMES.contains(&word.to_lowercase().as_str());
    is_listed(&words.concat())
        || words.first().is_some_and(|first| ["changelog", "changes"].contains(&&*first.to_lowercase()))
}

/// Whether the file's own name is a changelog's, whatever its case and ending.
pub fn is_named_changelog(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    is_changelog_word(name.rsplit_once('.').map_or(name, |(stem, _)| stem))
}

/// Whether it is a document that no program runs.
pub fn is_prose(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| PROSE_ENDINGS.contains(&ending.to_lowercase().as_str()))
}

/// Tells a file's kind by its name. A document is a changelog if it, or a folder around it, is named like one.
pub fn kind_of(path: &str) -> FileKind {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let format = match (name.as_str(), ending) {
        ("package.json", _) => &npm::MANIFEST,
        ("package-lock.json" | "npm-shrinkwrap.json", _) => &npm::JSON_LOCK,
        ("bun.lock", _) => &npm::BUN_LOCK,
        ("pnpm-lock.yaml", _) => &npm::PNPM_LOCK,
        ("yarn.lock", _) => &npm::YARN_LOCK,
        ("cargo.toml", _) => &cargo::MANIFEST,
        ("cargo.lock", _) => &cargo::LOCK,
        ("pyproject.toml", _) => &python::MANIFEST,
        ("uv.lock", _) => &python::UV_LOCK,
        ("pom.xml", _) => &xml_projects::POM,
        ("directory.build.props", _) | (_, "csproj" | "fsproj" | "vbproj") => &xml_projects::DOTNET,
        ("gradle.properties", _) => &plain::PROPERTIES,
        ("version" | "version.txt" | ".version", _) => &plain::VERSION_FILE,
        (_, "" | "txt") if is_named_changelog(path) => return FileKind::Changelog,
        _ if is_prose(path) && (is_named_changelog(path) || path.split('/').any(is_changelog_word)) => {
            return FileKind::Changelog;
        }
        _ => return FileKind::Text,
    };
    FileKind::Manifest(format)
}

/// The files that `release.bump` lists. Its patterns start at the top of the repository.
#[derive(Clone, Default)]
pub struct BumpFiles {
    patterns: GlobSet,
    /// Set for a release from before the ledger, which is judged by the rules of its day.
    pub is_of_format_2: bool,
}

impl BumpFiles {
    /// A pattern that does not parse lists nothing.
    pub fn new(patterns: &[String]) -> Self {
        let mut builder = GlobSetBuilder::new();
        // Loading the criteria refuses any pattern that does not parse.
        for pattern in patterns.iter().filter_map(|pattern| glob(tidy(pattern).trim_start_matches('/')).ok()) {
            builder.add(pattern);
        }
        Self { patterns: builder.build().unwrap_or_default(), is_of_format_2: false }
    }

    /// The list as format 2 read it: any listed document was a changelog, and no other text file could be listed.
    pub fn of_format_2(patterns: &[String]) -> Self {
        Self { is_of_format_2: true, ..Self::new(patterns) }
    }

    /// True if there is no pattern, so that no file may be bumped.
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// `None` for a file that is not listed.
    pub fn kind_of(&self, path: &str) -> Option<FileKind> {
        let kind = self.patterns.is_match(path).then(|| kind_of(path))?;
        if !self.is_of_format_2 || !matches!(kind, FileKind::Text) {
            return Some(kind);
        }
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let starts_as_changelog = ["change", "history", "news", "release"].iter().any(|start| name.starts_with(start));
        let is_plain_text = !name.trim_end_matches(".txt").contains('.');
        let was_changelog = is_prose(path) || (starts_as_changelog && is_plain_text);
        was_changelog.then_some(FileKind::Changelog)
    }

    /// Whether the file is listed.
    pub fn has(&self, path: &str) -> bool {
        self.kind_of(path).is_some()
    }
}
