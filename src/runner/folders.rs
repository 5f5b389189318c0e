//! Makes the folders that reports are written to, and keeps them out of git.

use std::path::Path;

use crate::error::{Context, Result};

/// Those that only ever hold reports. Build tools look after their own.
const FOLDERS: [&str; 2] = ["reports", "coverage"];

/// Gives each such folder that a pattern leads into a `.gitignore` of its own, unless git tracks something
/// there. A report that is committed by mistake makes every later check a preview.
pub fn prepare_folders<'p>(top: &Path, patterns: impl Iterator<Item = &'p str>, tracked: &[&str]) -> Result<()> {
    for folder in patterns.filter_map(|pattern| pattern.split_once('/')).map(|(folder, _)| folder) {
        let (inside, ignore) = (format!("{folder}/"), top.join(folder).join(".gitignore"));
        let is_free = !tracked.iter().any(|path| *path == folder || path.starts_with(&inside));
        if FOLDERS.contains(&folder) && is_free && !top.join(folder).is_symlink() && ignore.symlink_metadata().is_err()
        {
            let write = std::fs::create_dir_all(top.join(folder)).and_then(|()| std::fs::write(&ignore, "*\n"));
            write.context(ignore.display())?;
        }
    }
    Ok(())
}
