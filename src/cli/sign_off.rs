use super::exit::Exit;
use super::options::SigningOptions;
use super::terminal;
use crate::actions::environment::Environment;
use crate::actions::sign_off::{Prepared, sign_off};
use crate::error::Result;
use crate::record::signers::Role;
use crate::report::{audit, done, page_text};

#[derive(clap::Args)]
pub struct Args {
    /// The commit whose decision to sign
    #[arg(default_value = "HEAD")]
    rev: String,
    #[command(flatten)]
    signing: SigningOptions,
    /// Sign only if the decision, or the withdrawal to lift, is the one whose id starts like this
    #[arg(long, value_name = "ID")]
    decision: Option<String>,
}

impl Args {
    pub(super) fn run(self, environment: &Environment, role: Role) -> Result<Exit> {
        let show = |prepared: &Prepared| terminal::print(&page_text(&audit::about_to_sign(prepared)));
        let signed = sign_off(environment, role, &self.signing.request(self.rev), self.decision.as_deref(), show)?;
        terminal::print_lines(done::signed_off(&signed))
    }
}
