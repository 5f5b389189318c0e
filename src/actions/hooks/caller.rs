//! Tells `git tag` from the other commands that make tags.

pub fn can_see_caller() -> bool {
    std::path::Path::new("/proc/self/cmdline").exists()
}

/// Fetch and gc create tags too, and look the same to the hook. Only the command tells them apart.
pub fn is_tagging(caller: u32) -> bool {
    let command = std::fs::read(format!("/proc/{caller}/cmdline")).unwrap_or_default();
    let command = String::from_utf8_lossy(&command);
    let mut words = command.split('\0');
    let mut subcommand = words.next().and_then(|program| program.rsplit('/').next()?.strip_prefix("git-"));
    while let Some(word) = words.next().filter(|_| subcommand.is_none()) {
        match word {
            "-c" | "-C" | "--git-dir" | "--work-tree" | "--namespace" | "--config-env" => drop(words.next()),
            _ => subcommand = Some(word).filter(|word| !word.starts_with('-')),
        }
    }
    matches!(subcommand, Some("tag" | "update-ref"))
}
