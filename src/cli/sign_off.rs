//! `approve` and `override`, which differ only in the role.

use super::exit::Exit;
use super::options::SigningOptions;
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::sign_off::{Intent, Request, Shown, dry_run, sign_off};
use crate::error::{Error, Result};
use crate::record::signers::Role;
use crate::report::review::about_to_sign;
use crate::report::{done, page_text};

#[derive(clap::Args)]
pub struct Args {
    /// The commit or the release to sign for
    #[arg(default_value = "HEAD")]
    rev: String,
    /// Why, in a sentence; it is stored for good
    #[arg(long, value_name = "TEXT", required_unless_present = "dry_run")]
    reason: Option<String>,
    #[command(flatten)]
    signing: SigningOptions,
    /// Sign for its deployment to this environment, and for nothing else
    #[arg(long, value_name = "ENV")]
    to: Option<String>,
    /// Sign for this signer, with the key of a delegate
    #[arg(long = "for", value_name = "NAME")]
    on_behalf_of: Option<String>,
    /// Sign only if the decision, or the withdrawal to lift, is the one whose id starts like this
    #[arg(long, value_name = "ID")]
    decision: Option<String>,
    /// On a terminal, sign without asking
    #[arg(long, short)]
    yes: bool,
    /// Show what would be signed, with the commits and changed files, and sign nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext, role: Role) -> Result<Exit> {
        let signing = self.signing.request(self.rev, self.reason.unwrap_or_default());
        let request = Request { role, signing, to: self.to, on_behalf_of: self.on_behalf_of, expected: self.decision };
        if self.dry_run {
            terminal::print(&page_text(&about_to_sign(&dry_run(environment, &request)?, None)))?;
            return Ok(Exit::Yes);
        }
        let confirm = |shown: &Shown, intent: &Intent| {
            terminal::print(&page_text(&about_to_sign(shown, Some(intent))))?;
            if self.yes || !terminal::can_ask() || terminal::ask("Sign this? It is stored for good.")? {
                return Ok(());
            }
            Err(Error::new("nothing was signed").next("Answer `y` to sign, or pass --yes.").refusal())
        };
        terminal::print_lines(done::signed_off(&sign_off(environment, &request, confirm)?))
    }
}
