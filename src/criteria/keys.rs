//! Every key of the criteria: the kinds' own, and those that span them.

use std::collections::BTreeMap;

use super::environments::Environment;
use super::inputs::InputPatterns;
use crate::evidence::{EvidenceRole, Patterns};
use crate::kinds::kind::{Kind, SharedKeys};
use crate::kinds::list::{for_each_kind, with_kinds};
use crate::kinds::shared::baseline::BaselineKeys;
use crate::kinds::shared::declaration::{Declaration, Effect, GateId};
use crate::kinds::shared::keys::{entries, sections};
use crate::kinds::tests::keys::Risk;
use crate::kinds::{AllKeys, ListedKind};
use crate::versions::TagPattern;
use crate::words::fold;

/// The pattern of release tags where `release.tags` is not stated.
pub const DEFAULT_TAGS: &str = "v[0-9]*";

macro_rules! criteria {
    ($($(#[$doc:meta])* $name:ident: $kind:ident,)*) => {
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
                /// What `release-gate run` runs, in this order. `check` never does.
                pub commands: Vec<Command>,
                pub inputs: InputPatterns,
                $($(#[$doc])* pub $name: <crate::kinds::$name::kind::$kind as Kind>::Keys,)*
                pub baseline: BaselineKeys,
                /// Parts of the code whose tests must have passed when they change.
                pub risks: Vec<Risk>,
                pub evidence: Evidence,
                pub approvals: Approvals,
                /// Where releases are deployed, by name, and what each place asks.
                pub environments: BTreeMap<String, Environment>,
                /// What a gate that is not met does to the verdict, by gate id.
                pub effects: BTreeMap<String, Effect>,
            }
        }

        impl Criteria {
            /// The parts of the criteria that the kinds read.
            pub fn for_kinds(&self) -> AllKeys<'_> {
                let (name, inputs) = (self.name.as_deref(), &self.inputs.0);
                let shared = SharedKeys { name, inputs, baseline: &self.baseline, risks: &self.risks };
                AllKeys { shared, $($name: &self.$name,)* }
            }

            /// Has each kind put back the keys of its section that are no looser than before.
            pub(super) fn undo_tightenings_of_kinds(&mut self, before: &AllKeys) {
                $({
                    type K = crate::kinds::$name::kind::$kind;
                    K::undo_tightenings(&mut self.$name, K::keys(before));
                })*
            }
        }
    };
}

with_kinds!(criteria);

entries! {
    /// One command that tests the project.
    pub struct Command {
        /// A line for bash, run from the top of the repository.
        pub run: String,
        /// Where to write how it ended, as JUnit. `inputs.junit` must match it.
        pub output: String,
    }
}

sections! {
    /// Which tags are releases, and what a version bump may touch.
    pub struct Release {
        /// The pattern of release tags. Default: `v[0-9]*`.
        pub tags: Option<String>,
        /// The words that make a tag a pre-release, which needs no decision. Default: the usual ones.
        pub pre_releases: Option<Vec<String>>,
        /// The manifests, lock files and changelogs that a version bump may touch, from the top.
        pub bump: Vec<String>,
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
        let mut is_needed = false;
        for_each_kind!(K => { is_needed |= K::needs_baseline(K::keys(&self.for_kinds())); });
        is_needed
    }

    /// Whether what a release needs depends on which files changed.
    pub fn has_triggers(&self) -> bool {
        !self.evidence.triggers.is_empty() || self.risks.iter().any(|risk| !risk.always)
    }

    /// Where the files of this role are looked for.
    pub fn patterns(&self, role: EvidenceRole) -> Vec<String> {
        if let Patterns::Own = role.patterns {
            for_each_kind!(K => {
                if K::ROLES.contains(&role) {
                    return K::own_patterns(K::keys(&self.for_kinds()).own);
                }
            });
        }
        self.inputs.list(role.name).to_vec()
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
