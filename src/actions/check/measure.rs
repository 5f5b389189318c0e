//! What changed in the working tree. The projects of one command share what git has answered.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use crate::actions::bump::InCheckout;
use crate::bump::BumpFiles;
use crate::error::Result;
use crate::gates::Changes;
use crate::repo::{Change, Checkout, Id, Repo};

/// The working tree, and what changed in it.
pub struct Measure {
    pub checkout: Arc<Checkout>,
    pub changes: Changes,
    pub bump: InCheckout,
}

/// For one commit, during one command.
#[derive(Default)]
pub struct Measurer(Mutex<Known>);

#[derive(Default)]
struct Known {
    checkout: Option<Arc<Checkout>>,
    by_base: HashMap<Id, Vec<Change>>,
}

impl Measurer {
    /// The changes from `base`, unless they are `listed`. With neither, every file counts as changed.
    pub fn measure(
        &self,
        repo: &Repo,
        commit: Id,
        base: Option<Id>,
        listed: Option<Changes>,
        bump_files: &BumpFiles,
    ) -> Result<Measure> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let on_disk = known.checkout.clone().map_or_else(|| repo.checkout(commit).map(Arc::new), Ok)?;
        let mut checkout = known.checkout.insert(on_disk).clone();
        let bump = InCheckout::find(repo, commit, &mut checkout, bump_files)?;
        let changes = match (listed, base) {
            (Some(listed), _) => listed,
            // What is a bump of one project is an edit to the others.
            (None, Some(base)) if matches!(bump, InCheckout::Uncommitted(_)) => {
                Changes::Measured(repo.changes(base, &checkout)?)
            }
            (None, Some(base)) => {
                let changes = known.by_base.remove(&base).map_or_else(|| repo.changes(base, &checkout), Ok)?;
                known.by_base.insert(base, changes.clone());
                Changes::Measured(changes)
            }
            (None, None) => {
                Changes::FirstRelease(checkout.files.iter().map(|file| Change::of_path(&file.path)).collect())
            }
        };
        Ok(Measure { checkout, changes, bump })
    }
}
