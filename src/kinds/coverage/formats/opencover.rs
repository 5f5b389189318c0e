//! OpenCover's XML, which Coverlet and AltCover write too.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::coverage::lines::LineData;
use crate::kinds::coverage::report::{CoverageRecords, CoveredFile, has_hits};

/// Takes XML whose root is `<CoverageSession>`.
pub const FORMAT: Format<CoverageRecords> = Format {
    name: "opencover",
    reader: format::Reader::Xml {
        takes: |root| root.name() == "CoverageSession",
        read: |document, report| {
            document.visit(&mut Reader { report, files: BTreeMap::new(), method_file: String::new() })
        },
    },
};

/// The line that the compiler gives to code of its own.
const HIDDEN_LINE: u32 = 0xFEEFEE;

struct Reader<'a> {
    report: &'a mut Report<CoverageRecords>,
    /// The source files of the open module, by their id.
    files: BTreeMap<String, SourceFile>,
    /// The id of the open method's file, for points that name none themselves.
    method_file: String,
}

struct SourceFile {
    covered: CoveredFile,
    /// How many branches have been seen on each line.
    branches: BTreeMap<u32, u32>,
}

impl Reader<'_> {
    /// A statement counts on its first line alone. Its further lines may hold a lambda that never ran.
    fn read_point(&mut self, element: &Element) -> Result<(), Problem> {
        let [visits, line, file] = element.attributes(["vc", "sl", "fileid"])?;
        if line.is_empty() {
            return Ok(());
        }
        let number = element.number("sl", &line)?;
        let Some(ran) = has_hits(&visits) else { return element.number::<u64>("vc", "").map(drop) };
        if number == 0 || number == HIDDEN_LINE {
            return Ok(());
        }
        let Some(file) = self.files.get_mut(if file.is_empty() { self.method_file.as_str() } else { &*file }) else {
            return Err(Problem::at(
                element.line,
                "this point names a file that its module does not list; write the report again",
            ));
        };
        self.report.keep(32, element.line)?;
        if element.name() == "SequencePoint" {
            file.covered.data.add_line(number, ran);
        } else {
            // Every test project writes the same points in the same order, so each can add the ways that it took.
            let earlier = file.branches.entry(number).or_default();
            let identity = FixedState::default().hash_one((*earlier, element.attributes(["offset", "path"])?));
            file.covered.data.add_branch(number, identity as u32, ran);
            *earlier += 1;
        }
        Ok(())
    }
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        match element.name() {
            "File" => {
                let [id, path] = element.attributes(["uid", "fullPath"])?;
                self.report.keep(id.len() + path.len() + 256, element.line)?;
                let covered = CoveredFile { path: path.into(), line: element.line, data: LineData::default() };
                self.files.insert(id.into(), SourceFile { covered, branches: BTreeMap::new() });
            }
            "FileRef" => self.method_file = element.attributes(["uid"])?[0].to_string(),
            "SequencePoint" | "BranchPoint" => self.read_point(element)?,
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        if name != "Module" {
            return Ok(());
        }
        for SourceFile { covered: CoveredFile { path, line, data }, .. } in
            std::mem::take(&mut self.files).into_values()
        {
            self.report.add_covered(&path, line, data)?;
        }
        Ok(())
    }
}
