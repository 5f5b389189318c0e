//! Defect lists, as trackers and spreadsheets export them.

use std::io::Read;

use csv::StringRecord;
use encoding_rs::{Encoding, UTF_8};

use super::choice::{Belonging, Choice};
use super::facts::Defect;
use super::keys::Defects;
use crate::evidence::facts::Problem;
use crate::evidence::format::unknown_format;
use crate::evidence::limits;
use crate::evidence::report::Report;
use crate::evidence::stream::{Stream, unreadable};
use crate::kinds::shared::keys::fold;
use crate::words::{count, list};

/// How far down the header may be.
const TITLE_LINES: usize = 50;
const MAX_COLUMNS: usize = 100_000;

/// Each column's key in the criteria, and the headers that stand for it by default.
const COLUMNS: [(&str, &[&str]); 3] = [
    ("id", &["issue key", "key", "id", "issue id", "bug id", "bug_id", "#"]),
    ("severity", &["severity", "bug_severity", "priority"]),
    ("status", &["status", "bug_status", "state"]),
];

struct Header {
    delimiter: u8,
    /// Where the header starts.
    offset: usize,
    width: usize,
    /// Jira repeats a column for each label, so a severity may have several.
    columns: [Vec<usize>; 3],
    /// Folded.
    names: Vec<String>,
    line: u64,
}

