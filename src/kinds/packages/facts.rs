//! What is kept of each package: its URL and its licence, and no path.

use serde::{Deserialize, Serialize};

use crate::evidence::report::Content;
use crate::kinds::shared::stored::stored;

stored! {
    /// What the lists of one check hold.
    pub struct Facts {
        /// The packages, sorted by URL, with no repeats.
        pub listed: Vec<Package> as "packages",
    }
}

/// One version of one package.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Package {
    pub url: String,
    /// A valid SPDX expression. `None` if the list gives none that can be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub licence: Option<String>,
}

/// What is taken from one file.
#[derive(Default)]
pub struct Sbom {
    pub packages: Vec<Package>,
    /// How many were left out, because they are only for development.
    pub for_development: usize,
}

impl Content for Sbom {
    fn distrust(&mut self, _: bool) {
        *self = Self::default();
    }
}
