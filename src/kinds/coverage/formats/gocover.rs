//! Go coverage profiles.

use std::collections::BTreeMap;

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format};
use crate::evidence::report::Report;
use crate::evidence::stream::Stream;
use crate::kinds::coverage::lines::{GoBlock, GoPosition, LineData};
use crate::kinds::coverage::report::{CoverageRecords, has_hits};

/// Takes text that starts with `mode: `. It counts statements in place of lines.
pub const FORMAT: Format<CoverageRecords> =
    Format { name: "gocover", reader: format::Reader::Text { takes: |start| start.starts_with("mode: "), read } };

fn read(mut stream: Stream, report: &mut Report<CoverageRecords>) -> Result<(), Problem> {
    let mut files = BTreeMap::<String, (u64, LineData)>::new();
    stream.each_line(|line, text| {
        // Profiles are often joined with `cat`, which repeats the header.
        if text.is_empty() || text.starts_with(b"mode: ") {
            return Ok(());
        }
        let (path, block) = parse(text).ok_or_else(|| {
            Problem::at(line, "not a valid line of a Go profile, or cut short; write the report again")
        })?;
        report.keep(48, line)?;
        if !files.contains_key(path) {
            report.keep(path.len() + 256, line)?;
            files.insert(path.to_owned(), (line, LineData::default()));
        }
        if let Some((_, data)) = files.get_mut(path) {
            data.add_block(block);
        }
        Ok(())
    })?;
    files.into_iter().try_for_each(|(path, (line, data))| report.add_covered(&path, line, data))
}

/// Parses one line of the form `path:line.column,line.column statements count`.
fn parse(text: &[u8]) -> Option<(&str, GoBlock)> {
    let (path, rest) = str::from_utf8(text).ok()?.rsplit_once(':')?;
    let (rest, count) = rest.rsplit_once(' ')?;
    let mut numbers = rest.split(['.', ',', ' ']).map(|number| number.parse::<u32>().ok());
    let mut next = || numbers.next()?;
    let start = GoPosition { line: next()?, column: next()? };
    let end = GoPosition { line: next()?, column: next()? };
    Some((path, GoBlock { start, end, statements: next()?, ran: has_hits(count)? }))
}
