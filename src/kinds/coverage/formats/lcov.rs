//! lcov tracefiles.

use std::hash::BuildHasher;

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, claimed};
use crate::evidence::report::Report;
use crate::evidence::stream::Stream;
use crate::kinds::coverage::facts::Tally;
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::{Covered, has_hits};

pub const FORMAT: Format<Covered> = Format { name: "lcov", reader: format::Reader::Text { takes: starts_like, read } };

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
}

/// Stated, then counted, over the records that state totals.
#[derive(Default)]
struct Totals {
    lines: (Tally, Tally),
    branches: (Tally, Tally),
}

fn read(mut stream: Stream, report: &mut Report<Covered>) -> Result<(), Problem> {
    let mut open: Option<Record> = None;
    let mut totals = Totals::default();
    // The line on which a record began that has not ended, counting its `TN`.
    let mut begun = None;
    stream.each_line(|line, text| {
        let malformed = || Problem::at(line, "not a valid lcov line, or cut short; write the report again");
        match (text, &mut open) {
            ([b'D', b'A', b':', fields @ ..], Some(record)) => {
                let (number, rest) = leading_number(fields).ok_or_else(malformed)?;
                let count = rest.split(|&byte| byte == b',').next().unwrap_or_default();
                record.data.add_line(number, hits(count).ok_or_else(malformed)?);
                report.keep(8, line)?;
            }
            ([b'B', b'R', b'D', b'A', b':', fields @ ..], Some(record)) => {
                let (number, rest) = leading_number(fields).ok_or_else(malformed)?;
                let comma = rest.iter().rposition(|&byte| byte == b',').ok_or_else(malformed)?;
                let taken = &rest[comma + 1..] != b"-" && hits(&rest[comma + 1..]).ok_or_else(malformed)?;
                let identity = foldhash::quality::FixedState::default().hash_one(&rest[..comma]);
                record.data.add_branch(number, identity as u32, taken);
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
                });
                begun = Some(line);
            }
            ([b'S', b'F', b':', ..], Some(record)) => return Err(cut_short(record.line)),
            (b"end_of_record", _) => {
                begun = None;
                open.take().map_or(Ok(()), |record| close(record, &mut totals, report))?;
            }
            ([b'L', b'H', b':', count @ ..], Some(record)) => record.lines.0 = stated(count),
            ([b'L', b'F', b':', count @ ..], Some(record)) => record.lines.1 = stated(count),
            ([b'B', b'R', b'H', b':', count @ ..], Some(record)) => record.branches.0 = stated(count),
            ([b'B', b'R', b'F', b':', count @ ..], Some(record)) => record.branches.1 = stated(count),
            ([] | [b'#', ..] | b"EOF", _) => {}
            ([b'T', b'N', b':', ..], None) => begun = Some(line),
            // Function records and whatever later versions add.
            (_, Some(_)) if text.contains(&b':') => {}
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

fn close(record: Record, totals: &mut Totals, report: &mut Report<Covered>) -> Result<(), Problem> {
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

#[inline(always)]
fn hits(count: &[u8]) -> Option<bool> {
    match count {
        [b'0'] => Some(false),
        [b'1'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit) => Some(true),
        _ => has_hits(str::from_utf8(count).ok()?),
    }
}

fn stated(count: &[u8]) -> u64 {
    claimed(str::from_utf8(count).unwrap_or_default())
}
