use super::exit::Exit;
use super::options::Output;
use super::terminal;
use crate::actions::environment::Environment;
use crate::actions::setup::signers;
use crate::error::Result;
use crate::record::signers::Role;

/// Edit or list the keys that may sign
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  release-gate signers add ci ci-key.pub --role decide
  release-gate signers add qa-lead qa.pub --role approve,override")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a key to .release-gate/signers.json
    Add {
        /// The name to show in reports
        name: String,
        /// A .pub file, or the text of one
        key: String,
        /// What the key may do; may repeat
        #[arg(long, value_enum, required = true, value_delimiter = ',')]
        role: Vec<Role>,
    },
    /// Remove a signer's keys
    Remove {
        /// The signer's name, or the fingerprint of one key
        name: String,
    },
    /// List the signers in the working tree
    List(Output),
}

impl Args {
    pub(super) fn run(self, environment: &Environment) -> Result<Exit> {
        let top = environment.repo()?.top()?;
        match self.action {
            Action::Add { name, key, role } => terminal::print_lines(signers::add(&top, &name, &key, &role)?),
            Action::Remove { name } => terminal::print_lines(signers::remove(&top, &name)?),
            Action::List(output) => output.print(&signers::read(&top)?).map(|()| Exit::Yes),
        }
    }
}
