//! The parts of SARIF that are read. The structs name nothing else, so that the rest streams past.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde_json::Value;

use super::level::{band, level, stated_severity};
use crate::evidence::limits;
use crate::kinds::findings::facts::{Band, Level, ShortHash};
use crate::kinds::findings::report::{FindingDetail, Fingerprints};

/// How many results of a run are described in reports.
const DESCRIBED: usize = 1000;
/// How much of a message or a snippet is kept. It is enough to name a package and its version.
const MESSAGE_BYTES: usize = 500;

/// The causes that `read::invalid` looks for in an error, because serde can carry a cause only as text.
pub(super) const TOO_LONG: &str = "list too long";
pub(super) const TOO_MANY_RULES: &str = "too many rules";

macro_rules! objects {
    ($($object:item)*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $object
    )*};
}

/// The whole file. With no `runs`, it is some other JSON. Without `KEEP_EACH`, results are only counted.
#[derive(Deserialize)]
pub struct SarifLog<const KEEP_EACH: bool> {
    pub version: Option<String>,
    pub runs: Option<SarifRuns<KEEP_EACH>>,
    /// Not in the standard, but early Semgrep put its errors here.
    #[serde(default)]
    pub invocations: List<Invocation>,
}

/// One tool's scan. With no `results`, it did not run.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SarifRun<const KEEP_EACH: bool> {
    #[serde(default)]
    pub tool: Tool,
    #[serde(default)]
    pub invocations: List<Invocation>,
    pub results: Option<SarifResults<KEEP_EACH>>,
    pub external_property_file_references: Option<ExternalFiles>,
    pub original_uri_base_ids: Option<HashMap<String, ArtifactLocation>>,
    #[serde(default)]
    pub artifacts: List<ListedArtifact>,
}

objects! {
    /// The parts of a run that lie in other files, which are not read.
    pub struct ExternalFiles {
        pub results: List<IgnoredAny>,
        pub invocations: List<IgnoredAny>,
        pub extensions: List<IgnoredAny>,
        pub driver: Option<IgnoredAny>,
    }

    /// A file that results may name by its index.
    pub struct ListedArtifact { pub location: ArtifactLocation }
    /// The scanner, with the rules that it knows.
    pub struct Tool { pub driver: Component, pub extensions: List<Component> }
    /// A tool's driver, or one of its extensions.
    pub struct Component {
        pub name: Option<String>,
        pub guid: Option<String>,
        pub rules: List<Descriptor>,
        pub notifications: List<Descriptor>,
        pub version: Value,
        pub semantic_version: Value,
    }
    /// A rule, or a type of notification. SARIF calls both a `reportingDescriptor`.
    pub struct Descriptor {
        pub id: String,
        pub guid: Option<String>,
        pub deprecated_ids: Value,
        pub default_configuration: Option<Configuration>,
        pub properties: Option<RuleProperties>,
    }
    /// What scanners add to a rule, outside the standard.
    pub struct RuleProperties {
        #[serde(rename = "security-severity", deserialize_with = "band")]
        pub band: Band,
        #[serde(rename = "problem.severity", deserialize_with = "level")]
        pub severity: Option<Level>,
        pub tags: Value,
        pub aliases: Value,
    }
    /// What a scanner says of its own run. With no level, it has that of its descriptor.
    pub struct Notification {
        #[serde(deserialize_with = "level")]
        pub level: Option<Level>,
        pub descriptor: Option<Reference>,
    }

    /// A configuration, of which only the level is read.
    pub struct Configuration {
        #[serde(deserialize_with = "level")]
        pub level: Option<Level>,
    }
    /// When the scanner ran, and whether it reports an error of its own.
    pub struct Invocation {
        pub execution_successful: Option<bool>,
        pub exit_signal_name: Option<String>,
        pub exit_code_description: Option<String>,
        pub start_time_utc: Option<String>,
        pub end_time_utc: Option<String>,
        pub tool_execution_notifications: List<Notification>,
        pub tool_configuration_notifications: List<Notification>,
        pub rule_configuration_overrides: List<Override>,
        pub notification_configuration_overrides: List<Override>,
    }
    /// A level that one invocation gave to a rule.
    pub struct Override { pub descriptor: Reference, pub configuration: Configuration }
    /// A reference to a rule, or to a component of the tool.
    #[derive(PartialEq, Eq, Hash)]
    pub struct Reference {
        pub id: Option<String>,
        pub name: Option<String>,
        pub guid: Option<String>,
        pub index: Option<i64>,
        pub tool_component: Option<Box<Reference>>,
    }
    struct SarifResult {
        #[serde(deserialize_with = "level")]
        level: Option<Level>,
        kind: Option<String>,
        baseline_state: Option<String>,
        rule_id: Option<String>,
        rule_index: Option<i64>,
        rule: Option<Reference>,
        properties: Option<ResultProperties>,
        suppressions: List<Suppression>,
        locations: List<Location>,
        message: Value,
        fingerprints: Value,
        partial_fingerprints: Value,
    }
    struct ResultProperties {
        #[serde(rename = "security-severity", deserialize_with = "band")]
        band: Band,
    }
    struct Suppression { status: Option<String> }
    struct Location { physical_location: PhysicalLocation }
    struct PhysicalLocation { artifact_location: ArtifactLocation, region: Region }
    /// Where a file is.
    pub struct ArtifactLocation { pub uri: String, pub uri_base_id: Option<String>, index: Option<i64> }
    struct Region { start_line: Option<i64>, start_column: Option<i64>, snippet: Option<Snippet> }
    struct Snippet { text: Option<String> }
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

/// The runs of one file. A merged file may hold any number, so they share their limits.
#[derive(Default)]
pub struct SarifRuns<const KEEP_EACH: bool>(pub Vec<SarifRun<KEEP_EACH>>);

impl<'de, const KEEP_EACH: bool> Deserialize<'de> for SarifRuns<KEEP_EACH> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de, const KEEP_EACH: bool> Visitor<'de> for SarifRuns<KEEP_EACH> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list of runs")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut runs: A) -> Result<Self, A::Error> {
        let (mut entries, mut told_apart, mut described) = (0, 0, 0);
        while let Some(mut run) = runs.next_element::<SarifRun<KEEP_EACH>>()? {
            for counted in run.results.iter_mut().flat_map(|results| results.0.values_mut()) {
                told_apart += counted.each.len();
                described += counted.details.len();
                if told_apart > limits::SARIF_RESULTS {
                    counted.each = Vec::new();
                }
                if described > limits::SARIF_LIST {
                    counted.details = Vec::new();
                }
            }
            entries += run.entries();
            if entries > limits::SARIF_RULES {
                return Err(serde::de::Error::custom(TOO_MANY_RULES));
            }
            self.0.push(run);
            if self.0.len() > limits::SARIF_LIST {
                return Err(serde::de::Error::custom(TOO_LONG));
            }
        }
        Ok(self)
    }
}

