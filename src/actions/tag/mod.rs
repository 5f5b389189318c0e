//! Makes a release tag, and publishes it.

mod create;
mod message;
mod publish;
mod version;

pub use create::{EntryStatus, Request, Tagged, create};
pub use publish::{Published, create_and_push};
