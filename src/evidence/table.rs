//! Tables, as trackers and spreadsheets save them: CSV, or the sheets of a workbook.

use std::borrow::Cow;
use std::io::Read;

use csv::StringRecord;
use encoding_rs::{Encoding, UTF_8};

use super::facts::Problem;
use super::format::unknown_format;
use super::stream::{Stream, unreadable};
use super::{limits, workbook};
use crate::words::{count, fold, list};

/// How far down the header may be.
const TITLE_LINES: usize = 50;
const MAX_COLUMNS: usize = 100_000;

/// What one kind wants of a table, and what the criteria say of the file.
pub struct Layout<'a, const N: usize> {
    /// The criteria's section, for messages.
    pub section: &'static str,
    pub columns: [Column<'a>; N],
    pub delimiter: Option<&'a str>,
    pub encoding: Option<&'a str>,
}

/// A column that a kind reads. It is found under its `stated` header, or else under a usual one.
pub struct Column<'a> {
    /// Its key in the criteria.
    key: &'static str,
    stated: Option<&'a str>,
    /// The headers that stand for it by default, folded, likeliest first.
    usual: &'static [&'static str],
    /// Several columns may have its header, as Jira repeats a column for each label.
    may_repeat: bool,
    /// Unless it is stated, a table may lack it. Its cells are then empty.
    is_optional: bool,
}

impl<'a> Column<'a> {
    /// A column that must be there exactly once.
    pub fn new(key: &'static str, stated: &'a Option<String>, usual: &'static [&'static str]) -> Self {
        Self { key, stated: stated.as_deref(), usual, may_repeat: false, is_optional: false }
    }

    /// Lets several columns have this header. Their cells are joined.
    pub fn repeating(self) -> Self {
        Self { may_repeat: true, ..self }
    }

    /// A table may lack it, unless the criteria name its header.
    pub fn optional(self) -> Self {
        Self { is_optional: self.stated.is_none(), ..self }
    }
}

/// A file whose header has been found.
pub struct Table<const N: usize> {
    text: String,
    section: &'static str,
    /// The name of the sheet, if the table is one of a workbook.
    sheet: Option<String>,
    pub header: Header<N>,
}

/// The row that names the columns. Title lines may stand above it.
pub struct Header<const N: usize> {
    delimiter: u8,
    /// The byte of the text at which the header starts.
    offset: usize,
    /// For each of the layout's columns, its positions in a row.
    columns: [Vec<usize>; N],
    /// Every cell of the header, trimmed and in lower case.
    pub names: Vec<String>,
    pub line: u64,
}

/// A row that is not empty.
pub struct Row<'r, const N: usize> {
    pub line: u64,
    /// It reads as a row of totals. Such a row may be short, and then the cells that it lacks are empty.
    pub is_total: bool,
    /// The cells of the layout's columns, trimmed.
    pub cells: [Cow<'r, str>; N],
    pub whole: &'r StringRecord,
}

impl<const N: usize> Table<N> {
    /// Reads the whole file, and finds its header and its separator. A workbook gives each sheet that has such a header.
    pub fn open(mut source: impl Read, layout: &Layout<N>) -> Result<Vec<Self>, Problem> {
        let mut start = Vec::new();
        source.by_ref().take(workbook::MARK.len() as u64).read_to_end(&mut start).map_err(unreadable)?;
        let source = start.as_slice().chain(source);
        if start == workbook::MARK {
            return Self::of_workbook(source, layout);
        }
        let encoding = layout.encoding.and_then(|label| Encoding::for_label(label.as_bytes())).unwrap_or(UTF_8);
        let bytes = Stream::decoding(source, encoding).whole(limits::CSV_BYTES, "export fewer columns")?;
        let mut text = String::from_utf8(bytes).map_err(|_| wrong_encoding(layout.section, 1))?;
        if !text.contains('\n') {
            text = text.replace('\r', "\n");
        }
        Ok(vec![Self {
            header: find_header(&text, layout, layout.delimiter).map_err(NoHeader::into_problem)?,
            text,
            section: layout.section,
            sheet: None,
        }])
    }

