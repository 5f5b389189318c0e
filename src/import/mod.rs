//! Formats 1 and 2 have no ledger. This turns such a history into a start, so that there is one
//! engine and not two, and proves that start again in every audit.
//!
//! It only audits. It follows the links that the old decisions signed, by the rules of their day.
//! A tag that it cannot prove is left out, and is then judged like any other tag with no entry.

mod authority;
mod list;
mod passed_over;
mod prove;
mod roots;
mod withdrawals;

pub use list::{Imported, import};
pub use prove::{Proved, prove};

use std::sync::Arc;

use crate::error::Result;
use crate::record::note::Note;
use crate::release::{HistorySource, Tags};
use crate::repo::{Ancestry, Id};

/// What an old history is read from.
#[derive(Clone, Copy)]
pub struct OldSource<'a> {
    pub source: &'a dyn HistorySource,
    /// The ancestry of the commits, marked at each of `tags`.
    pub graph: &'a Ancestry,
    pub tags: &'a Tags,
    /// The clone's notes, or those that a start holds.
    pub notes: &'a dyn Fn(Id) -> Result<Arc<Note>>,
}
