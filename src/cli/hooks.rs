use std::io::Read;

use super::options::Trust;
use super::{Exit, terminal};
use crate::error::{Context, Result};
use crate::release::guard;
use crate::release::hooks::{self, Hook};
use crate::repo::Repo;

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
    },
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        terminal::print_lines(match self.action {
            Action::Install { server: true, trust } => hooks::install_server(&Repo::open()?, trust.trust.as_deref())?,
            Action::Install { server: false, trust } => hooks::install_local(&Repo::open()?, trust.trust.as_deref())?,
            Action::Uninstall => Some(hooks::uninstall()?)
                .filter(|done| !done.is_empty())
                .unwrap_or(vec!["No release-gate hook is installed here.".into()]),
            Action::Run { hook, caller } => {
                let mut input = Vec::new();
                std::io::stdin().read_to_end(&mut input).context("cannot read what git sent")?;
                return guard::judge(hook, &String::from_utf8_lossy(&input), caller).map(|()| Exit::Yes);
            }
        })
    }
}
