//! What a reader takes from one coverage report.

use super::facts::Tally;
use super::lines::LineData;
use crate::evidence::facts::Problem;
use crate::evidence::report::{Content, Report};

/// One report's records, before their paths are mapped to the commit.
#[derive(Default)]
pub struct CoverageRecords {
    pub files: Vec<CoveredFile>,
    /// Folders that the paths may be relative to.
    pub source_roots: Vec<String>,
    /// The modules that it names, in order, each with the index of its first file.
    pub modules: Vec<(usize, String)>,
}

/// The files of one module of a report. Its name is empty if the report gives none.
pub struct Module<'a> {
    pub name: &'a str,
    pub files: &'a [CoveredFile],
}

impl CoverageRecords {
    /// Splits the files by module. Together the modules hold every file, in order.
    pub(super) fn by_module(&self) -> Vec<Module<'_>> {
        let mut modules = Vec::new();
        let mut rest = self.files.as_slice();
        for (first, name) in self.modules.iter().rev() {
            let (before, files) = rest.split_at(rest.len().min(*first));
            modules.push(Module { name, files });
            rest = before;
        }
        modules.push(Module { name: "", files: rest });
        modules.retain(|module| !module.files.is_empty());
        modules.reverse();
        modules
    }
}

impl Content for CoverageRecords {
    fn distrust(&mut self, _: bool) {
        self.files = Vec::new();
    }
}

/// One record. Its `line` is where it starts in the report.
pub struct CoveredFile {
    /// The source file's path, as the report spells it.
    pub path: String,
    pub line: u64,
    pub data: LineData,
}

impl Report<CoverageRecords> {
    pub(super) fn add_covered(&mut self, path: &str, line: u64, mut data: LineData) -> Result<(), Problem> {
        self.keep(256, line)?;
        self.keep_name(path, line)?;
        data.settle();
        self.content.files.push(CoveredFile { path: path.to_owned(), line, data });
        Ok(())
    }

    /// The files that are added from now on belong to this module.
    pub(super) fn start_module(&mut self, name: &str, line: u64) -> Result<(), Problem> {
        self.keep_name(name, line)?;
        self.content.modules.push((self.content.files.len(), name.to_owned()));
        Ok(())
    }

    /// Merges the records that spell their path alike.
    pub(super) fn unite_covered(&mut self) {
        self.content.files.sort_by(|a, b| a.path.cmp(&b.path));
        self.content.files.dedup_by(|next, kept| {
            let is_same = next.path == kept.path;
            if is_same {
                kept.data.absorb(std::mem::take(&mut next.data));
            }
            is_same
        });
        self.content.files.iter_mut().for_each(|file| file.data.settle());
    }

    /// Adds a note if a report's own totals differ from its records. The records win, because totals often count a
    /// line once for each method.
    pub(super) fn compare_totals(&mut self, what: &str, stated: Tally, counted: Tally) {
        if stated != counted && stated.total() > 0 {
            let (Tally(stated_covered, stated_total), Tally(covered, total)) = (stated, counted);
            self.notes.push(format!(
                "its totals say {stated_covered} of {stated_total} {what}, but its records give {covered} of {total}; \
                 the records count"
            ));
        }
    }
}

/// Whether a line number is what JavaScript tools write for a line that a source map could not place.
pub(super) fn is_unplaced(number: &[u8]) -> bool {
    matches!(number, b"undefined" | b"null" | b"NaN")
}

/// Whether a hit count is above zero. Tools write huge, fractional and negative ones.
pub(super) fn has_hits(count: &str) -> Option<bool> {
    match count {
        "0" => Some(false),
        _ if !count.starts_with('0') && !count.is_empty() && count.bytes().all(|byte| byte.is_ascii_digit()) => {
            Some(true)
        }
        _ => count.trim().parse::<f64>().ok().filter(|count| count.is_finite()).map(|count| count > 0.0),
    }
}