pub fn read(source: impl Read, settings: &Defects, report: &mut Report<Vec<Defect>>) -> Result<(), Problem> {
    let encoding = settings.encoding.as_ref().and_then(|label| Encoding::for_label(label.as_bytes())).unwrap_or(UTF_8);
    let mut bytes = Vec::new();
    Stream::decoding(source, encoding).take(limits::CSV_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
    let too_large = || {
        Problem::new(format!("larger than the limit of {} MiB for CSV; export fewer columns", limits::CSV_BYTES >> 20))
    };
    let mut text =
        String::from_utf8(bytes).ok().filter(|text| (text.len() as u64) < limits::CSV_BYTES).ok_or_else(too_large)?;
    if !text.contains('\n') {
        text = text.replace('\r', "\n");
    }
    let header = find_header(&text, settings)?;
    report.format = Some("defects");
    let choice = Choice::new(&settings.only, &header.names).map_err(|cause| Problem::at(header.line, cause))?;
    let (mut rows, mut has_match) = (0, false);
    let table = &text.as_bytes()[header.offset..];
    let mut lines = Lines { text: text.as_bytes(), offset: 0, line: 1 };
    let fault = find_fault(table, header.delimiter);
    let mut reader = csv_reader(table, header.delimiter);
    let mut row = StringRecord::new();
    let mut is_header = true;
    loop {
        let start = reader.position().byte() as usize;
        let blank = table[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let line = lines.at(header.offset + start + blank);
        if let Some((_, cause)) = fault.filter(|&(row_start, _)| start + blank >= row_start) {
            return Err(Problem::at(line, cause));
        }
        if !reader.read_record(&mut row).map_err(|error| unreadable(error.into()))? {
            break;
        }
        if !std::mem::take(&mut is_header) && row.iter().any(|cell| !cell.trim().is_empty()) {
            rows += 1;
            let defect = read_row(&row, line, &header, report)?;
            let belonging = choice.belonging(&row);
            has_match |= belonging == Belonging::Named;
            report.content.extend((belonging != Belonging::Elsewhere).then_some(defect));
        }
    }
    if [500, 1000].contains(&rows) {
        report
            .notes
            .push(format!("it has exactly {rows} rows, where trackers cap their exports; check that none is missing"));
    }
    if rows > 0 && !has_match {
        report.notes.push("no row has a value that `defects.only` names; check its spelling".into());
    }
    Ok(())
}

fn read_row(
    row: &StringRecord,
    line: u64,
    header: &Header,
    report: &mut Report<Vec<Defect>>,
) -> Result<Defect, Problem> {
    let is_short = header.columns.iter().flatten().any(|&column| column >= row.len());
    if is_short || row.iter().skip(header.width).any(|cell| !cell.trim().is_empty()) {
        let cause = format!(
            "this row has {} and the header has {}; quote cells that hold the separator, or export again",
            count(row.len(), "cell"),
            header.width
        );
        return Err(Problem::at(line, cause));
    }
    let [id, severity, status] = header.columns.each_ref().map(|columns| match columns[..] {
        [column] => row[column].trim().into(),
        _ => std::borrow::Cow::from(list(
            columns.iter().map(|&column| row[column].trim()).filter(|cell| !cell.is_empty()),
        )),
    });
    for cell in [&id, &severity, &status] {
        report.keep_name(cell, line)?;
        if cell.contains(char::REPLACEMENT_CHARACTER) {
            return Err(wrong_encoding(line));
        }
    }
    Ok(Defect { file: 0, line, id: id.into(), severity: fold(&severity), status: fold(&status) })
}

fn wrong_encoding(line: u64) -> Problem {
    Problem::at(
        line,
        "this text is not in the stated encoding; set `defects.encoding`, for example to windows-1252, or save the \
         file as UTF-8",
    )
}

fn csv_reader(bytes: &[u8], delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(bytes)
}

/// The header is the first line that names all three columns, under any of the separators.
fn find_header(text: &str, settings: &Defects) -> Result<Header, Problem> {
    let declared =
        text.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.bytes().next()).filter(u8::is_ascii);
    let stated = settings.delimiter.as_ref().and_then(|delimiter| delimiter.bytes().next());
    let delimiters = declared.or(stated).map_or(b",;\t".to_vec(), |delimiter| vec![delimiter]);
    let stated = [&settings.columns.id, &settings.columns.severity, &settings.columns.status];
    let wanted: [Vec<String>; 3] = std::array::from_fn(|index| match stated[index] {
        Some(name) => vec![fold(name)],
        None => COLUMNS[index].1.iter().map(|name| name.to_string()).collect(),
    });
    let mut closest = (0, 0, Problem::new(""));
    let mut offset = 0;
    for (line, content) in (1..).zip(text.split_inclusive('\n').take(TITLE_LINES)) {
        for &delimiter in &delimiters {
            // A header's cell may hold a line break, so read past this line, though not far.
            let ahead = &text.as_bytes()[offset..text.len().min(offset + (1 << 20))];
            let Some(Ok(row)) =
                csv_reader(ahead, delimiter).into_records().next().filter(|_| !content.trim().is_empty())
            else {
                continue;
            };
            let names: Vec<_> = row.iter().map(fold).collect();
            let positions = |name: &String| (0..names.len()).filter(|&index| names[index] == *name).collect::<Vec<_>>();
            let columns = wanted
                .each_ref()
                .map(|choices| choices.iter().map(positions).find(|found| !found.is_empty()).unwrap_or_default());
            let missing: Vec<_> = (0..3)
                .filter(|&index| columns[index].is_empty())
                .map(|index| format!("`defects.columns.{}`", COLUMNS[index].0))
                .collect();
            if missing.is_empty() {
                if columns[0].len() > 1 || columns[2].len() > 1 {
                    return Err(Problem::at(
                        line,
                        "the id or status column appears twice, so it is not clear which one counts; export it once",
                    ));
                }
                return Ok(Header { delimiter, offset, width: row.len(), columns, names, line });
            }
            if (4 - missing.len(), row.len()) > (closest.0, closest.1) {
                let problem = match row.as_slice().contains(char::REPLACEMENT_CHARACTER) {
                    true => wrong_encoding(line),
                    false => Problem::at(
                        line,
                        format!("no header names all three columns; set {} to the header's own words", list(&missing)),
                    ),
                };
                closest = (4 - missing.len(), row.len(), problem);
            }
        }
        offset += content.len();
    }
    Err(if closest.0 == 0 { unknown_format() } else { closest.2 })
}

/// Finds the first row that the csv crate would misread without a word, by its offset.
fn find_fault(table: &[u8], delimiter: u8) -> Option<(usize, &'static str)> {
    const STRAY_QUOTE: &str =
        "a quote in this row is never closed, so the rows after it would be lost; close it, or export again";
    let ends_cell = |byte: &u8| [delimiter, b'\r', b'\n'].contains(byte);
    let (mut at, mut row_start, mut cells) = (0, 0, 0);
    while at < table.len() {
        if table[at] == b'"' {
            let cell_start = at;
            while table.get(at) == Some(&b'"') {
                let Some(length) = memchr::memchr(b'"', &table[at + 1..]) else {
                    return Some((row_start, STRAY_QUOTE));
                };
                at += length + 2;
            }
            // Text after the closing quote is harmless, unless the quotes swallowed a line break.
            if table.get(at).is_some_and(|byte| !ends_cell(byte)) && table[cell_start..at].contains(&b'\n') {
                return Some((row_start, STRAY_QUOTE));
            }
        }
        at += table[at..].iter().position(ends_cell)? + 1;
        (row_start, cells) = if table[at - 1] == delimiter { (row_start, cells + 1) } else { (at, 0) };
        if cells > MAX_COLUMNS {
            return Some((row_start, "this row has more than the limit of 100,000 cells; export fewer columns"));
        }
    }
    None
}

/// Line numbers for rising offsets. The csv crate's own run low after CRLF and blank lines.
struct Lines<'a> {
    text: &'a [u8],
    offset: usize,
    line: u64,
}

impl Lines<'_> {
    fn at(&mut self, offset: usize) -> u64 {
        self.line += memchr::memchr_iter(b'\n', &self.text[self.offset..offset]).count() as u64;
        self.offset = offset;
        self.line
    }
}
