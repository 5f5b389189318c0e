//! Turns the sheets of an `.xlsx` or `.ods` file into CSV, so that one reader of tables serves all.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use calamine::{Data, Ods, Reader, Xlsx};
use quick_xml::events::{BytesStart, Event};

use super::facts::Problem;

/// How a zip archive starts.
pub const MARK: &[u8] = b"PK\x03\x04";
const MOST_UNPACKED_BYTES: u64 = 128 << 20;
/// The limit on the cells of all sheets. Empty cells count too, where they lie between others.
const MOST_CELLS: u64 = 5_000_000;
const ODS_CONTENT: &str = "content.xml";

/// One sheet. Each row is one line, so that the lines' numbers are those that people see.
pub struct Sheet {
    pub name: String,
    pub csv: String,
}

/// The cells that hold something, by row and then by column.
type Cells = BTreeMap<u32, BTreeMap<u32, String>>;

fn broken<E>(_: E) -> Problem {
    Problem::new(
        "this is a zip archive, and no workbook that can be read; unpack it, or save it again as .xlsx, .ods or CSV",
    )
}

fn too_large() -> Problem {
    Problem::new(
        "the workbook is over the limit of 5 million cells or 128 MiB unpacked; save only the sheet that counts",
    )
}

/// Hidden sheets and rows are read too, since a failure counts wherever it stands.
pub fn sheets(bytes: &[u8]) -> Result<Vec<Sheet>, Problem> {
    let sheets = if is_ods(bytes)? { of_ods(bytes)? } else { of_xlsx(bytes)? };
    let width =
        |cells: &Cells| cells.values().filter_map(|row| row.keys().next_back()).max().map_or(0, |last| last + 1);
    let height = |cells: &Cells| cells.keys().next_back().map_or(0, |last| last + 1);
    if sheets.iter().map(|(_, cells)| u64::from(width(cells)) * u64::from(height(cells))).sum::<u64>() > MOST_CELLS {
        return Err(too_large());
    }
    let mut found = Vec::new();
    for (name, cells) in sheets {
        let (mut writer, columns) = (csv::Writer::from_writer(Vec::new()), 0..width(&cells));
        for row in (0..height(&cells)).map(|row| cells.get(&row)) {
            let cell = |column| row.and_then(|row| row.get(&column)).map_or("", String::as_str);
            writer.write_record(columns.clone().map(cell)).map_err(broken)?;
        }
        found.push(Sheet { name, csv: String::from_utf8(writer.into_inner().map_err(broken)?).map_err(broken)? });
    }
    Ok(found)
}

/// Whether the archive is an `.ods` file. It also holds the archive to the limits, since the library unpacks whatever
/// it is given.
fn is_ods(bytes: &[u8]) -> Result<bool, Problem> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(broken)?;
    let mut room = MOST_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let mut file = archive.by_index(index).map_err(broken)?.take(room + 1);
        let unpacked = std::io::copy(&mut file, &mut std::io::sink()).map_err(broken)?;
        room = room.checked_sub(unpacked).ok_or_else(too_large)?;
    }
    let Ok(mut file) = archive.by_name(ODS_CONTENT) else { return Ok(false) };
    let mut content = Vec::new();
    file.read_to_end(&mut content).map_err(broken)?;
    if cells_in_ods(&content)? > MOST_CELLS { Err(too_large()) } else { Ok(true) }
}

/// Counts the cells before they are read. One element may stand for a million rows, and the library would lay them all
/// out.
fn cells_in_ods(content: &[u8]) -> Result<u64, Problem> {
    let repeats = |element: &BytesStart| {
        let stated = element.attributes().flatten().find(|each| each.key.as_ref().ends_with("-repeated"));
        stated.and_then(|each| each.value.parse::<u32>().ok()).map_or(1, u64::from)
    };
    let mut reader = quick_xml::Reader::from_reader(content);
    reader.config_mut().expand_empty_elements = true;
    let (mut total, mut row, mut column, mut height, mut width) = (0u64, 0u64, 0u64, 0u64, 0u64);
    loop {
        let element = match reader.read_event().map_err(broken)? {
            Event::Start(element) => element,
            Event::Eof => return Ok(total.saturating_add(height.saturating_mul(width))),
            _ => continue,
        };
        let has_value = element
            .attributes()
            .flatten()
            .any(|each| each.key.as_ref().starts_with("office:") || each.key.as_ref() == "table:formula");
        match element.local_name().as_ref() {
            "table" => (total, row, height, width) = (total.saturating_add(height.saturating_mul(width)), 0, 0, 0),
            "table-row" => (row, column) = (row + repeats(&element), 0),
            "table-cell" | "covered-table-cell" => column += repeats(&element),
            _ => {}
        }
        if has_value {
            (height, width) = (row, width.max(column));
        }
    }
}

fn put(cells: &mut Cells, (row, column): (u32, u32), value: &Data) {
    let text = value.to_string().replace(['\r', '\n'], " ");
    if !text.is_empty() {
        cells.entry(row.min(u32::MAX - 1)).or_default().insert(column.min(u32::MAX - 1), text);
    }
}

fn of_ods(bytes: &[u8]) -> Result<Vec<(String, Cells)>, Problem> {
    let mut workbook = Ods::new(Cursor::new(bytes)).map_err(broken)?;
    let mut sheets = Vec::new();
    for (name, range) in workbook.worksheets() {
        let ((top, left), mut cells) = (range.start().unwrap_or_default(), Cells::new());
        range
            .used_cells()
            .for_each(|(row, column, value)| put(&mut cells, (top + row as u32, left + column as u32), value));
        sheets.push((name, cells));
    }
    Ok(sheets)
}

/// Reads cell by cell, so that two far corners cost no more than two cells.
fn of_xlsx(bytes: &[u8]) -> Result<Vec<(String, Cells)>, Problem> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(broken)?;
    let tables = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    let names: Vec<_> = tables.map(|sheet| sheet.name.clone()).collect();
    let (mut sheets, mut room) = (Vec::new(), MOST_UNPACKED_BYTES);
    for name in names {
        let (mut reader, mut cells) = (workbook.worksheet_cells_reader(&name).map_err(broken)?, Cells::new());
        while let Some(cell) = reader.next_cell().map_err(broken)? {
            let value = Data::from(cell.get_value().clone());
            // Any number of cells may share one long text.
            let length = if let Data::String(text) = &value { text.len() as u64 } else { 0 };
            room = room.checked_sub(length + 16).ok_or_else(too_large)?;
            put(&mut cells, cell.get_position(), &value);
        }
        sheets.push((name, cells));
    }
    Ok(sheets)
}
