//! lcov tracefiles.

use super::lcov_entry::{Entry, Malformed};
use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, header_count};
use crate::evidence::lines::Lines;
use crate::evidence::report::Report;
use crate::evidence::stream::Stream;
use crate::kinds::coverage::facts::Tally;
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::CoverageRecords;

/// Takes text that starts with `TN:` or `SF:`, after any comments.
pub const FORMAT: Format<CoverageRecords> =
    Format { name: "lcov", reader: format::Reader::Text { takes: starts_like, read } };

fn starts_like(text: &str) -> bool {
    let first = text.lines().find(|line| !line.starts_with('#') && !line.trim().is_empty());
    first.is_some_and(|line| line.starts_with("TN:") || line.starts_with("SF:"))
}

/// Enough of a record's keys to tell its producer.
const MOST_KEY_BYTES: usize = 32;

struct Record {
    path: String,
    line: u64,
    data: LineData,
    /// What its own `LH`, `LF`, `BRH` and `BRF` say.
    lines: Tally,
    branches: Tally,
    /// The keys of its first totals and function lines, such as `FNF FNH `.
    keys: Vec<u8>,
}

impl Record {
    fn new(path: &[u8], line: u64) -> Self {
        Self {
            path: String::from_utf8_lossy(path).into(),
            line,
            data: LineData::roomy(),
            lines: Tally::default(),
            branches: Tally::default(),
            keys: Vec::with_capacity(MOST_KEY_BYTES),
        }
    }

    /// Gives the bytes to count against the limit of memory.
    #[inline(always)]
    fn add(&mut self, entry: Entry) -> usize {
        match entry {
            Entry::Line { number, ran } => {
                self.data.add_line(number, ran);
                8
            }
            Entry::Branch { line, identity, taken } => {
                self.data.add_branch(line, identity, taken);
                24
            }
        }
    }

    /// Totals, function lines, and whatever later versions add.
    fn read_other(&mut self, text: &[u8]) {
        match text {
            [b'L', b'H', b':', count @ ..] => self.lines.0 = stated(count),
            [b'L', b'F', b':', count @ ..] => self.lines.1 = stated(count),
            [b'B', b'R', b'H', b':', count @ ..] => self.branches.0 = stated(count),
            [b'B', b'R', b'F', b':', count @ ..] => self.branches.1 = stated(count),
            _ => {}
        }
        if self.keys.len() < MOST_KEY_BYTES {
            self.keys.extend(text.iter().take(8).take_while(|byte| **byte != b':'));
            self.keys.push(b' ');
        }
    }

    /// Bazel lists no line for a file that no test loaded. Istanbul and coverage.py list none only
    /// for a file with no code, and each has a way of its own to write that.
    fn is_known_to_have_no_code(&self) -> bool {
        let ending = self.path.rsplit('.').next().unwrap_or_default();
        let is_script = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "vue", "svelte"].contains(&ending);
        match self.keys.as_slice() {
            _ if self.lines.1 > 0 => false,
            b"FNF FNH LF LH BRF BRH " => is_script,
            b"" => ending == "py",
            b"LF LH " | b"LF LH BRF BRH " => self.path.ends_with("__init__.py"),
            _ => false,
        }
    }
}

/// Stated, then counted, over the records that state totals.
#[derive(Default)]
struct Totals {
    lines: (Tally, Tally),
    branches: (Tally, Tally),
}

fn read(mut stream: Stream, report: &mut Report<CoverageRecords>) -> Result<(), Problem> {
    let mut reader = Reader { report, open: None, begun: None, totals: Totals::default() };
    stream.each_batch(|lines| {
        reader.read_plain_entries(lines)?;
        while let Some((line, text)) = lines.next() {
            reader.read_line(line, text)?;
            reader.read_plain_entries(lines)?;
        }
        Ok(())
    })?;
    let Reader { report, begun, totals, .. } = reader;
    if let Some(line) = begun {
        return Err(cut_short(line));
    }
    report.compare_totals("lines", totals.lines.0, totals.lines.1);
    report.compare_totals("branches", totals.branches.0, totals.branches.1);
    Ok(())
}

struct Reader<'a> {
    report: &'a mut Report<CoverageRecords>,
    open: Option<Record>,
    /// The line on which a record began that has not ended, counting its `TN`.
    begun: Option<u64>,
    totals: Totals,
}

impl Reader<'_> {
    /// Nearly every line of a report is such an entry, so they have a loop of their own.
    fn read_plain_entries(&mut self, lines: &mut Lines) -> Result<(), Problem> {
        let Some(record) = &mut self.open else { return Ok(()) };
        let mut kept_bytes = 0;
        while let Some(entry) = lines.next_if(Entry::plain) {
            kept_bytes += record.add(entry);
        }
        self.report.keep(kept_bytes, lines.number())
    }

    fn read_line(&mut self, line: u64, text: &[u8]) -> Result<(), Problem> {
        match (text, &mut self.open) {
            ([b'D', b'A', b':', ..] | [b'B', b'R', b'D', b'A', b':', ..], Some(record)) => {
                let entry = Entry::in_any_form(text).map_err(|Malformed| malformed(line))?;
                self.report.keep(entry.map_or(0, |entry| record.add(entry)), line)?;
            }
            ([b'S', b'F', b':', path @ ..], None) => {
                self.open = Some(Record::new(path, line));
                self.begun = Some(line);
            }
            ([b'S', b'F', b':', ..], Some(record)) => return Err(cut_short(record.line)),
            (b"end_of_record", _) => {
                self.begun = None;
                self.open.take().map_or(Ok(()), |record| close(record, &mut self.totals, self.report))?;
            }
            ([] | [b'#', ..] | b"EOF", _) => {}
            ([b'T', b'N', b':', ..], None) => self.begun = Some(line),
            (_, Some(record)) if text.contains(&b':') => record.read_other(text),
            _ => return Err(malformed(line)),
        }
        Ok(())
    }
}

fn malformed(line: u64) -> Problem {
    Problem::at(line, "not a valid lcov line, or cut short; write the report again")
}

fn close(mut record: Record, totals: &mut Totals, report: &mut Report<CoverageRecords>) -> Result<(), Problem> {
    record.data.may_hide_code = !record.is_known_to_have_no_code();
    report.add_covered(&record.path, record.line, record.data)?;
    let Some(file) = report.content.files.last() else { return Ok(()) };
    for (stated, counted, sums) in [
        (record.lines, file.data.line_tally(), &mut totals.lines),
        (record.branches, file.data.branch_tally(), &mut totals.branches),
    ] {
        if stated.1 > 0 {
            sums.0 += stated;
            sums.1 += counted;
        }
    }
    Ok(())
}

fn cut_short(line: u64) -> Problem {
    Problem::at(
        line,
        "cut short: the record that starts here has no `end_of_record`; let the run finish, then check again",
    )
}

fn stated(count: &[u8]) -> u64 {
    header_count(str::from_utf8(count).unwrap_or_default())
}
