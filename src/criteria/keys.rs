//! Every key of the criteria: the kinds' own, and those that span them.

use std::collections::{BTreeMap, BTreeSet};

use crate::evidence::EvidenceKind;
use crate::kinds::coverage::keys::Coverage;
use crate::kinds::defects::keys::Defects;
use crate::kinds::findings::keys::Findings;
use crate::kinds::metrics::keys::Metric;
use crate::kinds::requirements::keys::Requirements;
use crate::kinds::shared::baseline::BaselineKeys;
use crate::kinds::shared::declaration::{Declaration, Effect, GateId};
use crate::kinds::shared::keys::sections;
use crate::kinds::tests::keys::{Risk, Tests, patterns as test_patterns};
use crate::kinds::{ReadingKeys, findings};
use crate::versions::TagPattern;
use crate::words::fold;

/// The pattern of release tags where `release.tags` is not stated.
pub const DEFAULT_TAGS: &str = "v[0-9]*";

sections! {
    /// What a release must show. A gate that is not stated does not run.
    pub struct Criteria {
        /// Where editors find the schema.
        #[serde(rename = "$schema")]
        pub schema: Option<String>,
        /// Free text for readers of this file.
        #[serde(rename = "$comment")]
        pub comment: Option<String>,
        /// The name shown in reports.
        pub name: Option<String>,
        /// The paths whose changes belong to this project. Default: all.
        pub paths: Vec<String>,
        pub release: Release,
        pub inputs: InputPatterns,
        pub tests: Tests,
        pub coverage: Coverage,
        pub defects: Defects,
        pub findings: Findings,
        /// Numbers, such as a latency, a benchmark or a size.
        pub metrics: Vec<Metric>,
        pub requirements: Requirements,
        pub baseline: BaselineKeys,
        /// Parts of the code whose tests must have passed when they change.
        pub risks: Vec<Risk>,
        pub evidence: Evidence,
        pub approvals: Approvals,
        /// What a gate that is not met does to the verdict, by gate id.
        pub effects: BTreeMap<String, Effect>,
    }

    /// Which tags are releases, and what a version bump may touch.
    pub struct Release {
        /// The pattern of release tags. Default: `v[0-9]*`.
        pub tags: Option<String>,
        /// The words that make a tag a pre-release, which needs no decision. Default: the usual ones.
        pub pre_releases: Option<Vec<String>>,
        /// The manifests, lock files and changelogs that a version bump may touch, from the top.
        pub bump: Vec<String>,
    }

    /// Where the reports are, from the top of the repository. Git-ignored files match too.
    pub struct InputPatterns {
        /// Test results: JUnit, TRX, NUnit, xUnit.net, TestNG or CTRF.
        pub junit: Vec<String>,
        /// lcov, Cobertura, JaCoCo, Clover, OpenCover, SonarQube's or Go profiles.
        pub coverage: Vec<String>,
        /// A tracker's CSV exports.
        pub defects: Vec<String>,
        /// SARIF, or the reports of K11 Software Solutions' testing tools.
        pub findings: Vec<String>,
        /// OpenVEX documents.
        pub vex: Vec<String>,
        /// CSV lists of requirements.
        pub requirements: Vec<String>,
        /// The jobs whose packs must be there; `*` matches anything.
        pub packs: Vec<String>,
    }

    /// Which evidence must be there, and how old it may be.
    pub struct Evidence {
        /// Files that must exist; each is hashed into the record.
        pub required: Vec<String>,
        /// Greatest age of any evidence file.
        #[schemars(range(min = 0))]
        pub max_age_hours: Option<f64>,
        /// Kinds of evidence that every release needs.
        pub kinds: Vec<String>,
        /// Kinds of evidence that are needed when a path changes.
        pub triggers: BTreeMap<String, Vec<String>>,
    }

    /// How many sign-offs a release takes, and whose count.
    pub struct Approvals {
        /// How many signers must approve a needs-person decision. Default: 1.
        #[schemars(range(min = 1))]
        pub required: Option<u64>,
        /// How many signers must override. Default: as many as `required`.
        #[schemars(range(min = 1))]
        pub overrides: Option<u64>,
        /// Every release waits for its approvals, even if all other gates are met.
        pub always: bool,
        /// The sign-off of someone who wrote or committed a change since the last release does not count.
        pub not_authors: bool,
    }
}

