//! lcov tracefiles.

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, header_count};
use crate::evidence::report::Report;
use crate::evidence::stream::Stream;
use crate::kinds::coverage::facts::Tally;
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::{CoverageRecords, has_hits, is_unplaced};

/// Takes text that starts with `TN:` or `SF:`, after any comments.
pub const FORMAT: Format<CoverageRecords> =
    Format { name: "lcov", reader: format::Reader::Text { takes: starts_like, read } };

fn starts_like(text: &str) -> bool {
    let first = text.lines().find(|line| !line.starts_with('#') && !line.trim().is_empty());
    first.is_some_and(|line| line.starts_with("TN:") || line.starts_with("SF:"))
}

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
    /// Totals, function lines, and whatever later versions add.
    fn read_other(&mut self, text: &[u8]) {
        match text {
            [b'L', b'H', b':', count @ ..] => self.lines.0 = stated(count),
            [b'L', b'F', b':', count @ ..] => self.lines.1 = stated(count),
            [b'B', b'R', b'H', b':', count @ ..] => self.branches.0 = stated(count),
            [b'B', b'R', b'F', b':', count @ ..] => self.branches.1 = stated(count),
            _ => {}
        }
        if self.keys.len() < 32 {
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
    let mut open: Option<Record> = None;
    let mut totals = Totals::default();
    // The line on which a record began that has not ended, counting its `TN`.
    let mut begun = None;
    stream.each_line(|line, text| {
        let malformed = || malformed(line);
        match (text, &mut open) {
            ([b'D', b'A', b':', fields @ ..], Some(record)) => {
                let Some((number, rest)) = leading_number(fields) else { return unplaced(fields, line) };
                let count = rest.split(|&byte| byte == b',').next().unwrap_or_default();
                record.data.add_line(number, hits(count).ok_or_else(malformed)?);
                report.keep(8, line)?;
            }
            ([b'B', b'R', b'D', b'A', b':', fields @ ..], Some(record)) => {
                let Some((number, rest)) = leading_number(fields) else { return unplaced(fields, line) };
                // lcov marks a branch that cannot be reached with a `U` before its block.
                if matches!(rest, [b'U', ..] | [b'e' | b'f', b'U', ..]) {
                    return Ok(());
                }
                let comma = rest.iter().rposition(|&byte| byte == b',').ok_or_else(malformed)?;
                let taken = &rest[comma + 1..] != b"-" && hits(&rest[comma + 1..]).ok_or_else(malformed)?;
                record.data.add_branch(number, branch_identity(&rest[..comma]), taken);
                report.keep(24, line)?;
            }
            ([b'S', b'F', b':', path @ ..], None) => {
                let data = LineData::roomy();
                open = Some(Record {
                    path: String::from_utf8_lossy(path).into(),
                    line,
                    data,
                    lines: Tally::default(),
                    branches: Tally::default(),
                    keys: Vec::new(),
                });
                begun = Some(line);
            }
            ([b'S', b'F', b':', ..], Some(record)) => return Err(cut_short(record.line)),
            (b"end_of_record", _) => {
                begun = None;
                open.take().map_or(Ok(()), |record| close(record, &mut totals, report))?;
            }
            ([] | [b'#', ..] | b"EOF", _) => {}
            ([b'T', b'N', b':', ..], None) => begun = Some(line),
            (_, Some(record)) if text.contains(&b':') => record.read_other(text),
            _ => return Err(malformed()),
        }
        Ok(())
    })?;
    if let Some(line) = begun {
        return Err(cut_short(line));
    }
    report.compare_totals("lines", totals.lines.0, totals.lines.1);
    report.compare_totals("branches", totals.branches.0, totals.branches.1);
    Ok(())
}

fn malformed(line: u64) -> Problem {
    Problem::at(line, "not a valid lcov line, or cut short; write the report again")
}

/// An entry with no line number is left out if a source map could not place it.
#[cold]
fn unplaced(fields: &[u8], line: u64) -> Result<(), Problem> {
    let comma = fields.iter().position(|&byte| byte == b',');
    if comma.is_some_and(|comma| is_unplaced(&fields[..comma])) { Ok(()) } else { Err(malformed(line)) }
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

/// The number before the first comma, and what follows the comma.
#[inline]
fn leading_number(fields: &[u8]) -> Option<(u32, &[u8])> {
    let mut number = 0u32;
    for (index, &byte) in fields.iter().enumerate() {
        match byte {
            b'0'..=b'9' => number = number.checked_mul(10)?.checked_add((byte - b'0').into())?,
            b',' if index > 0 => return Some((number, &fields[index + 1..])),
            _ => break,
        }
    }
    None
}

/// A hash that keeps short texts such as `0,1` in their order, so that a file's branches seldom need sorting.
#[inline]
fn branch_identity(block_and_branch: &[u8]) -> u32 {
    block_and_branch.iter().fold(0u32, |hash, &byte| hash.wrapping_mul(131).wrapping_add(byte.into()))
}

#[inline(always)]
fn hits(count: &[u8]) -> Option<bool> {
    match count {
        [b'0'] => Some(false),
        [b'1'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit) => Some(true),
        _ => has_hits(str::from_utf8(count).ok()?),
    }
}

fn stated(count: &[u8]) -> u64 {
    header_count(str::from_utf8(count).unwrap_or_default())
}