    fn of_workbook(source: impl Read, layout: &Layout<N>) -> Result<Vec<Self>, Problem> {
        let mut bytes = Vec::new();
        source.take(limits::CSV_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
        let (mut tables, mut first_problem) = (Vec::new(), None);
        for workbook::Sheet { name, csv } in workbook::sheets(&bytes)? {
            match find_header(&csv, layout, Some(",")) {
                Ok(header) => tables.push(Self { text: csv, section: layout.section, sheet: Some(name), header }),
                // It is such a table, and leaving it out could hide a row.
                Err(NoHeader::Ambiguous(problem)) => return Err(problem.quoting(in_sheet(&name))),
                Err(NoHeader::Absent(problem)) => first_problem = first_problem.or(Some(problem)),
            }
        }
        if tables.is_empty() { Err(first_problem.unwrap_or_else(unknown_format)) } else { Ok(tables) }
    }

    /// Returns a note if the number of rows suggests that the export was capped.
    pub fn each_row(&self, visit: impl FnMut(Row<N>) -> Result<(), Problem>) -> Result<Option<String>, Problem> {
        self.visit_rows(visit).map_err(|problem| match &self.sheet {
            Some(name) => problem.quoting(in_sheet(name)),
            None => problem,
        })
    }

    fn visit_rows(&self, mut visit: impl FnMut(Row<N>) -> Result<(), Problem>) -> Result<Option<String>, Problem> {
        let table = &self.text.as_bytes()[self.header.offset..];
        let mut lines = LineCounter { text: self.text.as_bytes(), offset: 0, line: 1 };
        let fault = first_faulty_row(table, self.header.delimiter);
        let mut reader = csv_reader(table, self.header.delimiter);
        let mut record = StringRecord::new();
        let (mut rows, mut is_header) = (0, true);
        loop {
            let start = reader.position().byte() as usize;
            let blank = table[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
            let line = lines.at(self.header.offset + start + blank);
            if let Some(fault) = &fault
                && start + blank >= fault.row_start
            {
                return Err(Problem::at(line, fault.cause));
            }
            if !reader.read_record(&mut record).map_err(|error| unreadable(error.into()))? {
                break;
            }
            let is_empty = record.iter().all(|cell| cell.trim().is_empty());
            if !std::mem::take(&mut is_header) && !is_empty {
                let row = self.row(&record, line)?;
                rows += usize::from(!row.is_total);
                visit(row)?;
            }
        }
        let note = format!("it has exactly {rows} rows, where trackers cap their exports; check that none is missing");
        Ok([500, 1000].contains(&rows).then_some(note))
    }

    fn row<'r>(&self, record: &'r StringRecord, line: u64) -> Result<Row<'r, N>, Problem> {
        let Header { columns, names, .. } = &self.header;
        let is_short = columns.iter().flatten().any(|&column| column >= record.len());
        let is_long = record.iter().skip(names.len()).any(|cell| !cell.trim().is_empty());
        let is_total = is_total(record);
        if (is_short || is_long) && !is_total {
            let cause = format!(
                "this row has {} and the header has {}; quote cells that hold the separator, or export again",
                count(record.len(), "cell"),
                names.len()
            );
            return Err(Problem::at(line, cause));
        }
        let cell = |&column: &usize| record.get(column).unwrap_or_default().trim();
        let cells = columns.each_ref().map(|columns| match &columns[..] {
            [column] => cell(column).into(),
            several => Cow::from(list(several.iter().map(cell).filter(|cell| !cell.is_empty()))),
        });
        if cells.iter().any(|cell| cell.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(wrong_encoding(self.section, line));
        }
        Ok(Row { line, is_total, cells, whole: record })
    }
}

/// A row of totals has a label such as "Total" or "Sum of tests", and besides that only figures.
///
/// A test may be called "Total price" or "Sum", and have no result yet. Leaving that row out would hide it.
fn is_total(row: &StringRecord) -> bool {
    const HEADS: [&str; 5] = ["total", "totals", "grand", "sum", "count"];
    const OTHERS: [&str; 9] = ["of", "all", "rows", "issues", "defects", "bugs", "tests", "cases", "requirements"];
    let mut cells = row.iter().filter(|cell| !cell.trim().is_empty());
    let first = cells.next().unwrap_or_default();
    let (label, after_label) = first.split_once(':').unwrap_or((first, ""));
    let mut rest = cells.chain([after_label]).flat_map(str::chars);
    let mut has_figure = false;
    let has_only_figures = rest.all(|letter| {
        has_figure |= letter.is_ascii_digit();
        letter.is_ascii_digit() || letter.is_whitespace() || ".,:%/()".contains(letter)
    });
    if !has_only_figures {
        return false;
    }
    let label = fold(label);
    let words: Vec<_> = label.split_whitespace().collect();
    let starts_right = words.first().is_some_and(|word| HEADS.contains(word));
    let is_label = starts_right && words.iter().all(|word| HEADS.contains(word) || OTHERS.contains(word));
    is_label && (has_figure || label.contains("total"))
}

fn wrong_encoding(section: &str, line: u64) -> Problem {
    let cure = format!("set `{section}.encoding`, for example to windows-1252, or save the file as UTF-8");
    Problem::at(line, format!("this text is not in the stated encoding; {cure}"))
}

fn csv_reader(bytes: &[u8], delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(bytes)
}

impl Column<'_> {
    /// The column's positions among these folded headers.
    fn positions(&self, names: &[String]) -> Vec<usize> {
        let of = |wanted: &str| (0..names.len()).filter(|&index| names[index] == wanted).collect::<Vec<_>>();
        match self.stated {
            Some(stated) => of(&fold(stated)),
            None => self.usual.iter().map(|usual| of(usual)).find(|found| !found.is_empty()).unwrap_or_default(),
        }
    }
}