impl<const KEEP_EACH: bool> SarifRun<KEEP_EACH> {
    /// What it keeps besides single results: itself, its invocations, and the rules that it lists or that were broken.
    fn entries(&self) -> usize {
        let components = [&self.tool.driver].into_iter().chain(&self.tool.extensions.0);
        let listed: usize =
            components.map(|component| 1 + component.rules.0.len() + component.notifications.0.len()).sum();
        let broken = self.results.as_ref().map_or(0, |results| results.0.len());
        listed + broken + self.invocations.0.len() + self.artifacts.0.len()
    }
}

/// All that a result's level depends on. Results with the same key are counted together.
#[derive(PartialEq, Eq, Hash)]
pub struct ResultKey {
    pub rule: Reference,
    pub level: Option<Level>,
    pub band: Band,
    /// The severity that its message states, where messages are read.
    pub severity: Option<Band>,
    /// The result says that all is well, so its rule's score does not apply.
    pub is_pass: bool,
}

/// How many results are alike, with descriptions and details of the first of them.
#[derive(Default)]
pub struct Counted {
    pub count: u64,
    pub details: Vec<String>,
    pub each: Vec<FindingDetail>,
}

/// Live results, counted as they are read. The rules may come later in the file.
#[derive(Default)]
pub struct SarifResults<const KEEP_EACH: bool>(pub HashMap<ResultKey, Counted>);

