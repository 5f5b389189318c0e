//! Which rows of an export are a project's own.

use std::collections::BTreeMap;

use csv::StringRecord;

use crate::words::fold;

/// The key `defects.only`, with its columns looked up in the header of one table.
pub struct RowFilter(Vec<ColumnFilter>);

struct ColumnFilter {
    /// There may be several, because Jira repeats a column for each component.
    columns: Vec<usize>,
    values: Vec<String>,
}

/// Whose a row is. Where the entries of `defects.only` disagree, the later variant wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Belonging {
    /// The row holds a value that `defects.only` lists, so it is this project's.
    Named,
    /// The cell is empty or garbled. The row could be any project's, so it is every project's.
    Unassigned,
    /// The row holds only other values, so it is left out.
    Elsewhere,
}

impl RowFilter {
    /// `headers` must be folded. The error names a column that they lack.
    pub fn new(only: &BTreeMap<String, Vec<String>>, headers: &[String]) -> Result<Self, String> {
        let mut filters = Vec::new();
        for (header, values) in only {
            let wanted = fold(header);
            let columns: Vec<_> = (0..headers.len()).filter(|&index| headers[index] == wanted).collect();
            if columns.is_empty() {
                return Err(format!("the header has no column `{header}`; export it, or correct `defects.only`"));
            }
            filters.push(ColumnFilter { columns, values: values.iter().map(|value| fold(value)).collect() });
        }
        Ok(Self(filters))
    }

    pub(super) fn belonging(&self, row: &StringRecord) -> Belonging {
        self.0.iter().map(|filter| filter.belonging(row)).max().unwrap_or(Belonging::Named)
    }
}

impl ColumnFilter {
    fn belonging(&self, row: &StringRecord) -> Belonging {
        let cells: Vec<_> = self.columns.iter().filter_map(|&column| row.get(column)).map(fold).collect();
        let mut labels = cells.iter().flat_map(|cell| cell.split([',', ';', '|']).chain([cell.as_str()]));
        if labels.any(|label| self.values.iter().any(|value| value == label.trim())) {
            return Belonging::Named;
        }
        // Text in the wrong encoding could be the project's name.
        let is_unknown =
            cells.iter().all(String::is_empty) || cells.iter().any(|cell| cell.contains(char::REPLACEMENT_CHARACTER));
        if is_unknown { Belonging::Unassigned } else { Belonging::Elsewhere }
    }
}