/// Why a text gives no header.
enum NoHeader {
    /// No line names all the columns.
    Absent(Problem),
    /// A line names them all, and one of them twice.
    Ambiguous(Problem),
}

impl NoHeader {
    fn into_problem(self) -> Problem {
        let (Self::Absent(problem) | Self::Ambiguous(problem)) = self;
        problem
    }
}

/// The header is the first line that names all the columns, under any of the separators.
fn find_header<const N: usize>(text: &str, layout: &Layout<N>, stated: Option<&str>) -> Result<Header<N>, NoHeader> {
    let declared =
        text.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.bytes().next()).filter(u8::is_ascii);
    let stated = stated.and_then(|delimiter| delimiter.bytes().next());
    let delimiters = declared.or(stated).map_or(b",;\t".to_vec(), |delimiter| vec![delimiter]);
    let (mut best_likeness, mut problem) = (None, unknown_format());
    let mut offset = 0;
    for (line, content) in (1..).zip(text.split_inclusive('\n').take(TITLE_LINES)) {
        for &delimiter in delimiters.iter().filter(|_| !content.trim().is_empty()) {
            // A header's cell may hold a line break, so read past this line, though not far.
            let ahead = &text.as_bytes()[offset..text.len().min(offset + (1 << 20))];
            let Some(Ok(row)) = csv_reader(ahead, delimiter).into_records().next() else { continue };
            let names: Vec<_> = row.iter().map(fold).collect();
            let columns = layout.columns.each_ref().map(|column| column.positions(&names));
            let found = || layout.columns.iter().zip(&columns);
            let missing: Vec<_> = found()
                .filter(|(column, at)| at.is_empty() && !column.is_optional)
                .map(|(column, _)| column.key)
                .collect();
            if missing.is_empty() {
                return match found().find(|(column, at)| at.len() > 1 && !column.may_repeat) {
                    Some((column, _)) => Err(NoHeader::Ambiguous(appears_twice(column.key, line))),
                    None => Ok(Header { delimiter, offset, columns, names, line }),
                };
            }
            // If no line is the header, the problem is that of the line with the most of the columns, then of cells.
            let likeness = Some((N - missing.len(), row.len()));
            if likeness > best_likeness {
                best_likeness = likeness;
                problem = match row.as_slice().contains(char::REPLACEMENT_CHARACTER) {
                    true => wrong_encoding(layout.section, line),
                    false => lacks_columns(layout.section, &missing, line),
                };
            }
        }
        offset += content.len();
    }
    Err(NoHeader::Absent(problem))
}

fn in_sheet(name: &str) -> String {
    format!("in the sheet {name}")
}

fn appears_twice(key: &str, line: u64) -> Problem {
    Problem::at(line, format!("the {key} column appears twice, so it is not clear which one counts; export it once"))
}

fn lacks_columns(section: &str, missing: &[&str], line: u64) -> Problem {
    let keys = list(missing.iter().map(|key| format!("`{section}.columns.{key}`")));
    Problem::at(line, format!("no header names every column that is needed; set {keys} to the header's own words"))
}

/// A row that the csv crate would misread without a word.
struct FaultyRow {
    /// The byte of the table at which the row starts.
    row_start: usize,
    cause: &'static str,
}

fn first_faulty_row(table: &[u8], delimiter: u8) -> Option<FaultyRow> {
    const STRAY_QUOTE: &str =
        "a quote in this row is never closed, so the rows after it would be lost; close it, or export again";
    let ends_cell = |byte: &u8| [delimiter, b'\r', b'\n'].contains(byte);
    let (mut at, mut row_start, mut cells) = (0, 0, 0);
    while at < table.len() {
        if table[at] == b'"' {
            let cell_start = at;
            while table.get(at) == Some(&b'"') {
                let Some(length) = memchr::memchr(b'"', &table[at + 1..]) else {
                    return Some(FaultyRow { row_start, cause: STRAY_QUOTE });
                };
                at += length + 2;
            }
            // Text after the closing quote is harmless, unless the quotes swallowed a line break.
            if table.get(at).is_some_and(|byte| !ends_cell(byte)) && table[cell_start..at].contains(&b'\n') {
                return Some(FaultyRow { row_start, cause: STRAY_QUOTE });
            }
        }
        at += table[at..].iter().position(ends_cell)? + 1;
        (row_start, cells) = if table[at - 1] == delimiter { (row_start, cells + 1) } else { (at, 0) };
        if cells > MAX_COLUMNS {
            let cause = "this row has more than the limit of 100,000 cells; export fewer columns";
            return Some(FaultyRow { row_start, cause });
        }
    }
    None
}

/// Line numbers for rising offsets. The csv crate's own run low after CRLF and blank lines.
struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: u64,
}

impl LineCounter<'_> {
    fn at(&mut self, offset: usize) -> u64 {
        self.line += memchr::memchr_iter(b'\n', &self.text[self.offset..offset]).count() as u64;
        self.offset = offset;
        self.line
    }
}
