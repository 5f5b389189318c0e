//! Finds, hashes and streams files. It knows no format.

mod ahead;
pub mod facts;
pub mod file;
pub mod format;
mod kind;
pub mod limits;
pub mod lines;
mod moved;
pub mod pack;
pub mod past;
pub mod provenance;
pub mod report;
pub mod search;
mod select;
pub mod stream;
pub mod table;
mod tree;
pub mod workbook;
pub mod xml;
pub mod xml_records;

pub use file::hash_file;
pub use kind::{EvidenceRole, Patterns, RoleDeclaration};
pub use search::{matcher, walk};
pub use select::{Origin, Picked, Selection, stored_name};
pub use tree::{Tree, blob_reader};
