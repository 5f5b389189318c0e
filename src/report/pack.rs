//! What `pack` did.

use std::path::Path;

use crate::actions::pack::Packed;
use crate::words::{count, short};

/// What was packed, and then whatever is absent, broken, stale or left out.
pub fn lines(Packed { manifest, absent, problems }: &Packed, folder: &Path) -> Vec<String> {
    let (files, tree) = (count(manifest.files.len(), "file"), short(manifest.tree));
    let mut lines =
        vec![format!("Packed {files} of the job {} into {}, for the tree {tree}.", manifest.job, folder.display())];
    for absent in absent {
        lines.push(format!("Not in this pack: {} ({}).", absent.pattern, absent.input.name));
    }
    lines.extend(problems.iter().map(|problem| format!("Problem: {problem}.")));
    for file in &manifest.files {
        let stale = file.stale.iter();
        lines.extend(stale.map(|cause| format!("Stale: {}: {cause}. Run the tests again, or delete it.", file.path)));
    }
    for path in &manifest.unread_failures {
        lines
            .push(format!("Left out: {path} shows a failure, and no `inputs` match it. Add it to them, or delete it."));
    }
    lines
}
