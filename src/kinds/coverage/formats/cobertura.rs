//! Cobertura XML.

use super::cobertura_class::{Class, Line};
use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, header_count};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::evidence::xml_records::RecordVisitor;
use crate::kinds::coverage::facts::Tally;
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::CoverageRecords;

/// Takes any `<coverage>`, so it must be tried after Clover and SonarQube.
pub const FORMAT: Format<CoverageRecords> = Format {
    name: "cobertura",
    reader: format::Reader::Xml {
        takes: |root| root.name() == "coverage",
        read: |document, report| document.visit_records(&mut Reader::new(report)),
    },
};

struct Reader<'a> {
    report: &'a mut Report<CoverageRecords>,
    /// The open class, unless it is read on another core.
    class: Option<Class>,
    /// Lines that only a method lists, by the path of their file.
    method_only: Vec<(String, Line)>,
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
            in_source: false,
            stated_lines: Tally::default(),
            stated_branches: Tally::default(),
        }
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

impl RecordVisitor for Reader<'_> {
    const NAME: &'static str = "class";
    type Record = Class;

    fn expects_record(&self) -> bool {
        self.class.is_none()
    }

    fn take(&mut self, class: Class) -> Result<(), Problem> {
        let Class { path, line, mut data, method_lines, uncounted_bytes, .. } = class;
        self.report.keep(uncounted_bytes, line)?;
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
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        self.in_source = false;
        if self.class.is_some() || element.name() == Self::NAME {
            let class = self.class.get_or_insert_default();
            class.open(element)?;
            return self.report.keep(std::mem::take(&mut class.uncounted_bytes), element.line);
        }
        match element.name() {
            "source" => self.in_source = true,
            "coverage" => {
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
        if let Some(class) = &mut self.class {
            class.close(name)?;
            return self.class.take_if(|class| class.has_closed()).map_or(Ok(()), |class| self.take(class));
        }
        if name == "coverage" {
            self.report.unite_covered();
            self.add_method_lines();
            self.report.compare_totals("lines", self.stated_lines, self.tally(LineData::line_tally));
            self.report.compare_totals("branches", self.stated_branches, self.tally(LineData::branch_tally));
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
