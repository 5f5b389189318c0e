//! `init`: writes the criteria, then the signers.

use std::path::PathBuf;

use super::exit::Exit;
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::signers;
use crate::actions::workspace::{CriteriaChoice, Workspace};
use crate::error::Result;
use crate::setup::ci::{self, Forge};
use crate::setup::init::{write_criteria, write_signers};

/// Write starter criteria and make a key; overwrite nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  release-gate init --ci github\n  release-gate init --key ~/.ssh/id_ed25519.pub")]
pub struct Args {
    /// Use this OpenSSH key in place of a new one
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Also write a pipeline, make CI a key of its own, and print how to set the forge up
    #[arg(long, value_enum, value_name = "FORGE")]
    ci: Option<Forge>,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let repo = environment.repo()?;
        repo.require_trust()?;
        terminal::print_lines(terminal::with_progress(|| write_criteria(&repo))?)?;
        terminal::print_lines(write_signers(&repo, self.key.as_deref())?)?;
        if let Some(forge) = self.ci {
            let workspace = Workspace::open(environment, &CriteriaChoice::default())?;
            let (criteria, root) = (workspace.criteria()?.criteria.clone(), signers::root(&repo)?);
            let has_projects = workspace.settings.projects.len() > 1;
            return terminal::print_lines(ci::set_up(&repo, forge, &criteria, has_projects, root)?);
        }
        let next = "Next: review the limits, write the reports, commit .release-gate, and run `release-gate check`.";
        terminal::print_lines([next.to_owned()])
    }
}
