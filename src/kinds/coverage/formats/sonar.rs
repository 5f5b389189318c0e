//! SonarQube's generic coverage.

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, header_count};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::{CoverageRecords, CoveredFile};

/// Takes a `<coverage version="1">` that has none of Cobertura's attributes.
pub const FORMAT: Format<CoverageRecords> = Format {
    name: "sonar",
    reader: format::Reader::Xml { takes, read: |document, report| document.visit(&mut Reader { report, file: None }) },
};

/// Cobertura has the same root, with its totals on it.
fn takes(root: &Element) -> bool {
    let is_cobertura = ["line-rate", "lines-valid", "timestamp"].iter().any(|name| root.has(name));
    root.name() == "coverage" && !is_cobertura && root.attributes(["version"]).is_ok_and(|[version]| version == "1")
}

struct Reader<'a> {
    report: &'a mut Report<CoverageRecords>,
    file: Option<CoveredFile>,
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        match (element.name(), &mut self.file) {
            ("file", _) => {
                let path = element.attributes(["path"])?[0].to_string();
                self.file = Some(CoveredFile { path, line: element.line, data: LineData::default() });
            }
            ("lineToCover", Some(file)) => {
                let [number, covered, branches, taken] =
                    element.attributes(["lineNumber", "covered", "branchesToCover", "coveredBranches"])?;
                let number = element.number("lineNumber", &number)?;
                self.report.keep(32, element.line)?;
                file.data.add_line(number, covered.trim().eq_ignore_ascii_case("true") || covered == "1");
                file.data.add_branch_count(number, header_count(&taken) as u32, header_count(&branches) as u32);
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        match self.file.take_if(|_| name == "file") {
            Some(CoveredFile { path, line, data }) => self.report.add_covered(&path, line, data),
            None => Ok(()),
        }
    }
}
