use super::exit::Exit;
use super::options::{AuditOptions, TableFormat, TableOptions};
use super::terminal;
use crate::actions::environment::Environment;
use crate::actions::{audit, log};
use crate::error::Result;
use crate::report::{self, history_page};

/// List every decision, approval, override and withdrawal
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate log --format html > audit.html")]
pub struct Args {
    #[command(flatten)]
    table: TableOptions,
    #[command(flatten)]
    options: AuditOptions,
}

impl Args {
    pub(super) fn run(self, environment: &Environment) -> Result<Exit> {
        let repo = environment.repo()?;
        let request = audit::Request { period: self.table.period()?, ..self.options.request(environment) };
        let log = terminal::with_progress(|| log::read(&repo, &request.project, &request.trust, request.period))?;
        match self.table.format {
            TableFormat::Html => {
                let all = terminal::with_progress(|| audit::all(&repo, &request))?;
                terminal::print(&history_page::render(&all.audits, &log))?
            }
            _ => self.table.print(&log, || report::log::csv(&log))?,
        }
        Ok(Exit::Yes)
    }
}
