//! One `<class>` of a Cobertura report, which can be read apart from the rest.

use crate::evidence::facts::Problem;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::{has_hits, is_unplaced};

/// What has been read of the class. It must be shown the class's own element first.
#[derive(Default)]
pub struct Class {
    pub path: String,
    /// Where it starts in the report.
    pub line: u64,
    pub data: LineData,
    /// The lines under its methods, which mostly repeat its own.
    pub method_lines: Vec<Line>,
    /// The memory that it takes, less what has been counted against the report's limit.
    pub uncounted_bytes: usize,
    open_elements: usize,
    in_methods: bool,
    is_method_new: bool,
}

/// One `<line>`.
pub struct Line {
    pub number: u32,
    ran: bool,
    /// Taken, then all.
    branches: (u32, u32),
    pub is_first_of_method: bool,
}

impl Line {
    /// Adds the line and its branches.
    pub fn add_to(&self, data: &mut LineData) {
        data.add_line(self.number, self.ran);
        data.add_branch_count(self.number, self.branches.0, self.branches.1);
    }
}

impl Class {
    /// Whether its own element has ended.
    pub fn has_closed(&self) -> bool {
        self.open_elements == 0
    }

    fn open_line(&mut self, element: &Element) -> Result<(), Problem> {
        let [number, hits, branches] = element.attributes(["number", "hits", "condition-coverage"])?;
        if is_unplaced(number.as_bytes()) {
            return Ok(());
        }
        let line = Line {
            number: element.number("number", &number)?,
            ran: has_hits(&hits).map_or_else(|| element.number("hits", ""), Ok)?,
            branches: conditions(&branches).unwrap_or_default(),
            is_first_of_method: std::mem::take(&mut self.is_method_new),
        };
        self.uncounted_bytes += if line.branches.1 > 0 { 32 } else { 8 };
        match self.in_methods {
            true => self.method_lines.push(line),
            false => line.add_to(&mut self.data),
        }
        Ok(())
    }
}

impl Visitor for Class {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        self.open_elements += 1;
        match element.name() {
            "line" => return self.open_line(element),
            "methods" => self.in_methods = true,
            "method" => {
                self.data.may_hide_code = true;
                self.is_method_new = true;
            }
            "class" if self.open_elements > 1 => {
                let cause =
                    "a class lies inside another, so it is not clear whose lines follow; write the report again";
                return Err(Problem::at(element.line, cause));
            }
            "class" => {
                let [path, name] = element.attributes(["filename", "name"])?;
                self.path = if path.is_empty() { name } else { path }.into();
                self.line = element.line;
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        self.open_elements -= 1;
        if name == "methods" {
            self.in_methods = false;
        }
        // It would be settled anyway, and here that takes no time from the main parser.
        if self.has_closed() {
            self.data.settle();
        }
        Ok(())
    }
}

/// `50% (1/2)`.
fn conditions(text: &str) -> Option<(u32, u32)> {
    if text.is_empty() {
        return None;
    }
    let (taken, total) = text.split_once('(')?.1.trim_end().strip_suffix(')')?.split_once('/')?;
    Some((taken.trim().parse().ok()?, total.trim().parse().ok()?))
}