impl<'de, const KEEP_EACH: bool> Deserialize<'de> for SarifResults<KEEP_EACH> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de, const KEEP_EACH: bool> Visitor<'de> for SarifResults<KEEP_EACH> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list of results")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        let (mut seen, mut kept) = (0, 0);
        let (hasher, mut earlier) = (RandomState::new(), HashSet::default());
        while let Some(mut entry) = entries.next_element::<SarifResult>()? {
            if !entry.is_live() {
                continue;
            }
            let wording = entry.wording(&hasher);
            let locations = std::mem::take(&mut entry.locations);
            let detail = (KEEP_EACH && kept < limits::SARIF_RESULTS).then(|| entry.detail(locations.0.first()));
            let key = entry.into_key(KEEP_EACH);
            // OSV-Scanner writes one result again for each alias of its vulnerability.
            if wording.is_some_and(|wording| !earlier.insert(hasher.hash_one((wording, &key)))) {
                continue;
            }
            kept += 1;
            seen += usize::from(key.level != Some(Level::None));
            let is_described = seen <= DESCRIBED && key.level != Some(Level::None);
            let described = is_described.then(|| describe(&key.rule, locations.0.first()));
            let counted = self.0.entry(key).or_default();
            counted.count += 1;
            counted.details.extend(described);
            counted.each.extend(detail);
            if self.0.len() > limits::SARIF_RULES {
                return Err(serde::de::Error::custom(TOO_MANY_RULES));
            }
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

fn fingerprints(object: &Value) -> Option<Fingerprints> {
    let mut given = BTreeMap::new();
    for (name, value) in object.as_object()? {
        // Semgrep writes "requires login" in place of one. CodeQL's column moves with the indentation.
        let is_usable = |value: &&str| !value.is_empty() && !value.contains(' ') && !name.contains("StartColumn");
        given.extend(value.as_str().filter(is_usable).map(|value| (name.as_str(), value)));
    }
    let (names, values): (Vec<_>, Vec<_>) = given.into_iter().unzip();
    (!names.is_empty()).then(|| Fingerprints { names: ShortHash::of(&names), values: ShortHash::of(&values) })
}

impl SarifResult {
    /// Whether the result counts: it is not suppressed, and the scanner does not list it as gone.
    fn is_live(&self) -> bool {
        let suppressions = &self.suppressions.0;
        let is_suppressed = !suppressions.is_empty()
            && suppressions.iter().all(|entry| matches!(entry.status.as_deref(), None | Some("accepted")));
        !is_suppressed && self.baseline_state.as_deref() != Some("absent")
    }

    /// A hash of its message, fingerprints and place. Without a fingerprint, two that read alike may still be two.
    fn wording(&self, hasher: &RandomState) -> Option<u64> {
        let prints = [&self.fingerprints, &self.partial_fingerprints];
        prints.into_iter().find_map(fingerprints)?;
        let place = self.locations.0.first().map(|location| &location.physical_location);
        let file = place.map(|place| &place.artifact_location).map(|file| (&file.uri, &file.uri_base_id, file.index));
        let start = place.map(|place| (place.region.start_line, place.region.start_column));
        Some(hasher.hash_one((&self.message, prints, file, start)))
    }

    fn detail(&self, location: Option<&Location>) -> FindingDetail {
        let place = location.map(|location| &location.physical_location);
        let written = &self.message;
        let message = match written["text"].as_str().or(written.as_str()) {
            Some(text) if written["arguments"][0].is_null() => text.to_owned(),
            _ => written.to_string(),
        };
        let mut given = [&self.fingerprints, &self.partial_fingerprints].into_iter();
        let snippet = place.and_then(|place| place.region.snippet.as_ref()?.text.as_deref()).unwrap_or_default();
        FindingDetail {
            base: place.and_then(|place| place.artifact_location.uri_base_id.clone()).unwrap_or_default(),
            index: place.and_then(|place| usize::try_from(place.artifact_location.index?).ok()),
            snippet: snippet[..snippet.floor_char_boundary(MESSAGE_BYTES)].to_owned(),
            uri: place.map(|place| place.artifact_location.uri.clone()).unwrap_or_default(),
            line: place.and_then(|place| u64::try_from(place.region.start_line?).ok()),
            message: message[..message.floor_char_boundary(MESSAGE_BYTES)].to_owned(),
            fingerprints: given.find_map(fingerprints),
        }
    }

    fn into_key(self, reads_message: bool) -> ResultKey {
        let mut rule = self.rule.unwrap_or_default();
        rule.id = self.rule_id.or(rule.id);
        rule.index = self.rule_index.filter(|index| *index >= 0).or(rule.index);
        let kind = self.kind.unwrap_or_default();
        let is_pass = ["pass", "notApplicable", "informational"].contains(&kind.as_str());
        // A result that is not a failure has the level `none` unless it says otherwise.
        let is_failure = !is_pass && !["open", "review"].contains(&kind.as_str());
        let level = if is_failure { self.level } else { self.level.or(Some(Level::None)) };
        let severity = self.message["text"].as_str().filter(|_| reads_message).and_then(stated_severity);
        ResultKey { rule, level, band: self.properties.unwrap_or_default().band, severity, is_pass }
    }
}
