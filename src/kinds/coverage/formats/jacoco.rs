//! JaCoCo XML.

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, header_count};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::coverage::facts::Tally;
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::CoverageRecords;

/// Takes any XML whose root is `<report>`.
pub const FORMAT: Format<CoverageRecords> = Format {
    name: "jacoco",
    reader: format::Reader::Xml {
        takes: |root| root.name() == "report",
        read: |document, report| document.visit(&mut Reader::new(report)),
    },
};

struct SourceFile {
    path: String,
    line: u64,
    data: LineData,
    /// The lines that do not say whether they ran, as gcovr writes them.
    silent_lines: Vec<u32>,
}

struct Reader<'a> {
    report: &'a mut Report<CoverageRecords>,
    package: String,
    file: Option<SourceFile>,
}

impl<'a> Reader<'a> {
    fn new(report: &'a mut Report<CoverageRecords>) -> Self {
        Self { report, package: String::new(), file: None }
    }
}

impl SourceFile {
    fn read_line(&mut self, element: &Element) -> Result<(), Problem> {
        let [number, ran, not_run, missed, taken] = element.attributes(["nr", "ci", "mi", "mb", "cb"])?;
        let number = element.number("nr", &number)?;
        match ran.is_empty() && not_run.is_empty() {
            true => self.silent_lines.push(number),
            false => self.data.add_line(number, header_count(&ran) > 0),
        }
        let (missed, taken) = (header_count(&missed) as u32, header_count(&taken) as u32);
        self.data.add_branch_count(number, taken, taken.saturating_add(missed));
        Ok(())
    }

    fn read_counter(&mut self, element: &Element) -> Result<(), Problem> {
        let [kind, missed, covered] = element.attributes(["type", "missed", "covered"])?;
        let (missed, covered) = (header_count(&missed), header_count(&covered));
        // A class that was compiled without line numbers has only counters.
        self.data.may_hide_code |= missed + covered > 0;
        if kind == "LINE" && !self.silent_lines.is_empty() {
            self.data.line_counts = Tally(covered, covered + missed);
        }
        Ok(())
    }

    /// Where all of the silent lines ran, or none did, the counter says which.
    fn into_data(mut self) -> LineData {
        let counts = self.data.line_counts;
        if counts.covered() == 0 || counts.missed() == 0 || self.data.has_lines() {
            let have_all_run = counts.covered() > 0 && counts.missed() == 0;
            self.silent_lines.iter().for_each(|&number| self.data.add_line(number, have_all_run));
        }
        self.data
    }
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        match (element.name(), &mut self.file) {
            ("sessioninfo", _) => self.report.saw_epoch(&element.attributes(["dump"])?[0]),
            ("report" | "group", _) => self.report.start_module(&element.attributes(["name"])?[0], element.line)?,
            ("package", _) => self.package = element.attributes(["name"])?[0].to_string(),
            ("sourcefile", None) => {
                let [name] = element.attributes(["name"])?;
                let path = if self.package.is_empty() { name.into() } else { format!("{}/{name}", self.package) };
                let (line, data) = (element.line, LineData::default());
                self.file = Some(SourceFile { path, line, data, silent_lines: Vec::new() });
            }
            ("line", Some(file)) => {
                file.read_line(element)?;
                self.report.keep(32, element.line)?;
            }
            ("counter", Some(file)) => file.read_counter(element)?,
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
                    Tally(header_count(&covered), header_count(&covered) + header_count(&missed)),
                    counted,
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        let Some(file) = self.file.take_if(|_| name == "sourcefile") else { return Ok(()) };
        let (path, line) = (file.path.clone(), file.line);
        self.report.add_covered(&path, line, file.into_data())
    }
}
