//! The scripts of a folder, and its quarantine.

use std::path::Path;

use super::attempt::RunningTest;
use crate::error::{Context, Error, Result};

/// The folder's scripts by name, and the quarantined names that match none.
pub fn scripts(folder: &Path) -> Result<(Vec<RunningTest>, Vec<String>)> {
    let unreadable = |error: Error| error.next("Name a folder of *.sh scripts, or give a command after `--`.");
    let entries = std::fs::read_dir(folder)
        .and_then(Iterator::collect::<std::io::Result<Vec<_>>>)
        .context(folder.display())
        .map_err(unreadable)?;
    let list = folder.join("quarantine.txt");
    let bytes = if list.exists() { std::fs::read(&list).context(list.display())? } else { Vec::new() };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let names = text
        .lines()
        .map(|line| line.split(" #").next().unwrap_or_default().trim())
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let quarantined: Vec<_> =
        names.map(|name| format!("{}.sh", name.trim_start_matches("./").trim_end_matches(".sh"))).collect();
    let mut paths: Vec<_> = entries
        .iter()
        .map(std::fs::DirEntry::path)
        .filter(|path| path.extension().is_some_and(|ending| ending == "sh") && !path.is_dir())
        .collect();
    paths.sort();
    let test = |path: std::path::PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        RunningTest {
            is_quarantined: quarantined.contains(&name),
            name,
            command: vec!["bash".into(), "--".into(), path.into()],
        }
    };
    let tests: Vec<_> = paths.into_iter().map(test).collect();
    let stale = quarantined.into_iter().filter(|name| tests.iter().all(|test| test.name != *name)).collect();
    Ok((tests, stale))
}
