//! Which files a bump may touch, and how each is read.

use globset::{GlobSet, GlobSetBuilder};

use super::format::Format;
use super::{cargo, npm, plain, python, xml_projects};
use crate::patterns::{glob, tidy};

/// Of one manifest or lock file.
pub const MAX_BYTES: u64 = 32 << 20;

const CHANGELOG_NAMES: [&str; 5] = ["change", "history", "news", "release-notes", "release_notes"];
const PROSE_ENDINGS: [&str; 4] = ["md", "markdown", "rst", "adoc"];

/// What a bump may change in a file: only versions, or any text.
#[derive(Clone, Copy)]
pub enum FileKind {
    /// Or a lock file.
    Manifest(&'static Format),
    Changelog,
}

/// Whether the file's name starts like `CHANGES`, `NEWS` and the like, whatever its case and ending.
pub fn is_named_changelog(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    CHANGELOG_NAMES.iter().any(|start| name.starts_with(start))
}

/// By the file's name. `requirements.txt` is no changelog, so a `.txt` file must be named like one.
pub fn kind_of(path: &str) -> Option<FileKind> {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let format = match (name.as_str(), ending) {
        ("package.json", _) => &npm::MANIFEST,
        ("package-lock.json" | "npm-shrinkwrap.json" | "bun.lock", _) => &npm::JSON_LOCK,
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
        (_, "" | "txt") if is_named_changelog(&name) => return Some(FileKind::Changelog),
        _ => return PROSE_ENDINGS.contains(&ending).then_some(FileKind::Changelog),
    };
    Some(FileKind::Manifest(format))
}

/// The files that `release.bump` lists. Its patterns start at the top of the repository.
#[derive(Clone, Default)]
pub struct Listed(GlobSet);

impl Listed {
    /// A pattern that does not parse lists nothing.
    pub fn new(patterns: &[String]) -> Self {
        let mut builder = GlobSetBuilder::new();
        // Loading the criteria refuses any pattern that does not parse.
        for pattern in patterns.iter().filter_map(|pattern| glob(tidy(pattern).trim_start_matches('/')).ok()) {
            builder.add(pattern);
        }
        Self(builder.build().unwrap_or_default())
    }

    /// True if there is no pattern, so that no file may be bumped.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `None` for a file that is not listed.
    pub fn kind_of(&self, path: &str) -> Option<FileKind> {
        self.0.is_match(path).then(|| kind_of(path))?
    }

    /// Whether a pattern matches it, and it is a manifest, a lock file or a changelog.
    pub fn has(&self, path: &str) -> bool {
        self.kind_of(path).is_some()
    }
}
