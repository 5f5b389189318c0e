use super::options::{Project, SigningKey, Trust};
use super::{Exit, terminal};
use crate::error::Result;
use crate::record::signers::Role;
use crate::release::sign_off::{Request, prepare};
use crate::repo::Repo;
use crate::report::{audit, page_text};

#[derive(clap::Args)]
pub struct Args {
    /// The commit whose decision to sign
    #[arg(default_value = "HEAD")]
    rev: String,
    /// Why it may ship, in a sentence; it is stored for good
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// Sign only if the decision is still the one whose id starts like this
    #[arg(long, value_name = "ID")]
    decision: Option<String>,
    #[command(flatten)]
    key: SigningKey,
    #[command(flatten)]
    project: Project,
    #[command(flatten)]
    trust: Trust,
}

impl Args {
    pub(super) fn run(self, role: Role) -> Result<Exit> {
        let repo = Repo::open()?;
        let request = Request {
            role,
            revision: self.rev,
            project: self.project.project,
            reason: self.reason,
            decision: self.decision,
            key: self.key.key,
            trust: self.trust.trust,
        };
        let prepared = prepare(&repo, &request)?;
        terminal::print(&page_text(&audit::about_to_sign(&prepared)))?;
        let (id, lacking) = prepared.sign(&repo)?;
        let next_step = lacking.map_or(
            "Tag it with `release-gate tag NAME`, or share the record with `release-gate sync`.".into(),
            |obstacle| format!("Not yet releasable: {obstacle}"),
        );
        terminal::print_lines([String::new(), format!("Signed, and recorded as {}. {next_step}", id.short())])
    }
}
