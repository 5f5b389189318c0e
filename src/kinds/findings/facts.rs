//! What is kept of each finding. It is stored; see `evidence::facts`.

use serde::{Deserialize, Serialize};

use crate::evidence::report::{Content, Report};

/// How often one rule fired in one file. SARIF's rules are its levels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub file: usize,
    pub rule: String,
    pub count: u64,
    /// What lies behind the count, or the first of it.
    #[serde(skip)]
    pub details: Vec<String>,
}

impl Finding {
    pub fn in_file(self, file: usize) -> Self {
        Self { file, ..self }
    }
}

impl Content for Vec<Finding> {
    /// What was read can only speak against a release.
    fn distrust(&mut self, _: bool) {}
}

impl Report<Vec<Finding>> {
    pub fn add_finding(&mut self, rule: &str, count: u64, details: Vec<String>) {
        self.content.push(Finding { file: 0, rule: rule.to_owned(), count, details });
    }
}
