//! `schema`: prints the JSON Schema of the criteria, the signers or the report of `check`.

use super::exit::Exit;
use super::terminal;
use crate::criteria::schema::schema_of;
use crate::error::Result;
use crate::gates::catalog;
use crate::record::signers::SignersFile;
use crate::report::decision::DecisionJson;

/// Print a JSON Schema
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate schema criteria > .release-gate/criteria.schema.json\n\n\
                  Then add \"$schema\": \"./criteria.schema.json\" to the criteria, for completion in an editor.")]
pub struct Args {
    /// What to describe; `report` is what `check --format json` prints
    #[arg(value_enum, default_value = "criteria")]
    of: Subject,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    Criteria,
    Signers,
    Report,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let schema = match self.of {
            Subject::Criteria => catalog::schema(),
            Subject::Signers => schema_of::<SignersFile>(),
            Subject::Report => schema_of::<DecisionJson>(),
        };
        terminal::print(&format!("{schema:#}\n")).map(|()| Exit::Yes)
    }
}
