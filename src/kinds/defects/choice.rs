//! Which rows of an export are a project's own.

use std::collections::BTreeMap;

use csv::StringRecord;

use crate::words::fold;

/// `defects.only`, held against one header.
pub struct Choice(Vec<Condition>);

struct Condition {
    /// Jira repeats a column for each component.
    columns: Vec<usize>,
    values: Vec<String>,
}

/// The least binding comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Belonging {
    Named,
    /// It could be any project's, so it is every project's.
    Unassigned,
    Elsewhere,
}

impl Choice {
    /// `headers` are folded. The error is a problem's cause.
    pub fn new(only: &BTreeMap<String, Vec<String>>, headers: &[String]) -> Result<Self, String> {
        let mut conditions = Vec::new();
        for (header, values) in only {
            let wanted = fold(header);
            let columns: Vec<_> = (0..headers.len()).filter(|&index| headers[index] == wanted).collect();
            if columns.is_empty() {
                return Err(format!("the header has no column `{header}`; export it, or correct `defects.only`"));
            }
            conditions.push(Condition { columns, values: values.iter().map(|value| fold(value)).collect() });
        }
        Ok(Self(conditions))
    }

    pub(super) fn belonging(&self, row: &StringRecord) -> Belonging {
        self.0.iter().map(|condition| condition.belonging(row)).max().unwrap_or(Belonging::Named)
    }
}

impl Condition {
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
