//! SARIF 2.1. The structs name only what is read, so that the rest streams past.

use std::io::{BufReader, Read};

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};

use super::facts::Finding;
use crate::evidence::facts::Problem;
use crate::evidence::limits;
use crate::evidence::report::Report;
use crate::evidence::stream::{Stream, unreadable};

/// How many results of a run are described in reports.
const DESCRIBED: usize = 1000;

macro_rules! objects {
    ($($object:item)*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $object
    )*};
}

objects! {
    struct Log { version: Option<String>, runs: Option<List<Run>> }
    struct Run { tool: Tool, invocations: List<Invocation>, results: Option<Results> }
    struct Tool { driver: Component, extensions: List<Component> }
    struct Component { rules: List<Rule> }
    struct Rule { id: String, default_configuration: Option<Leveled> }
    struct Leveled { level: Option<Level> }
    struct Invocation {
        execution_successful: Option<bool>,
        start_time_utc: Option<String>,
        end_time_utc: Option<String>,
        tool_execution_notifications: List<Leveled>,
        tool_configuration_notifications: List<Leveled>,
        rule_configuration_overrides: List<Override>,
    }
    struct Override { descriptor: Reference, configuration: Leveled }
    #[derive(PartialEq, Eq, Hash)]
    struct Reference { id: Option<String>, index: Option<i64>, tool_component: Option<Box<Reference>> }
    struct Entry {
        level: Option<Level>,
        kind: Option<String>,
        baseline_state: Option<String>,
        rule_id: Option<String>,
        rule_index: Option<i64>,
        rule: Option<Reference>,
        suppressions: List<Suppression>,
        locations: List<Location>,
    }
    struct Suppression { status: Option<String> }
    struct Location { physical_location: Physical }
    struct Physical { artifact_location: Artifact, region: Region }
    struct Artifact { uri: String }
    struct Region { start_line: Option<i64> }
}

/// A list of bounded length. `null` is an empty one.
struct List<T>(Vec<T>);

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
        write!(f, "a list within the limit of {} entries", limits::SARIF_LIST)
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_element()? {
            self.0.push(entry);
            if self.0.len() > limits::SARIF_LIST {
                return Err(serde::de::Error::invalid_length(self.0.len(), &self));
            }
        }
        Ok(self)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Error,
    Warning,
    Note,
    None,
}

/// Live results, counted by rule as they are read. The rules may come later in the file.
#[derive(Default)]
struct Results(HashMap<(Reference, Option<Level>), (u64, Vec<String>)>);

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
        while let Some(entry) = entries.next_element::<Entry>()? {
            if !entry.is_live() {
                continue;
            }
            let mut rule = entry.rule.unwrap_or_default();
            (rule.id, rule.index) = (entry.rule_id.or(rule.id), entry.rule_index.or(rule.index));
            seen += 1;
            let detail = (seen <= DESCRIBED).then(|| describe(&rule, entry.locations.0.first()));
            let (count, details) = self.0.entry((rule, entry.level)).or_default();
            *count += 1;
            details.extend(detail);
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
        // A result that is not a failure has the level `none` unless it says otherwise.
        let is_failure = self.level.is_some() || matches!(self.kind.as_deref(), None | Some("fail"));
        is_failure && !is_suppressed && self.baseline_state.as_deref() != Some("absent")
    }
}

impl Run {
    /// The level that each rule has in this run, by id.
    fn levels(&self) -> HashMap<&str, Level> {
        let components = self.tool.extensions.0.iter().chain([&self.tool.driver]);
        let rules = components.flat_map(|component| &component.rules.0);
        let defaults = rules.filter_map(|rule| Some((rule.id.as_str(), rule.default_configuration.as_ref()?.level?)));
        let overrides = self.invocations.0.iter().flat_map(|invocation| &invocation.rule_configuration_overrides.0);
        defaults
            .chain(overrides.filter_map(|entry| Some((self.rule_id(&entry.descriptor)?, entry.configuration.level?))))
            .collect()
    }

