//! The parts of SARIF that are read. The structs name nothing else, so that the rest streams past.

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};

use super::level::{Level, Score};
use crate::evidence::limits;

/// How many results of a run are described in reports.
const DESCRIBED: usize = 1000;

/// serde can carry a cause only as text.
pub const TOO_LONG: &str = "list too long";

macro_rules! objects {
    ($($object:item)*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $object
    )*};
}

objects! {
    pub struct Log {
        pub version: Option<String>,
        pub runs: Option<List<Run>>,
        /// Not in the standard, but early Semgrep put its errors here.
        pub invocations: List<Invocation>,
    }
    pub struct Run {
        pub tool: Tool,
        pub invocations: List<Invocation>,
        pub results: Option<Results>,
        pub external_property_file_references: Option<External>,
    }
    pub struct External { pub results: List<IgnoredAny> }
    pub struct Tool { pub driver: Component, pub extensions: List<Component> }
    pub struct Component { pub name: Option<String>, pub guid: Option<String>, pub rules: List<Rule> }
    pub struct Rule {
        pub id: String,
        pub guid: Option<String>,
        pub default_configuration: Option<Leveled>,
        pub properties: Option<RuleProperties>,
    }
    pub struct RuleProperties {
        #[serde(rename = "security-severity")]
        pub score: Score,
        #[serde(rename = "problem.severity")]
        pub severity: Option<Level>,
        pub tags: serde_json::Value,
    }
    pub struct Leveled { pub level: Option<Level> }
    pub struct Invocation {
        pub execution_successful: Option<bool>,
        pub exit_signal_name: Option<String>,
        pub exit_code_description: Option<String>,
        pub start_time_utc: Option<String>,
        pub end_time_utc: Option<String>,
        pub tool_execution_notifications: List<Leveled>,
        pub tool_configuration_notifications: List<Leveled>,
        pub rule_configuration_overrides: List<Override>,
    }
    pub struct Override { pub descriptor: Reference, pub configuration: Leveled }
    /// To a rule, or to a component of the tool.
    #[derive(PartialEq, Eq, Hash)]
    pub struct Reference {
        pub id: Option<String>,
        pub name: Option<String>,
        pub guid: Option<String>,
        pub index: Option<i64>,
        pub tool_component: Option<Box<Reference>>,
    }
    struct Entry {
        level: Option<Level>,
        kind: Option<String>,
        baseline_state: Option<String>,
        rule_id: Option<String>,
        rule_index: Option<i64>,
        rule: Option<Reference>,
        properties: Option<EntryProperties>,
        suppressions: List<Suppression>,
        locations: List<Location>,
    }
    struct EntryProperties {
        #[serde(rename = "security-severity")]
        score: Score,
    }
    struct Suppression { status: Option<String> }
    struct Location { physical_location: Physical }
    struct Physical { artifact_location: Artifact, region: Region }
    struct Artifact { uri: String }
    struct Region { start_line: Option<i64> }
}

/// A list of bounded length. `null` is an empty one.
pub struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_element()? {
            self.0.push(entry);
            if self.0.len() > limits::SARIF_LIST {
                return Err(serde::de::Error::custom(TOO_LONG));
            }
        }
        Ok(self)
    }
}

/// All that a result's level depends on.
#[derive(PartialEq, Eq, Hash)]
pub struct Sort {
    pub rule: Reference,
    pub level: Option<Level>,
    pub score: Score,
    /// The result says that all is well, so its rule's score does not apply.
    pub is_pass: bool,
}

#[derive(Default)]
pub struct Counted {
    pub count: u64,
    pub details: Vec<String>,
}

/// Live results, counted as they are read. The rules may come later in the file.
#[derive(Default)]
pub struct Results(pub HashMap<Sort, Counted>);

impl<'de> Deserialize<'de> for Results {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Results {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list of results")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        let mut seen = 0;
        while let Some(mut entry) = entries.next_element::<Entry>()? {
            if !entry.is_live() {
                continue;
            }
            let locations = std::mem::take(&mut entry.locations);
            let sort = entry.into_sort();
            seen += usize::from(sort.level != Some(Level::None));
            let is_described = seen <= DESCRIBED && sort.level != Some(Level::None);
            let detail = is_described.then(|| describe(&sort.rule, locations.0.first()));
            let counted = self.0.entry(sort).or_default();
            counted.count += 1;
            counted.details.extend(detail);
        }
        Ok(self)
    }
}

fn describe(rule: &Reference, location: Option<&Location>) -> String {
    let rule = rule.id.as_deref().unwrap_or("a result");
    match location.map(|location| &location.physical_location) {
        Some(place) => format!("{rule} at {}:{}", place.artifact_location.uri, place.region.start_line.unwrap_or(1)),
        None => rule.to_owned(),
    }
}

impl Entry {
    fn is_live(&self) -> bool {
        let suppressions = &self.suppressions.0;
        let is_suppressed = !suppressions.is_empty()
            && suppressions.iter().all(|entry| matches!(entry.status.as_deref(), None | Some("accepted")));
        !is_suppressed && self.baseline_state.as_deref() != Some("absent")
    }

    fn into_sort(self) -> Sort {
        let mut rule = self.rule.unwrap_or_default();
        rule.id = self.rule_id.or(rule.id);
        rule.index = self.rule_index.filter(|index| *index >= 0).or(rule.index);
        let kind = self.kind.unwrap_or_default();
        let is_pass = ["pass", "notApplicable", "informational"].contains(&kind.as_str());
        // A result that is not a failure has the level `none` unless it says otherwise.
        let is_failure = !is_pass && !["open", "review"].contains(&kind.as_str());
        let level = if is_failure { self.level } else { self.level.or(Some(Level::None)) };
        Sort { rule, level, score: self.properties.unwrap_or_default().score, is_pass }
    }
}
