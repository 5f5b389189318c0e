//! Makes a history of a snapshot.

use std::rc::Rc;

use super::adoption::tags_that_keep_class;
use super::history::History;
use super::settle::settle_all;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::repo::Id;

/// The inner error holds rival roots, between which only a person can choose.
pub fn load(snapshot: Snapshot<'_>) -> Result<Result<History<'_>, Vec<Id>>> {
    let snapshot = Rc::new(snapshot);
    let history = match settle_all(snapshot.clone(), Vec::new())? {
        Ok(history) => history,
        rivals => return Ok(rivals),
    };
    // Only trusted records can say which tags keep an older class, so those take a second pass.
    let kept_class = tags_that_keep_class(&history)?;
    if kept_class.is_empty() { Ok(Ok(history)) } else { settle_all(snapshot, kept_class) }
}
