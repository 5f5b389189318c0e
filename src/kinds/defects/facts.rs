//! What is kept of each defect. It is stored; see `evidence::facts`.

use serde::{Deserialize, Serialize};

use crate::evidence::report::Content;
use crate::kinds::shared::stored::stored;

stored! {
    /// What the exports of one check say.
    pub struct Facts {
        pub rows: Vec<Defect> as "defects",
        /// The exports that have only a header, by their index among the files.
        pub empty_exports: Vec<usize> as "emptyExports",
    }
}

/// One row of an export, open or closed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Defect {
    pub file: usize,
    #[serde(skip)]
    pub line: u64,
    pub id: String,
    /// Folded, like the status. It may hold several labels.
    pub severity: String,
    pub status: String,
}

impl Defect {
    /// Sets its file's index, which a reader does not know.
    pub fn in_file(self, file: usize) -> Self {
        Self { file, ..self }
    }
}

/// What is taken from one file.
#[derive(Default)]
pub struct Export {
    pub rows: Vec<Defect>,
    pub is_only_header: bool,
}

impl Content for Export {
    /// What was read can only speak against a release, so it is kept if there is room.
    fn distrust(&mut self, is_too_large: bool) {
        self.is_only_header = false;
        if is_too_large {
            self.rows = Vec::new();
        }
    }
}
