//! The options that several commands share.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::civil::Date;

use crate::actions::environment::ProcessContext;
use crate::actions::period::Period;
use crate::actions::workspace::{CriteriaChoice, Sources};
use crate::actions::{audit, signing};
use crate::error::Result;
use crate::evidence::EvidenceRole;
use crate::kinds;
use crate::report::{OutputFormat, Printable};
use crate::words::parse_day;

// `--format`, for the commands that print one report.
#[derive(clap::Args)]
pub struct Output {
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    pub format: OutputFormat,
}

impl Output {
    /// Writes the report to standard output, in the format that was asked for.
    pub fn print(&self, report: &impl Printable) -> Result<()> {
        super::terminal::print(&report.render(self.format))
    }
}

// Without it, a command picks the project itself, or takes them all.
#[derive(clap::Args, Clone)]
pub struct ProjectOption {
    /// Use the project .release-gate/projects/NAME.json
    #[arg(long, value_name = "NAME")]
    pub project: Option<String>,
}

// Any `--trust` replaces all the roots in git config.
#[derive(clap::Args)]
pub struct Trust {
    /// Pin the root commit, or a commit of the ledger, by its id; may repeat [default: git config
    /// releaseGate.trust]
    #[arg(long, value_name = "ID")]
    pub trust: Vec<String>,
}

// What the commands that read records share.
#[derive(clap::Args)]
pub struct AuditOptions {
    #[command(flatten)]
    project: ProjectOption,
    #[command(flatten)]
    trust: Trust,
}

impl AuditOptions {
    /// A request about all of time, with no original files to look at.
    pub fn request(self, environment: &ProcessContext) -> audit::Request {
        let (project, trust) = (self.project.project, self.trust.trust);
        audit::Request { project, trust, ..audit::Request::at(environment.now) }
    }
}

/// The usual formats of a report, and one for a spreadsheet.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum TableFormat {
    Text,
    Markdown,
    Json,
    Html,
    Csv,
}

// What the commands that list many releases or records share.
#[derive(clap::Args)]
pub struct TableOptions {
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    pub format: TableFormat,
    /// Start on this day, in UTC, such as 2027-01-01
    #[arg(long, value_name = "DATE", value_parser = day)]
    from: Option<Date>,
    /// End with this day, in UTC
    #[arg(long, value_name = "DATE", value_parser = day)]
    to: Option<Date>,
}

fn day(text: &str) -> Result<Date, &'static str> {
    parse_day(text).ok_or("expected a date with the year first, such as 2027-03-31")
}

/// Parses a time with its offset, or a day, which stands for its last second in UTC.
pub fn parse_moment(text: &str) -> Result<jiff::Timestamp, &'static str> {
    let of_day = || jiff::tz::Offset::UTC.to_timestamp(parse_day(text)?.at(23, 59, 59, 0)).ok();
    let moment = of_day().or_else(|| text.trim().parse().ok());
    moment.ok_or(
        "expected a date with the year first, such as 2027-03-31, or a time with its offset, such as 2027-03-31T14:00Z",
    )
}

impl TableOptions {
    /// Fails if `--from` is after `--to`.
    pub fn period(&self) -> Result<Period> {
        Period::new(self.from, self.to)
    }

    /// As `Output::print`. `csv` is called only if that format was asked for.
    pub fn print(&self, report: &impl Printable, csv: impl FnOnce() -> String) -> Result<()> {
        super::terminal::print(&match self.format {
            TableFormat::Text => report.render(OutputFormat::Text),
            TableFormat::Markdown => report.render(OutputFormat::Markdown),
            TableFormat::Json => report.render(OutputFormat::Json),
            TableFormat::Html => report.render(OutputFormat::Html),
            TableFormat::Csv => csv(),
        })
    }
}

// Only the flag. `KeySource` falls back on the variable and on git config.
#[derive(clap::Args)]
pub struct SigningKey {
    /// Sign with this OpenSSH key; a public key asks the ssh-agent [default: RELEASE_GATE_KEY,
    /// else git config releaseGate.key]
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
}

// What the commands that sign for a person share.
#[derive(clap::Args)]
pub struct SigningOptions {
    #[command(flatten)]
    key: SigningKey,
    #[command(flatten)]
    project: ProjectOption,
    #[command(flatten)]
    trust: Trust,
}

impl SigningOptions {
    /// Adds what each of those commands takes as arguments of its own.
    pub fn request(self, revision: String, reason: String) -> signing::Request {
        let Self { key, project, trust } = self;
        signing::Request { revision, project: project.project, reason, key: key.key, trust: trust.trust }
    }
}

#[derive(clap::Args)]
pub struct CriteriaOptions {
    /// Use these criteria in place of .release-gate/criteria.json
    #[arg(long, value_name = "FILE")]
    criteria: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectOption,
}

impl From<CriteriaOptions> for CriteriaChoice {
    fn from(options: CriteriaOptions) -> Self {
        Self { criteria: options.criteria, project: options.project.project }
    }
}

#[derive(clap::Args)]
pub struct ChangeOptions {
    /// Measure the changes from this tag or commit [default: the last release]
    #[arg(long, value_name = "REV")]
    pub since: Option<String>,
    /// Take the changed files from this list, as `git diff --name-status` prints it
    #[arg(long, value_name = "FILE")]
    pub changed: Option<PathBuf>,
}

/// A flag for each role that has one.
struct RoleFlags(BTreeMap<EvidenceRole, Vec<PathBuf>>);

fn flagged_roles() -> impl Iterator<Item = EvidenceRole> {
    kinds::roles().filter(|role| role.flag.is_some())
}

impl clap::Args for RoleFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |EvidenceRole(about)| {
            let flag =
                clap::Arg::new(about.name).long(about.name).value_name("PATH").help(about.flag.unwrap_or_default());
            let flag = flag.action(clap::ArgAction::Append).value_parser(clap::value_parser!(PathBuf));
            flag.help_heading("Evidence (each may repeat; a preview reads it in place of that kind's `inputs`)")
        };
        command.args(flagged_roles().map(flag))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for RoleFlags {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        let given = |role: EvidenceRole| Some((role, matches.get_many::<PathBuf>(role.name)?.cloned().collect()));
        Ok(Self(flagged_roles().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct EvidenceOptions {
    #[command(flatten)]
    flags: RoleFlags,
    /// Also look for `inputs` in this pack, or in this folder of packs; may repeat
    #[arg(long, value_name = "DIR")]
    pack: Vec<PathBuf>,
    /// Look for `inputs` and `evidence.required` here [default: the top of the repository]
    #[arg(long, value_name = "DIR")]
    evidence_root: Option<PathBuf>,
}

impl From<EvidenceOptions> for Sources {
    fn from(options: EvidenceOptions) -> Self {
        Self { flags: options.flags.0, root: options.evidence_root, packs: options.pack, fence: None }
    }
}
