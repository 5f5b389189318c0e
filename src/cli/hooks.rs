//! `hooks`: installs and removes the git hooks, and is what their scripts call.

use std::io::Read;

use super::exit::Exit;
use super::options::Trust;
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::hooks::{self, Hook};
use crate::error::{Context, Result};

/// Guard release tags with git hooks
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  release-gate hooks install                       In a clone
  release-gate -C shop.git hooks install --server  On the server")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Stop release tags that have no go; hooks that exist keep running
    Install {
        /// Install the pre-receive hook, and pin the root
        #[arg(long)]
        server: bool,
        #[command(flatten)]
        trust: Trust,
    },
    /// Remove the hooks, and restore those that were there
    Uninstall,
    /// What the installed scripts call
    #[command(hide = true)]
    Run {
        hook: Hook,
        #[arg(long)]
        caller: u32,
        #[arg(long)]
        remote: Option<String>,
    },
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        terminal::print_lines(match self.action {
            Action::Install { server: true, trust } => hooks::install_server(&environment.repo()?, &trust.trust)?,
            Action::Install { server: false, trust } => hooks::install_local(&environment.repo()?, &trust.trust)?,
            Action::Uninstall => {
                let done = hooks::uninstall(&environment.repo()?)?;
                if done.is_empty() { vec!["No release-gate hook is installed here.".into()] } else { done }
            }
            Action::Run { hook, caller, remote } => {
                let mut input = Vec::new();
                std::io::stdin().read_to_end(&mut input).context("cannot read what git sent")?;
                let input = String::from_utf8_lossy(&input);
                match hook {
                    Hook::ReferenceTransaction => hooks::before_tag(environment, &input, caller)?,
                    Hook::PrePush => hooks::before_push(environment.repo()?, &input, remote.as_deref())?,
                    Hook::PreReceive => hooks::before_receive(environment.repo()?, &input)?,
                }
                return Ok(Exit::Yes);
            }
        })
    }
}
