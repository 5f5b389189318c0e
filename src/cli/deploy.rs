//! `deploy`: lets a release into an environment, and runs the command that puts it there.

use std::ffi::OsString;
use std::path::PathBuf;

use super::exit::Exit;
use super::options::{ProjectOption, SigningKey, Trust};
use super::terminal;
use crate::actions::deploy::{Request, end, start};
use crate::actions::environment::ProcessContext;
use crate::error::{Error, Result};
use crate::report::deployments::started;
use crate::runner;
use crate::words::inert;

/// Let a release into an environment, run your command, and record how that ended
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  release-gate deploy v2.4.0 --to staging --artifact dist -- ./deploy.sh
  release-gate deploy v2.4.0 --to production --artifact \"$IMAGE@$DIGEST\" --dry-run

It exits with 3 while an approval is missing, and with 1 if it is refused or the command fails.")]
pub struct Args {
    /// A release tag, or a commit where the environment takes those
    rev: String,
    /// One of the criteria's `environments`
    #[arg(long, value_name = "ENV")]
    to: String,
    /// A file, a folder or NAME@sha256:HEX that must be a build of this release; may repeat
    #[arg(long, value_name = "BUILD")]
    artifact: Vec<PathBuf>,
    /// Only ask; record nothing, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// With the remote out of reach, go by what this clone knows; the audit shows the reason
    #[arg(long, value_name = "REASON")]
    offline: Option<String>,
    #[command(flatten)]
    key: SigningKey,
    #[command(flatten)]
    project: ProjectOption,
    #[command(flatten)]
    trust: Trust,
    /// The command and its arguments; with none, a success is recorded
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Args {
    /// How many of the last arguments belong to the deployment's command.
    pub(super) fn passed_on(&self) -> usize {
        self.command.len()
    }

    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let request = Request {
            revision: self.rev,
            environment: self.to,
            project: self.project.project,
            artifacts: self.artifact,
            has_command: !self.command.is_empty(),
            dry_run: self.dry_run,
            offline: self.offline,
            key: self.key.key,
            trust: self.trust.trust,
        };
        let begun = start(environment, &request)?;
        let lines = started(&begun.deployment, request.dry_run);
        if request.dry_run || !request.has_command {
            return terminal::print_lines(lines);
        }
        // Standard output is the command's.
        lines.iter().for_each(|line| terminal::print_aside(&format!("{}\n", inert(line))));
        let failure = runner::run_without_key(&self.command).err();
        end(environment, &request, &begun, failure.is_none())?;
        let what = format!("{} to {}", begun.deployment.name(), begun.deployment.body.to.place.environment);
        if let Some(how) = failure {
            let error = Error::new(format!("the deployment of {what} failed, and is recorded so: {how}")).refusal();
            return Err(error.next("Mend it and deploy again, or go back to the release that ran there before."));
        }
        terminal::print_aside(&format!("Deployed {}.\n", inert(&what)));
        Ok(Exit::Yes)
    }
}
