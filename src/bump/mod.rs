//! Whether a change is a version bump: the project's own version, a release date, and the text of its changelogs.
//!
//! Nothing here reads git. Each ecosystem's file says where its manifests hold a version.

mod compare;
mod files;
mod format;
mod node;
mod parse;
mod text;
mod workspace;

mod cargo;
mod npm;
mod plain;
mod python;
mod xml_projects;

#[cfg(test)]
mod tests;

pub use compare::{
    BumpFault, BumpFaultCause, BumpedFile, ManifestEdit, TextEdit, compare_manifests, compare_texts, foreign_follower,
};
pub use files::{BumpFiles, FileKind, MAX_BYTES, is_named_changelog, kind_of};
pub use format::Ecosystem;
pub use text::{VersionMove, first_other_change};
pub use workspace::{Manifest, ManifestSet, StatedVersion};
