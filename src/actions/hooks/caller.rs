//! Tells `git tag` from the other commands that make tags.

use std::path::Path;
use std::process::Command;

/// On Windows, the shell that runs a hook does not know git's process id.
pub(super) const CAN_SEE_CALLER: bool = cfg!(unix);

/// Whether the git process `caller` was asked to make a tag. Fetch and gc create tags too, and look the same to the
/// hook, so only the command line tells them apart.
pub(super) fn is_tagging(caller: u32) -> bool {
    let words = if Path::new("/proc/self/cmdline").exists() { words_from_proc(caller) } else { words_from_ps(caller) };
    matches!(subcommand(&words), Some("tag" | "update-ref"))
}

fn words_from_proc(process: u32) -> Vec<String> {
    let command = std::fs::read(format!("/proc/{process}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&command).split('\0').map(str::to_owned).collect()
}

/// The command line of a process where there is no `/proc`, as on macOS. A space in one of git's own options hides
/// the subcommand, but the tag is still checked when it is pushed.
fn words_from_ps(process: u32) -> Vec<String> {
    let output = Command::new("ps").args(["-ww", "-o", "args=", "-p", &process.to_string()]).output();
    let command = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&command).split_whitespace().map(str::to_owned).collect()
}

fn subcommand(words: &[String]) -> Option<&str> {
    let mut words = words.iter().map(String::as_str);
    let program = words.next()?.rsplit('/').next()?;
    if let Some(dashed) = program.strip_prefix("git-") {
        return Some(dashed);
    }
    while let Some(word) = words.next() {
        match word {
            "-c" | "-C" | "--git-dir" | "--work-tree" | "--namespace" | "--config-env" | "--attr-source"
            | "--super-prefix" | "--shallow-file" => drop(words.next()),
            option if option.starts_with('-') => {}
            subcommand => return Some(subcommand),
        }
    }
    None
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Stdio;

    use super::*;

    #[test]
    #[ignore = "needs ps"]
    fn ps_gives_the_subcommand_of_a_running_git() {
        let mut command = Command::new("git");
        let mut git =
            command.args(["-c", "a.b=tag", "--no-pager", "stripspace"]).stdin(Stdio::piped()).spawn().unwrap();
        let words = words_from_ps(git.id());
        git.wait().unwrap();
        assert_eq!(subcommand(&words), Some("stripspace"));
    }
}
