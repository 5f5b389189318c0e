use super::options::{Output, Project, Trust};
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
    project: Project,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    trust: Trust,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let (repo, request) = (
            Repo::open()?,
            audit::Request { project: self.project.project, trust: self.trust.trust, ..Default::default() },
        );
        let log = terminal::with_progress(|| log::read(&repo, &request.project, request.trust.as_deref()))?;
        match self.output.format {
            Format::Html => {
                terminal::print(&history_page::render(&terminal::with_progress(|| audit::all(&repo, &request))?, &log))?
            }
            _ => self.output.print(&log)?,
        }
        Ok(Exit::Yes)
    }
}