impl Criteria {
    /// The pattern of release tags as text, stated or default.
    pub fn tags(&self) -> &str {
        self.release.tags.as_deref().unwrap_or(DEFAULT_TAGS)
    }

    /// Tells releases from pre-releases and from other tags.
    pub fn tag_pattern(&self) -> TagPattern {
        TagPattern::new(self.tags(), self.release.pre_releases.as_deref())
    }

    /// The quorum for approving a decision; 1 unless stated.
    pub fn approvals_required(&self) -> u64 {
        self.approvals.required.unwrap_or(1)
    }

    /// The quorum for overriding a no-go; that for approving unless stated.
    pub fn overrides_required(&self) -> u64 {
        self.approvals.overrides.unwrap_or(self.approvals_required())
    }

    /// Whether any stated gate or note compares with the baseline.
    pub fn needs_baseline(&self) -> bool {
        let BaselineKeys { max_coverage_drop, max_new_failures, max_missing_share, .. } = &self.baseline;
        max_coverage_drop.is_some()
            || max_new_failures.is_some()
            || max_missing_share.is_some()
            || self.findings.compares_with_baseline()
            || !self.inputs.vex.is_empty()
            || !self.metrics.is_empty()
            || self.requirements.min_verified.is_some()
    }

    /// Whether what a release needs depends on which files changed.
    pub fn has_triggers(&self) -> bool {
        !self.evidence.triggers.is_empty() || self.risks.iter().any(|risk| !risk.always)
    }

    /// Where the files of this kind are looked for. History has none, as only `--history` gives it.
    pub fn patterns(&self, input: EvidenceKind) -> Vec<String> {
        match input {
            EvidenceKind::Junit => self.inputs.junit.clone(),
            EvidenceKind::Coverage => self.inputs.coverage.clone(),
            EvidenceKind::Defects => self.inputs.defects.clone(),
            EvidenceKind::Findings => self.inputs.findings.clone(),
            EvidenceKind::Vex => self.inputs.vex.clone(),
            EvidenceKind::Metrics => {
                let files: BTreeSet<_> = self.metrics.iter().map(|metric| metric.file.clone()).collect();
                files.into_iter().collect()
            }
            EvidenceKind::Requirements => self.inputs.requirements.clone(),
            EvidenceKind::Required => self.evidence.required.clone(),
            EvidenceKind::History => Vec::new(),
        }
    }

    /// `also` are other criteria that will judge the same evidence.
    pub fn for_reading<'a>(&'a self, also: Option<&'a Self>) -> ReadingKeys<'a> {
        let all = || [self].into_iter().chain(also);
        let mut metrics = Vec::new();
        for source in all().flat_map(|each| &each.metrics).map(Metric::source) {
            if !metrics.contains(&source) {
                metrics.push(source);
            }
        }
        ReadingKeys {
            defects: &self.defects,
            requirements: &self.requirements,
            coverage_paths: &self.coverage.paths,
            test_patterns: all().flat_map(|each| test_patterns(&each.tests, &each.risks)).collect(),
            findings: findings::join::Keys {
                own: &self.findings,
                anchor: also.map(|also| &also.findings),
                name: self.name.as_deref(),
                has_vex: !self.inputs.vex.is_empty(),
            },
            metrics,
        }
    }

    /// The effect given to this id, else to its family.
    pub fn stated_effect(&self, id: &GateId) -> Option<Effect> {
        let stated = |id: &str| self.effects.iter().find(|(key, _)| fold(key) == fold(id));
        stated(id.as_str()).or_else(|| stated(id.family())).map(|(_, &effect)| effect)
    }

    /// The stated effect, or else the gate's default.
    pub fn effect(&self, id: &GateId, declaration: &Declaration) -> Effect {
        self.stated_effect(id).unwrap_or(declaration.effect)
    }
}
