//! Makes the folders that reports are written to, and keeps them out of git.

use std::path::Path;

use crate::error::{Context, Result};

/// The folders that only ever hold reports. Build tools look after their own.
const REPORT_FOLDERS: [&str; 2] = ["reports", "coverage"];

/// Gives each such folder that a pattern leads into a `.gitignore` of its own, unless git tracks something
/// there. A report that is committed by mistake makes every later check a preview.
pub fn prepare_folders<'p>(top: &Path, patterns: impl Iterator<Item = &'p str>, tracked: &[&str]) -> Result<()> {
    for folder in patterns.filter_map(|pattern| pattern.split_once('/')).map(|(folder, _)| folder) {
        let (inside, ignore) = (format!("{folder}/"), top.join(folder).join(".gitignore"));
        if !REPORT_FOLDERS.contains(&folder) {
            continue;
        }
        let is_tracked = tracked.iter().any(|path| *path == folder || path.starts_with(&inside));
        if is_tracked || top.join(folder).is_symlink() || ignore.symlink_metadata().is_ok() {
            continue;
        }
        let write = std::fs::create_dir_all(top.join(folder)).and_then(|()| std::fs::write(&ignore, "*\n"));
        write.context(ignore.display())?;
    }
    Ok(())
}
