use super::exit::Exit;
use super::options::AuditOptions;
use super::terminal;
use crate::actions::environment::Environment;
use crate::actions::{audit, log};
use crate::error::Result;
use crate::report::{Format, history_page};

/// List every decision, approval, override and withdrawal
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate log --format html > audit.html")]
pub struct Args {
    #[command(flatten)]
    options: AuditOptions,
}

impl Args {
    pub(super) fn run(self, environment: &Environment) -> Result<Exit> {
        let (repo, request) = (environment.repo()?, self.options.request());
        let log = terminal::with_progress(|| log::read(&repo, &request.project, &request.trust))?;
        match self.options.output.format {
            Format::Html => {
                let all = terminal::with_progress(|| audit::all(&repo, &request))?;
                terminal::print(&history_page::render(&all.audits, &log))?
            }
            _ => self.options.output.print(&log)?,
        }
        Ok(Exit::Yes)
    }
}
