//! What is kept of each requirement. It is stored; see `evidence::facts`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::kinds::shared::stored::stored;

stored! {
    /// What the lists of one check hold.
    pub struct Facts {
        pub listed: Vec<Requirement> as "requirements",
    }
}

/// One id from the list, linked to its tests.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Requirement {
    pub id: String,
    /// The stored ids of the tests that name it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub tests: BTreeSet<String>,
}
