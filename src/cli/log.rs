use super::options::AuditOptions;
use super::{Exit, terminal};
use crate::error::Result;
use crate::release::{audit, log};
use crate::repo::Repo;
use crate::report::{Format, history_page};

/// List every decision, approval and override
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate log --format html > audit.html")]
pub struct Args {
    #[command(flatten)]
    options: AuditOptions,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let (repo, request) = (Repo::open()?, self.options.request());
        let log = terminal::with_progress(|| log::read(&repo, &request.project, request.trust.as_deref()))?;
        match self.options.output.format {
            Format::Html => {
                terminal::print(&history_page::render(&terminal::with_progress(|| audit::all(&repo, &request))?, &log))?
            }
            _ => self.options.output.print(&log)?,
        }
        Ok(Exit::Yes)
    }
}
