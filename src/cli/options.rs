//! The options that several commands share.

use std::path::PathBuf;

use crate::actions::workspace::{Choice, Sources};
use crate::actions::{audit, signing};
use crate::error::Result;
use crate::evidence::EvidenceKind;
use crate::report::{Format, Report};

#[derive(clap::Args)]
pub struct Output {
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
}

impl Output {
    pub fn print(&self, report: &impl Report) -> Result<()> {
        super::terminal::print(&report.render(self.format))
    }
}

#[derive(clap::Args)]
pub struct Project {
    /// Use the project .release-gate/projects/NAME.json
    #[arg(long, value_name = "NAME")]
    pub project: Option<String>,
}

#[derive(clap::Args)]
pub struct Trust {
    /// Start trust at this commit; may repeat [default: git config releaseGate.trust]
    #[arg(long, value_name = "REV")]
    pub trust: Vec<String>,
}

// What the commands that read records share.
#[derive(clap::Args)]
pub struct AuditOptions {
    #[command(flatten)]
    project: Project,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    trust: Trust,
}

impl AuditOptions {
    pub fn request(&self) -> audit::Request {
        audit::Request { project: self.project.project.clone(), trust: self.trust.trust.clone(), ..Default::default() }
    }
}

#[derive(clap::Args)]
pub struct SigningKey {
    /// Sign with this OpenSSH Ed25519 key; a public key asks the ssh-agent [default: the text in
    /// RELEASE_GATE_KEY, else git config releaseGate.key]
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
}

// What the commands that sign for a person share.
#[derive(clap::Args)]
pub struct SigningOptions {
    /// Why, in a sentence; it is stored for good
    #[arg(long, value_name = "TEXT")]
    reason: String,
    #[command(flatten)]
    key: SigningKey,
    #[command(flatten)]
    project: Project,
    #[command(flatten)]
    trust: Trust,
}

impl SigningOptions {
    pub fn request(self, revision: String) -> signing::Request {
        let Self { reason, key, project, trust } = self;
        signing::Request { revision, project: project.project, reason, key: key.key, trust: trust.trust }
    }
}

#[derive(clap::Args)]
pub struct CriteriaOptions {
    /// Use these criteria in place of .release-gate/criteria.json
    #[arg(long, value_name = "FILE")]
    criteria: Option<PathBuf>,
    #[command(flatten)]
    project: Project,
}

impl From<CriteriaOptions> for Choice {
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

#[derive(clap::Args)]
#[command(next_help_heading = "Evidence (each may repeat, and replaces that kind's `inputs`)")]
pub struct EvidenceOptions {
    /// Test results: a file, a folder or a pattern
    #[arg(long, value_name = "PATH")]
    junit: Vec<PathBuf>,
    /// The test results of one earlier run; give the oldest first
    #[arg(long, value_name = "PATH")]
    history: Vec<PathBuf>,
    /// A coverage report
    #[arg(long, value_name = "FILE")]
    coverage: Vec<PathBuf>,
    /// A CSV export of defects
    #[arg(long, value_name = "FILE")]
    defects: Vec<PathBuf>,
    /// A SARIF or K11 report
    #[arg(long, value_name = "FILE")]
    findings: Vec<PathBuf>,
    /// Also look for `inputs` in this pack, or in this folder of packs; may repeat
    #[arg(long, value_name = "DIR", help_heading = None)]
    pack: Vec<PathBuf>,
    /// Look for `inputs` and `evidence.required` here [default: the top of the repository]
    #[arg(long, value_name = "DIR", help_heading = None)]
    evidence_root: Option<PathBuf>,
}

impl From<EvidenceOptions> for Sources {
    fn from(options: EvidenceOptions) -> Self {
        let EvidenceOptions { junit, history, coverage, defects, findings, pack, evidence_root } = options;
        let flags = [
            (EvidenceKind::Junit, junit),
            (EvidenceKind::History, history),
            (EvidenceKind::Coverage, coverage),
            (EvidenceKind::Defects, defects),
            (EvidenceKind::Findings, findings),
        ];
        Self {
            flags: flags.into_iter().filter(|(_, paths)| !paths.is_empty()).collect(),
            root: evidence_root,
            packs: pack,
            fence: None,
        }
    }
}
