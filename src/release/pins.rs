//! The ids of records in a tag's message.
//!
//! Anyone can type such a line. A pin shows that records are missing, and proves nothing itself.

use crate::digest::Digest;

const DECISION: &str = "Release-Gate-Decision";
const APPROVAL: &str = "Release-Gate-Approval";
const OVERRIDE: &str = "Release-Gate-Override";
const RELEASE: &str = "Release-Gate-Release";
const MAX_PINS: usize = 100;

/// The records that a tag names.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TagPins {
    pub decisions: Vec<Digest>,
    pub approvals: Vec<Digest>,
    pub overrides: Vec<Digest>,
    /// The id of the tag's entry, or in format 2, of its release record.
    pub release: Option<Digest>,
}

impl TagPins {
    /// Skips any line that is no pin, and stops after 100 lines that hold an id.
    pub fn parse(message: &str) -> Self {
        let trailers = message.lines().filter_map(|line| line.split_once(": "));
        let with_ids = trailers.filter_map(|(name, value)| Some((name, value.trim().parse().ok()?)));
        let mut pins = Self::default();
        for (name, id) in with_ids.take(MAX_PINS) {
            match name {
                DECISION => pins.decisions.push(id),
                APPROVAL => pins.approvals.push(id),
                OVERRIDE => pins.overrides.push(id),
                RELEASE => pins.release = pins.release.or(Some(id)),
                _ => {}
            }
        }
        pins
    }

    /// The lines that end a tag's message.
    pub fn to_trailers(&self) -> String {
        let groups: [(_, &[Digest]); 4] = [
            (DECISION, &self.decisions),
            (APPROVAL, &self.approvals),
            (OVERRIDE, &self.overrides),
            (RELEASE, self.release.as_slice()),
        ];
        groups.into_iter().flat_map(|(name, ids)| ids.iter().map(move |id| format!("{name}: {id}\n"))).collect()
    }

    /// The decision and its sign-offs. A tag can verify without its entry, so that one
    /// is not among them.
    pub fn needed(&self) -> impl Iterator<Item = Digest> {
        self.decisions.iter().chain(&self.approvals).chain(&self.overrides).copied()
    }

    /// True for a tag that was made by hand, or that a checkout stripped of its message.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether a release record that bears the tag's name is this very tag's. A checkout in CI can
    /// strip a tag of its message, so a tag that names nothing takes any.
    pub fn allows_release_record(&self, id: Digest) -> bool {
        self.is_empty() || self.release == Some(id)
    }
}
