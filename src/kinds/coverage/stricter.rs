//! Which edits of the criteria on coverage are provably no looser.
//!
//! Counting more files can raise a share as well as lower it. So a list of files has no direction,
//! unless nothing was limited by it before.

use super::keys::{ChangedFiles, ChangedLines, Coverage};
use crate::kinds::shared::direction::{undo_if, undo_if_higher, undo_if_reordered};

impl Coverage {
    /// Puts back each key that is no looser than before.
    pub fn undo_tightenings(&mut self, before: &Self) {
        undo_if_higher(&mut self.min_line, &before.min_line);
        undo_if_higher(&mut self.min_branch, &before.min_branch);
        undo_if_reordered(&mut self.exclude, &before.exclude);

        let (files, files_before) = (&mut self.changed_files, &before.changed_files);
        undo_if_higher(&mut files.min_line, &files_before.min_line);
        undo_if_higher(&mut files.min_branch, &files_before.min_branch);
        undo_if_reordered(&mut files.include, &files_before.include);
        undo_if_reordered(&mut files.ignore, &files_before.ignore);
        undo_if(!files_before.has_limits(), files, files_before);

        let (lines, lines_before) = (&mut self.changed_lines, &before.changed_lines);
        undo_if_higher(&mut lines.min_line, &lines_before.min_line);
        undo_if_higher(&mut lines.min_line_per_file, &lines_before.min_line_per_file);
        let allows_no_more = lines.allow_uncovered.unwrap_or(0) <= lines_before.allow_uncovered.unwrap_or(0);
        undo_if(allows_no_more, &mut lines.allow_uncovered, &lines_before.allow_uncovered);
        // Stating it takes those files out of the other gates.
        let is_lower =
            lines.max_unmeasured_files.zip(lines_before.max_unmeasured_files).is_some_and(|(now, then)| now <= then);
        undo_if(is_lower, &mut lines.max_unmeasured_files, &lines_before.max_unmeasured_files);
        undo_if_reordered(&mut lines.include, &lines_before.include);
        undo_if_reordered(&mut lines.ignore, &lines_before.ignore);
        undo_if(!lines_before.has_limits(), lines, lines_before);
    }

    /// Whether it states any gate.
    pub fn has_limits(&self) -> bool {
        self.min_line.is_some() || self.min_branch.is_some() || self.limits_changes()
    }

    /// Whether it states a gate on the changed files or lines.
    pub fn limits_changes(&self) -> bool {
        self.changed_files.has_limits() || self.changed_lines.has_limits()
    }
}

impl ChangedFiles {
    fn has_limits(&self) -> bool {
        self.min_line.is_some() || self.min_branch.is_some()
    }
}

impl ChangedLines {
    fn has_limits(&self) -> bool {
        self.min_line.is_some() || self.min_line_per_file.is_some() || self.max_unmeasured_files.is_some()
    }
}
