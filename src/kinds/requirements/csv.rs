//! A list of requirements, as a spreadsheet or a tracker exports it.

use std::io::Read;

use super::keys::Requirements;
use crate::evidence::facts::Problem;
use crate::evidence::limits;
use crate::evidence::report::{Content, Report};
use crate::evidence::table::{Column, Layout, Row, Table};

/// The ids of one file, in the order of its rows, repeats included.
#[derive(Default)]
pub struct Ids(pub Vec<String>);

impl Content for Ids {
    /// Drops every id, because the verified share of part of a list says nothing of the whole list.
    fn distrust(&mut self, _: bool) {
        self.0 = Vec::new();
    }
}

const ID_HEADERS: &[&str] =
    &["requirement id", "requirement_id", "req id", "req_id", "reqid", "issue key", "key", "id", "identifier"];

/// Takes only the ids. A row that has none is a problem.
pub fn read(source: impl Read, keys: &Requirements, report: &mut Report<Ids>) -> Result<(), Problem> {
    let columns = [Column::new("id", &keys.columns.id, ID_HEADERS)];
    let (delimiter, encoding) = (keys.delimiter.as_deref(), keys.encoding.as_deref());
    let tables = Table::open(source, &Layout { section: "requirements", columns, delimiter, encoding })?;
    report.format = Some("requirements");
    tables.iter().try_for_each(|table| read_table(table, report))
}

fn read_table(table: &Table<1>, report: &mut Report<Ids>) -> Result<(), Problem> {
    let capped = table.each_row(|Row { line, is_total, cells: [id], .. }| {
        if is_total {
            return Ok(());
        }
        if !id.contains(char::is_alphanumeric) {
            let cause = "this row has no id, so no test can name it; give it one, or leave headings and totals out";
            return Err(Problem::at(line, cause));
        }
        report.keep_name(&id, line)?;
        report.keep(limits::LISTED_BYTES, line)?;
        report.content.0.push(id.into());
        Ok(())
    })?;
    report.notes.extend(capped);
    Ok(())
}
