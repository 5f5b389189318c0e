//! Clover XML, as Istanbul, PHPUnit and OpenClover write it.

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, claimed};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::coverage::facts::Tally;
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::{Covered, has_hits};

pub const FORMAT: Format<Covered> = Format {
    name: "clover",
    reader: format::Reader::Xml {
        takes: |root| root.name() == "coverage" && (root.has("clover") || root.has("generated")),
        read: |document, report| document.visit(&mut Reader::new(report)),
    },
};

struct Reader<'a> {
    report: &'a mut Report<Covered>,
    file: Option<(String, u64, LineData)>,
    /// OpenClover lists the coverage of the tests themselves apart.
    in_test_project: bool,
    stated_branches: Tally,
}

impl<'a> Reader<'a> {
    fn new(report: &'a mut Report<Covered>) -> Self {
        Self { report, file: None, in_test_project: false, stated_branches: Tally::default() }
    }
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        match (element.name(), &mut self.file) {
            ("coverage", _) => self.report.saw_epoch(&element.attributes(["generated"])?[0]),
            ("testproject", _) => self.in_test_project = true,
            ("metrics", None) if element.depth == 2 && !self.in_test_project => {
                let [covered, total] = element.attributes(["coveredconditionals", "conditionals"])?;
                self.stated_branches = Tally(claimed(&covered), claimed(&total));
            }
            ("file", None) if !self.in_test_project => {
                let [path, name] = element.attributes(["path", "name"])?;
                self.file = Some((if path.is_empty() { name } else { path }.into(), element.line, LineData::default()));
            }
            ("line", Some((.., data))) => {
                let [number, kind, count, on_true, on_false] =
                    element.attributes(["num", "type", "count", "truecount", "falsecount"])?;
                let number = element.number("num", &number)?;
                let [on_true, on_false] = [on_true, on_false].map(|count| claimed(&count) as u32);
                self.report.keep(32, element.line)?;
                match (&*kind, has_hits(&count)) {
                    ("method", _) => {}
                    // Istanbul counts the branches taken and not taken.
                    (_, Some(ran)) => {
                        data.add_line(number, ran);
                        data.add_branch_count(number, on_true, on_true.saturating_add(on_false));
                    }
                    // OpenClover counts how often one condition was true and false.
                    ("cond", None) => {
                        data.add_branch_count(number, u32::from(on_true > 0) + u32::from(on_false > 0), 2)
                    }
                    (_, None) => return element.number::<u64>("count", "").map(drop),
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        match name {
            "testproject" => self.in_test_project = false,
            "file" => {
                return self
                    .file
                    .take()
                    .map_or(Ok(()), |(path, line, data)| self.report.add_covered(&path, line, data));
            }
            "coverage" => {
                let counted = self.report.content.files.iter().map(|file| file.data.branch_tally()).sum();
                self.report.compare_totals("branches", self.stated_branches, counted);
            }
            _ => {}
        }
        Ok(())
    }
}
