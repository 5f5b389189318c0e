//! The commands in `--help`, grouped by job.

use clap::Command;

/// Each heading with its commands. A test sees to it that every command is under one.
#[rustfmt::skip]
const GROUPS: [(&str, &[&str]); 7] = [
    ("Start here", &["init", "check", "tag", "sync", "verify"]),
    ("Sign off", &["status", "approve", "override", "withdraw"]),
    ("Deploy", &["deploy", "deployed", "freeze", "attach"]),
    ("Look back", &["report", "log", "contains", "attest", "flaky"]),
    ("Work with evidence", &["run", "pack", "evidence", "plan", "gates"]),
    ("Set up", &["signers", "hooks", "mcp", "schema", "completions", "man"]),
    ("Learn", &["demo"]),
];

/// Lists the commands under headings. Clap has headings for options, and none for commands.
pub fn grouped(command: Command) -> Command {
    let (heading, name_style) = (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (title, names) in GROUPS {
        template += &format!("\n{heading}{title}:{heading:#}\n");
        for name in names {
            let about = command.find_subcommand(name).and_then(Command::get_about).map(ToString::to_string);
            // Each command's own help says what its exit code means.
            let about = about.unwrap_or_default().split("; exit").next().unwrap_or_default().to_owned();
            template += &format!("  {name_style}{name:12}{name_style:#} {about}\n");
        }
    }
    command.help_template(format!("{template}\n{heading}Options:{heading:#}\n{{options}}{{after-help}}"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let command = crate::cli::Cli::command();
        let mut commands: Vec<_> = command.get_subcommands().map(Command::get_name).collect();
        let mut grouped: Vec<_> = GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(commands, grouped);
    }
}
