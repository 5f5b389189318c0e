//! One changed file.

use serde::{Deserialize, Serialize};

/// The numbers of the first and the last line of a range.
pub type LineRange = (u32, u32);

/// A file that was added, edited, renamed or deleted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
    /// The commit that it is compared with lacks it, under any name. Format 2 does not say.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_new: bool,
    /// The lines that were added or edited.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<LineRange>,
}

impl Change {
    /// A change of which only the path is known.
    pub fn of_path(path: &str) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    /// Its path, and then its old path if it was renamed.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.path.as_str()).chain(self.renamed_from.as_deref())
    }
}
