//! Cobertura XML.

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, header_count};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::coverage::facts::Tally;
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::{CoverageRecords, has_hits, is_unplaced};

/// Takes any `<coverage>`, so it must be tried after Clover and SonarQube.
pub const FORMAT: Format<CoverageRecords> = Format {
    name: "cobertura",
    reader: format::Reader::Xml {
        takes: |root| root.name() == "coverage",
        read: |document, report| document.visit(&mut Reader::new(report)),
    },
};

struct Class {
    path: String,
    line: u64,
    data: LineData,
    /// The lines under its methods, which mostly repeat its own.
    method_lines: Vec<Line>,
    has_method: bool,
}

struct Line {
    number: u32,
    ran: bool,
    /// Taken, then all.
    branches: (u32, u32),
    is_first_of_method: bool,
}

impl Line {
    fn add_to(&self, data: &mut LineData) {
        data.add_line(self.number, self.ran);
        data.add_branch_count(self.number, self.branches.0, self.branches.1);
    }
}

struct Reader<'a> {
    report: &'a mut Report<CoverageRecords>,
    class: Option<Class>,
    /// Lines that only a method lists, by the path of their file.
    method_only: Vec<(String, Line)>,
    in_methods: bool,
    is_method_new: bool,
    in_source: bool,
    stated_lines: Tally,
    stated_branches: Tally,
}

impl<'a> Reader<'a> {
    fn new(report: &'a mut Report<CoverageRecords>) -> Self {
        Self {
            report,
            class: None,
            method_only: Vec::new(),
            in_methods: false,
            is_method_new: false,
            in_source: false,
            stated_lines: Tally::default(),
            stated_branches: Tally::default(),
        }
    }

    fn open_line(&mut self, element: &Element) -> Result<(), Problem> {
        let [number, hits, branches] = element.attributes(["number", "hits", "condition-coverage"])?;
        let Some(class) = self.class.as_mut().filter(|_| !is_unplaced(number.as_bytes())) else { return Ok(()) };
        let line = Line {
            number: element.number("number", &number)?,
            ran: has_hits(&hits).map_or_else(|| element.number("hits", ""), Ok)?,
            branches: conditions(&branches).unwrap_or_default(),
            is_first_of_method: std::mem::take(&mut self.is_method_new),
        };
        let bytes = if line.branches.1 > 0 { 32 } else { 8 };
        match self.in_methods {
            true => class.method_lines.push(line),
            false => line.add_to(&mut class.data),
        }
        self.report.keep(bytes, element.line)
    }

    fn close_class(&mut self) -> Result<(), Problem> {
        let Some(Class { path, line, mut data, method_lines, has_method }) = self.class.take() else { return Ok(()) };
        data.may_hide_code = has_method;
        if !data.has_lines() {
            method_lines.iter().for_each(|line| line.add_to(&mut data));
        }
        self.report.add_covered(&path, line, data)?;
        let Some(added) = self.report.content.files.last() else { return Ok(()) };
        let known = self.method_only.len();
        let own = method_lines.into_iter().filter(|line| !added.data.has_line(line.number));
        self.method_only.extend(own.map(|line| (path.clone(), line)));
        self.report.keep((self.method_only.len() - known) * (path.len() + 64), line)
    }

    fn tally(&self, of_file: fn(&LineData) -> Tally) -> Tally {
        self.report.content.files.iter().map(|file| of_file(&file.data)).sum()
    }

    /// Istanbul gives a method only the line of its heading, which is not executable. grcov lists a
    /// method's whole body there, and nowhere else.
    fn add_method_lines(&mut self) {
        let are_in_header = self.stated_lines.1 == self.tally(LineData::line_tally).1 + self.method_only.len() as u64;
        if !are_in_header && self.method_only.iter().all(|(_, line)| line.is_first_of_method) {
            return;
        }
        let files = &mut self.report.content.files;
        for (path, line) in &self.method_only {
            if let Ok(index) = files.binary_search_by(|file| file.path.cmp(path)) {
                line.add_to(&mut files[index].data);
            }
        }
        files.iter_mut().for_each(|file| file.data.settle());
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
            ("line", Some(_)) => return self.open_line(element),
            ("methods", _) => self.in_methods = true,
            ("method", Some(class)) => {
                class.has_method = true;
                self.is_method_new = true;
            }
            ("class", None) => {
                let [path, name] = element.attributes(["filename", "name"])?;
                let path = if path.is_empty() { name } else { path }.into();
                let (line, data) = (element.line, LineData::default());
                self.class = Some(Class { path, line, data, method_lines: Vec::new(), has_method: false });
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
                let [lines_covered, lines, branches_covered, branches] = counts.map(|count| header_count(&count));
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
            "class" => return self.close_class(),
            "coverage" => {
                self.report.unite_covered();
                self.add_method_lines();
                self.report.compare_totals("lines", self.stated_lines, self.tally(LineData::line_tally));
                self.report.compare_totals("branches", self.stated_branches, self.tally(LineData::branch_tally));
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
