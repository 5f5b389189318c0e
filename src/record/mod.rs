//! Signed records, the keys that sign them, their stored formats, and their store in git.

pub mod chain;
pub mod decode;
pub mod entry;
pub mod envelope;
pub mod events;
pub mod facts;
mod format1;
pub mod key;
pub mod layout;
pub mod note;
mod note_folders;
pub mod notes;
pub mod outgoing;
pub mod outline;
pub mod peek;
pub mod public_key;
pub mod quorum;
pub mod sign_offs;
pub mod signers;
pub mod statement;
pub mod store;
pub mod union;
pub mod unseal;
pub mod verification_summary;
