//! JaCoCo XML.

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, claimed};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::coverage::facts::Tally;
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::Covered;

pub const FORMAT: Format<Covered> = Format {
    name: "jacoco",
    reader: format::Reader::Xml {
        takes: |root| root.name() == "report",
        read: |document, report| document.visit(&mut Reader::new(report)),
    },
};

struct Reader<'a> {
    report: &'a mut Report<Covered>,
    package: String,
    file: Option<(String, u64, LineData)>,
}

impl<'a> Reader<'a> {
    fn new(report: &'a mut Report<Covered>) -> Self {
        Self { report, package: String::new(), file: None }
    }
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        match (element.name(), &mut self.file) {
            ("sessioninfo", _) => self.report.saw_epoch(&element.attributes(["dump"])?[0]),
            ("package", _) => self.package = element.attributes(["name"])?[0].to_string(),
            ("sourcefile", None) => {
                let [name] = element.attributes(["name"])?;
                let path = if self.package.is_empty() { name.into() } else { format!("{}/{name}", self.package) };
                self.file = Some((path, element.line, LineData::default()));
            }
            ("line", Some((.., data))) => {
                let [number, counts @ ..] = element.attributes(["nr", "ci", "mb", "cb"])?;
                let number = element.number("nr", &number)?;
                let [instructions, missed, taken] = counts.map(|count| claimed(&count) as u32);
                data.add_line(number, instructions > 0);
                data.add_branch_count(number, taken, taken.saturating_add(missed));
                self.report.keep(32, element.line)?;
            }
            // The report's own counters come last.
            ("counter", _) if element.depth == 1 => {
                let [kind, missed, covered] = element.attributes(["type", "missed", "covered"])?;
                let (what, tally): (_, fn(&LineData) -> Tally) = match &*kind {
                    "LINE" => ("lines", LineData::line_tally),
                    "BRANCH" => ("branches", LineData::branch_tally),
                    _ => return Ok(()),
                };
                self.report.keep(self.report.content.files.len() * 64 + 256, element.line)?;
                let counted = self.report.content.files.iter().map(|file| tally(&file.data)).sum();
                self.report.compare_totals(
                    what,
                    Tally(claimed(&covered), claimed(&covered) + claimed(&missed)),
                    counted,
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        self.file
            .take_if(|_| name == "sourcefile")
            .map_or(Ok(()), |(path, line, data)| self.report.add_covered(&path, line, data))
    }
}