    fn rule_id<'a>(&'a self, reference: &'a Reference) -> Option<&'a str> {
        let at = |index: Option<i64>| usize::try_from(index?).ok();
        let indexed = || {
            let component = match &reference.tool_component {
                Some(component) => self.tool.extensions.0.get(at(component.index)?)?,
                None => &self.tool.driver,
            };
            component.rules.0.get(at(reference.index)?)
        };
        indexed().map(|rule| rule.id.as_str()).or(reference.id.as_deref())
    }
}

impl Invocation {
    fn is_broken(&self) -> bool {
        let mut notifications =
            self.tool_execution_notifications.0.iter().chain(&self.tool_configuration_notifications.0);
        self.execution_successful == Some(false)
            || notifications.any(|notification| notification.level == Some(Level::Error))
    }
}

/// Reads any JSON report: as SARIF if it has `runs`, and otherwise with `other`.
pub fn read_json(
    mut stream: Stream,
    report: &mut Report<Vec<Finding>>,
    other: fn(&[u8], &mut Report<Vec<Finding>>) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let mut head = Vec::new();
    (&mut stream).take(limits::K11_BYTES + 1).read_to_end(&mut head).map_err(unreadable)?;
    let is_whole = head.len() as u64 <= limits::K11_BYTES;
    let log: serde_json::Result<Log> = match is_whole {
        true => serde_json::from_slice(&head),
        false => serde_json::from_reader(BufReader::new(head.as_slice().chain(stream).take(limits::SARIF_BYTES))),
    };
    match log {
        Ok(Log { version, runs: Some(runs) }) if version.as_ref().is_none_or(|version| version.starts_with("2.1")) => {
            read(&runs.0, report)
        }
        Ok(Log { runs: Some(_), .. }) => Err(Problem::new("only SARIF 2.1 is read; ask the scanner for that version")),
        Ok(_) if is_whole => other(&head, report),
        Ok(_) => Err(Problem::new(format!(
            "not SARIF, and larger than the limit of {} MiB for other JSON; narrow the pattern, or trim the report",
            limits::K11_BYTES >> 20
        ))),
        // A K11 report may use one of SARIF's keys for something else.
        Err(error) if error.is_data() && is_whole => other(&head, report).map_err(|_| invalid(&error)),
        Err(error) => Err(invalid(&error)),
    }
}

pub fn invalid(error: &serde_json::Error) -> Problem {
    let cause = match error.is_eof() {
        true => format!("cut short, or larger than the limit of {} GiB", limits::SARIF_BYTES >> 30),
        false => "not a valid JSON report".into(),
    };
    Problem::at(error.line() as u64, format!("{cause}; write the report again")).quoting(error)
}

fn read(runs: &[Run], report: &mut Report<Vec<Finding>>) -> Result<(), Problem> {
    report.format = Some("sarif");
    let mut found = [(Level::Error, "error"), (Level::Warning, "warning"), (Level::Note, "note")]
        .map(|(level, name)| (level, name, 0, Vec::new()));
    for run in runs {
        for invocation in &run.invocations.0 {
            invocation.start_time_utc.iter().chain(&invocation.end_time_utc).for_each(|time| report.saw_time(time));
        }
        let levels = run.levels();
        for ((rule, level), (count, details)) in run.results.iter().flat_map(|results| &results.0) {
            let level = level.or_else(|| levels.get(run.rule_id(rule)?).copied()).unwrap_or(Level::Warning);
            for (.., total, described) in found.iter_mut().filter(|row| row.0 == level) {
                *total += count;
                described.extend(details.iter().cloned());
            }
        }
    }
    if runs.iter().flat_map(|run| &run.invocations.0).any(Invocation::is_broken) {
        report.problem = Some(Problem::new(
            "the scan reports an error of its own, so it may have missed files; look at the scanner's log, then scan \
             again",
        ));
    } else if runs.is_empty() || runs.iter().any(|run| run.results.is_none()) {
        report.problem =
            Some(Problem::new("it has no list of results, which in SARIF means that the scan did not run; scan again"));
    }
    for (_, name, count, mut details) in found {
        details.sort();
        report.add_finding(name, count, details);
    }
    Ok(())
}
