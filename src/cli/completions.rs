//! `completions` and `man`, both made from the definitions of the commands.

use super::exit::Exit;
use super::terminal;
use crate::error::{Context, Result};

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(release-gate completions bash)")]
pub struct Args {
    /// The shell to complete for
    #[arg(value_enum)]
    shell: clap_complete::Shell,
}

impl Args {
    pub(super) fn run(self, mut command: clap::Command) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "release-gate", &mut script);
        terminal::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Yes)
    }
}

/// Prints the man page, with a section for each command.
pub(super) fn man_page(command: clap::Command) -> Result<Exit> {
    let render = || {
        let (mut page, mut command) = (Vec::new(), command.disable_help_subcommand(true));
        command.build();
        let man = clap_mangen::Man::new(command.clone());
        man.render_title(&mut page)?;
        man.render_name_section(&mut page)?;
        man.render_synopsis_section(&mut page)?;
        man.render_extra_section(&mut page)?;
        let mut pending: Vec<_> = command.get_subcommands().collect();
        pending.reverse();
        while let Some(subcommand) = pending.pop() {
            pending.extend(subcommand.get_subcommands().filter(|nested| !nested.is_hide_set()));
            let help = subcommand.clone().render_help().to_string().replace('\\', r"\e");
            let lines: String = help.lines().map(|line| format!("\\&{line}\n")).collect();
            let title = subcommand.get_bin_name().unwrap_or_default().to_uppercase();
            page.extend(format!(".SH \"{title}\"\n.nf\n{lines}.fi\n").bytes());
        }
        Ok::<_, std::io::Error>(page)
    };
    terminal::print(&String::from_utf8_lossy(&render().context("cannot build the man page")?)).map(|()| Exit::Yes)
}
