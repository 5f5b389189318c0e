//! Clover XML, as Istanbul, PHPUnit and OpenClover write it.

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, header_count};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::coverage::facts::Tally;
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::{CoverageRecords, has_hits, is_unplaced};

/// Takes a `<coverage>` that has the attribute `clover` or `generated`.
pub const FORMAT: Format<CoverageRecords> = Format {
    name: "clover",
    reader: format::Reader::Xml {
        takes: |root| root.name() == "coverage" && (root.has("clover") || root.has("generated")),
        read: |document, report| document.visit(&mut Reader::new(report)),
    },
};

struct SourceFile {
    path: String,
    line: u64,
    depth: usize,
    data: LineData,
    /// The `cond` lines that have no count of their own.
    conditions: Vec<Condition>,
    /// How many branches its own metrics count.
    stated_branches: u32,
}

struct Condition {
    number: u32,
    on_true: u32,
    on_false: u32,
}

impl SourceFile {
    fn read_line(&mut self, element: &Element) -> Result<(), Problem> {
        let [number, kind, count, on_true, on_false] =
            element.attributes(["num", "type", "count", "truecount", "falsecount"])?;
        if is_unplaced(number.as_bytes()) {
            return Ok(());
        }
        let number = element.number("num", &number)?;
        let [on_true, on_false] = [on_true, on_false].map(|count| header_count(&count) as u32);
        match (&*kind, has_hits(&count)) {
            ("method", _) => {}
            // Istanbul counts the branches taken and not taken.
            (_, Some(ran)) => {
                self.data.add_line(number, ran);
                self.data.add_branch_count(number, on_true, on_true.saturating_add(on_false));
            }
            ("cond", None) => self.conditions.push(Condition { number, on_true, on_false }),
            (_, None) => return element.number::<u64>("count", "").map(drop),
        }
        Ok(())
    }

    /// OpenClover puts a condition beside its statement, and counts how often it was true and false.
    /// ReportGenerator writes it in the statement's place, with the branches taken in both counts.
    fn add_conditions(&mut self) {
        self.data.settle();
        let stands_alone = |each: &Condition| each.on_true == each.on_false && !self.data.has_line(each.number);
        if !self.conditions.iter().all(stands_alone) {
            for Condition { number, on_true, on_false } in &self.conditions {
                self.data.add_branch_count(*number, u32::from(*on_true > 0) + u32::from(*on_false > 0), 2);
            }
            return;
        }
        // Only the file's metrics say how many branches there are, so the first line gets the rest.
        let least = |each: &Condition| each.on_true.max(2);
        let mut rest = self.conditions.iter().map(least).fold(self.stated_branches, u32::saturating_sub);
        for condition in &self.conditions {
            let total = least(condition).saturating_add(std::mem::take(&mut rest));
            self.data.add_line(condition.number, condition.on_true > 0);
            self.data.add_branch_count(condition.number, condition.on_true, total);
        }
    }
}

struct Reader<'a> {
    report: &'a mut Report<CoverageRecords>,
    file: Option<SourceFile>,
    /// OpenClover lists the coverage of the tests themselves apart.
    in_test_project: bool,
    stated_branches: Tally,
}

impl<'a> Reader<'a> {
    fn new(report: &'a mut Report<CoverageRecords>) -> Self {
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
                self.stated_branches = Tally(header_count(&covered), header_count(&total));
            }
            ("file", None) if !self.in_test_project => {
                let [path, name] = element.attributes(["path", "name"])?;
                self.file = Some(SourceFile {
                    path: if path.is_empty() { name } else { path }.into(),
                    line: element.line,
                    depth: element.depth,
                    data: LineData::default(),
                    conditions: Vec::new(),
                    stated_branches: 0,
                });
            }
            ("metrics", Some(file)) if element.depth == file.depth + 1 => {
                let [branches, statements] = element.attributes(["conditionals", "statements"])?;
                file.stated_branches = header_count(&branches) as u32;
                file.data.may_hide_code = header_count(&statements) > 0;
            }
            ("line", Some(file)) => {
                self.report.keep(32, element.line)?;
                file.read_line(element)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        match name {
            "testproject" => self.in_test_project = false,
            "file" => {
                if let Some(mut file) = self.file.take() {
                    file.add_conditions();
                    return self.report.add_covered(&file.path, file.line, file.data);
                }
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
