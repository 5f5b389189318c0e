//! `signers`: edits the signers file in the working tree, and lists who is in force.

use super::exit::Exit;
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::{self, signers::SignersListing};
use crate::error::{Error, Result};
use crate::record::signers::Role;
use crate::report::{OutputFormat, Printable, listings};
use crate::setup::signers;

/// Edit or list who may sign
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  release-gate signers add ci ci-key.pub --role decide
  release-gate signers add qa-lead qa.pub --role approve,override --email qa@example.com
  release-gate signers add pat --role approve
  release-gate signers list ci --format pem > ci.pem")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a signer, or another key of one, to .release-gate/signers.json
    Add {
        /// The name to show in reports
        name: String,
        /// A .pub file, or the text of one; without it, only a delegate can sign for this name
        key: Option<String>,
        /// An address that the signer commits with; may repeat
        #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
        email: Vec<String>,
        /// What the key may do; may repeat
        #[arg(long, value_enum, required = true, value_delimiter = ',')]
        role: Vec<Role>,
    },
    /// Remove a signer's keys
    Remove {
        /// The signer's name, or the fingerprint of one key
        name: String,
    },
    /// List the signers in force, and what the working tree's file proposes
    List {
        /// Only this signer, or the key with this fingerprint
        name: Option<String>,
        /// How to print them; pem gives the public keys as OpenSSL and cosign take them
        #[arg(long, value_enum, default_value = "text")]
        format: ListFormat,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ListFormat {
    Text,
    Markdown,
    Json,
    Html,
    Pem,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let repo = environment.repo()?;
        match self.action {
            Action::Add { name, key, email, role } => {
                terminal::print_lines(signers::add(&repo.top()?, &name, key.as_deref(), &email, &role)?)
            }
            Action::Remove { name } => terminal::print_lines(signers::remove(&repo.top()?, &name)?),
            Action::List { name, format } => list(&actions::signers::list(&repo, name.as_deref())?, format),
        }
    }
}

fn list(signers: &SignersListing, format: ListFormat) -> Result<Exit> {
    let text = match format {
        ListFormat::Text => signers.render(OutputFormat::Text),
        ListFormat::Markdown => signers.render(OutputFormat::Markdown),
        ListFormat::Json => signers.render(OutputFormat::Json),
        ListFormat::Html => signers.render(OutputFormat::Html),
        ListFormat::Pem => listings::signers_as_pem(&signers.signers),
    };
    if text.is_empty() {
        return Err(Error::new("none of these signers has a key with a PEM form, which FIDO keys lack")
            .next("Check a FIDO key's signature with `ssh-keygen -Y verify`."));
    }
    terminal::print(&text).map(|()| Exit::Yes)
}
