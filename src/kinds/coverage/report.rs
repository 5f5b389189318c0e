//! What a reader takes from one coverage report.

use super::facts::Tally;
use super::lines::LineData;
use crate::evidence::facts::Problem;
use crate::evidence::report::{Content, Report};

#[derive(Default)]
pub struct Covered {
    pub files: Vec<CoveredFile>,
    /// Folders that the paths may be relative to.
    pub source_roots: Vec<String>,
}

impl Content for Covered {
    fn distrust(&mut self, _: bool) {
        self.files = Vec::new();
    }
}

pub struct CoveredFile {
    /// As the report spells it.
    pub path: String,
    pub line: u64,
    pub data: LineData,
}

impl Report<Covered> {
    pub fn add_covered(&mut self, path: &str, line: u64, mut data: LineData) -> Result<(), Problem> {
        self.keep(256, line)?;
        self.keep_name(path, line)?;
        data.settle();
        self.content.files.push(CoveredFile { path: path.to_owned(), line, data });
        Ok(())
    }

    /// Merges the records that spell their path alike.
    pub fn unite_covered(&mut self) {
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

    /// Records win over a report's own totals, which often count a line once for each method.
    pub fn compare_totals(&mut self, what: &str, stated: Tally, counted: Tally) {
        if stated != counted && stated.1 > 0 {
            let (Tally(stated_covered, stated_total), Tally(covered, total)) = (stated, counted);
            self.notes.push(format!(
                "its totals say {stated_covered} of {stated_total} {what}, but its records give {covered} of {total}; \
                 the records count"
            ));
        }
    }
}

/// Whether a hit count is above zero. Tools write huge, fractional and negative ones.
pub fn has_hits(count: &str) -> Option<bool> {
    match count {
        "0" => Some(false),
        _ if !count.starts_with('0') && !count.is_empty() && count.bytes().all(|byte| byte.is_ascii_digit()) => {
            Some(true)
        }
        _ => count.trim().parse::<f64>().ok().filter(|count| count.is_finite()).map(|count| count > 0.0),
    }
}
