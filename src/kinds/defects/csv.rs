//! Defect lists, as trackers and spreadsheets export them.

use std::io::Read;

use super::choice::{Belonging, RowFilter};
use super::facts::{Defect, Export};
use super::keys::Defects;
use crate::evidence::facts::Problem;
use crate::evidence::limits;
use crate::evidence::report::Report;
use crate::evidence::table::{Column, Layout, Row, Table};
use crate::words::fold;

fn layout(keys: &Defects) -> Layout<'_, 3> {
    let ids = &["issue key", "key", "id", "issue id", "bug id", "bug_id", "#"];
    let severities = &["severity", "bug_severity", "custom field (severity)", "priority"];
    let statuses = &["status", "bug_status", "state"];
    let columns = [
        Column::new("id", &keys.columns.id, ids),
        Column::new("severity", &keys.columns.severity, severities).repeating(),
        Column::new("status", &keys.columns.status, statuses),
    ];
    Layout { section: "defects", columns, delimiter: keys.delimiter.as_deref(), encoding: keys.encoding.as_deref() }
}

/// Keeps every row, open or closed, that `defects.only` does not rule out.
pub fn read(source: impl Read, keys: &Defects, report: &mut Report<Export>) -> Result<(), Problem> {
    let tables = Table::open(source, &layout(keys))?;
    report.format = Some("defects");
    report.content.is_only_header = true;
    tables.iter().try_for_each(|table| read_table(table, keys, report))
}

fn read_table(table: &Table<3>, keys: &Defects, report: &mut Report<Export>) -> Result<(), Problem> {
    let filter =
        RowFilter::new(&keys.only, &table.header.names).map_err(|cause| Problem::at(table.header.line, cause))?;
    // How near any row comes to being this project's. It stays `None` if there is no row.
    let mut closest = None;
    let capped = table.each_row(|Row { line, is_total, cells, whole }| {
        if is_total {
            return Ok(());
        }
        cells.iter().try_for_each(|cell| report.keep_name(cell, line))?;
        report.keep(limits::LISTED_BYTES / 2, line)?;
        let [id, severity, status] = cells;
        let belonging = filter.belonging(whole);
        closest = Some(closest.map_or(belonging, |closest| belonging.min(closest)));
        if belonging != Belonging::Elsewhere {
            let (severity, status) = (fold(&severity), fold(&status));
            report.content.rows.push(Defect { file: 0, line, id: id.into(), severity, status });
        }
        Ok(())
    })?;
    report.notes.extend(capped);
    report.content.is_only_header &= closest.is_none();
    if closest > Some(Belonging::Named) {
        report.notes.push("no row has a value that `defects.only` names; check its spelling".into());
    }
    Ok(())
}
