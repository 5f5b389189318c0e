//! The one-line report `covered=80 total=100`.

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format};
use crate::evidence::report::Report;
use crate::evidence::stream::Stream;
use crate::kinds::coverage::facts::Tally;
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::CoverageRecords;

/// Gives one record with no path, so it serves no gate on what changed.
pub const FORMAT: Format<CoverageRecords> =
    Format { name: "totals", reader: format::Reader::Text { takes: |start| start.starts_with("covered="), read } };

fn read(mut stream: Stream, report: &mut Report<CoverageRecords>) -> Result<(), Problem> {
    stream.each_line(|line, text| {
        if text.is_empty() {
            return Ok(());
        }
        let totals = parse(text).filter(|_| report.content.files.is_empty());
        let mut data = LineData::default();
        data.totals = totals.ok_or_else(|| {
            Problem::at(line, "expected one line such as `covered=80 total=100`, with covered at most total")
        })?;
        report.add_covered("", line, data)
    })
}

fn parse(text: &[u8]) -> Option<Tally> {
    let (covered, total) = str::from_utf8(text).ok()?.strip_prefix("covered=")?.split_once("total=")?;
    let number = |text: &str| text.trim_matches([' ', '\t', ',', ';']).parse::<u32>().ok().map(u64::from);
    Some(Tally(number(covered)?, number(total)?)).filter(|tally| tally.covered() <= tally.total())
}
