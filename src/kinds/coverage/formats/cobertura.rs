//! Cobertura XML.

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, claimed};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::coverage::facts::Tally;
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::{Covered, has_hits};

pub const FORMAT: Format<Covered> = Format {
    name: "cobertura",
    reader: format::Reader::Xml {
        takes: |root| root.name() == "coverage",
        read: |document, report| document.visit(&mut Reader::new(report)),
    },
};

struct Reader<'a> {
    report: &'a mut Report<Covered>,
    /// The path, the line and the data of the open class.
    class: Option<(String, u64, LineData)>,
    /// Lines under a method repeat the class's, or are not executable.
    in_methods: bool,
    in_source: bool,
    stated_lines: Tally,
    stated_branches: Tally,
}

impl<'a> Reader<'a> {
    fn new(report: &'a mut Report<Covered>) -> Self {
        Self {
            report,
            class: None,
            in_methods: false,
            in_source: false,
            stated_lines: Tally::default(),
            stated_branches: Tally::default(),
        }
    }
}

/// `50% (1/2)`.
fn conditions(text: &str) -> Option<(u32, u32)> {
    let (taken, total) = text.split_once('(')?.1.trim_end().strip_suffix(')')?.split_once('/')?;
    Some((taken.trim().parse().ok()?, total.trim().parse().ok()?))
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        self.in_source = false;
        match (element.name(), &mut self.class) {
            ("line", Some((.., data))) if !self.in_methods => {
                let [number, hits, branches] = element.attributes(["number", "hits", "condition-coverage"])?;
                let number = element.number("number", &number)?;
                data.add_line(number, has_hits(&hits).map_or_else(|| element.number("hits", ""), Ok)?);
                self.report.keep(8, element.line)?;
                if let Some((taken, total)) = conditions(&branches) {
                    data.add_branch_count(number, taken, total);
                    self.report.keep(24, element.line)?;
                }
            }
            ("methods", _) => self.in_methods = true,
            ("class", None) => {
                let [path, name] = element.attributes(["filename", "name"])?;
                self.class =
                    Some((if path.is_empty() { name } else { path }.into(), element.line, LineData::default()));
            }
            ("source", _) => self.in_source = true,
            ("coverage", _) => {
                let [time, counts @ ..] = element.attributes([
                    "timestamp",
                    "lines-covered",
                    "lines-valid",
                    "branches-covered",
                    "branches-valid",
                ])?;
                let [lines_covered, lines, branches_covered, branches] = counts.map(|count| claimed(&count));
                (self.stated_lines, self.stated_branches) =
                    (Tally(lines_covered, lines), Tally(branches_covered, branches));
                self.report.saw_epoch(&time);
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        match name {
            "methods" => self.in_methods = false,
            "class" => {
                return self
                    .class
                    .take()
                    .map_or(Ok(()), |(path, line, data)| self.report.add_covered(&path, line, data));
            }
            "coverage" => {
                self.report.unite_covered();
                let files = || self.report.content.files.iter().map(|file| &file.data);
                let (lines, branches) =
                    (files().map(LineData::line_tally).sum(), files().map(LineData::branch_tally).sum());
                self.report.compare_totals("lines", self.stated_lines, lines);
                self.report.compare_totals("branches", self.stated_branches, branches);
            }
            _ => {}
        }
        Ok(())
    }

    fn wants_text(&self) -> bool {
        // Each root multiplies the spellings of every path.
        self.in_source && self.report.content.source_roots.len() < 200
    }

    fn text(&mut self, text: &str) {
        self.report.content.source_roots.push(text.trim().to_owned());
    }
}
