//! Counts a scan's results by level, and tells whether the scan was whole.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufReader, Read};
use std::sync::Arc;

use super::bounded::ShortStrings;
use super::location::resolve;
use super::rules::Rules;
use super::shape::{
    Counted, Descriptor, ExternalFiles, Invocation, Notification, Reference, SarifLog, SarifRun, TOO_LONG,
    TOO_MANY_RULES, Tool,
};
use crate::evidence::facts::Problem;
use crate::evidence::limits;
use crate::evidence::report::Report;
use crate::evidence::stream::{Stream, unreadable};
use crate::kinds::findings::facts::Level;
use crate::kinds::findings::report::{FindingsReport, LiveResult};

type JsonReader = fn(&[u8], &mut Report<FindingsReport>) -> Result<(), Problem>;

/// Reads any JSON report: as SARIF if it has `runs`, and otherwise with `other`. `KEEP_EACH` keeps every result.
pub fn read_json<const KEEP_EACH: bool>(
    mut stream: Stream,
    report: &mut Report<FindingsReport>,
    other: JsonReader,
) -> Result<(), Problem> {
    let mut head = Vec::new();
    (&mut stream).take(limits::K11_BYTES + 1).read_to_end(&mut head).map_err(unreadable)?;
    let is_whole = head.len() as u64 <= limits::K11_BYTES;
    let log: serde_json::Result<SarifLog<KEEP_EACH>> = match is_whole {
        true => serde_json::from_slice(&head),
        false => serde_json::from_reader(BufReader::new(ShortStrings::new(
            head.as_slice().chain(stream).take(limits::SARIF_BYTES),
        ))),
    };
    match log {
        Ok(SarifLog { version, runs: Some(runs), invocations })
            if version.as_ref().is_none_or(|version| version.starts_with("2.1")) =>
        {
            read(runs.0, &invocations.0, report);
            Ok(())
        }
        Ok(SarifLog { runs: Some(_), .. }) => {
            Err(Problem::new("only SARIF 2.1 is read; ask the scanner for that version"))
        }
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

/// Says where the JSON went wrong, without quoting it.
pub fn invalid(error: &serde_json::Error) -> Problem {
    let cause = match error.is_eof() {
        true => format!("cut short, or larger than the limit of {} GiB", limits::SARIF_BYTES >> 30),
        false if error.io_error_kind() == Some(std::io::ErrorKind::FileTooLarge) => {
            format!("one text is longer than the limit of {} MiB", limits::SARIF_TEXT_BYTES >> 20)
        }
        false if error.to_string().starts_with(TOO_LONG) => {
            format!("a list is longer than the limit of {} entries", limits::SARIF_LIST)
        }
        false if error.to_string().starts_with(TOO_MANY_RULES) => {
            format!("its runs together name more than the limit of {} rules", limits::SARIF_RULES)
        }
        false => "not a valid JSON report".into(),
    };
    // The parser's own message would quote a value, which may be a secret.
    Problem::at(error.line() as u64, format!("{cause}, at column {}; write the report again", error.column()))
}

fn read<const KEEP_EACH: bool>(
    mut runs: Vec<SarifRun<KEEP_EACH>>,
    stray_invocations: &[Invocation],
    report: &mut Report<FindingsReport>,
) {
    report.format = Some("sarif");
    let mut found = BTreeMap::<Level, Counted>::new();
    let mut is_too_many = false;
    for run in &mut runs {
        let results: Vec<_> = run.results.iter_mut().flat_map(|results| results.0.drain()).collect();
        let rules = Rules::of(&run.tool, &run.invocations.0);
        for (key, Counted { count, details, mut each }) in results {
            each.iter_mut().for_each(|detail| resolve(detail, run));
            let (level, band) = rules.grade(&key);
            let total = found.entry(level).or_default();
            total.count += count;
            total.details.extend(details);
            is_too_many |= KEEP_EACH && (each.len() as u64) < count;
            if level != Level::None && !each.is_empty() {
                let rule = Arc::new(rules.describe(&key));
                let live = each.into_iter().map(|detail| LiveResult { rule: rule.clone(), level, band, detail });
                is_too_many |= report.keep(live.len() * limits::LISTED_BYTES, 1).is_err();
                report.content.results.extend(live.filter(|_| !is_too_many));
            }
        }
    }
    if report.kept_bytes() > limits::KEPT_BYTES {
        report.content.results = Vec::new();
    }
    for level in [Level::Error, Level::Warning, Level::Note] {
        let Counted { count, mut details, .. } = found.remove(&level).unwrap_or_default();
        details.sort();
        report.add_finding(level.name(), count, details);
    }
    let invocations = || runs.iter().flat_map(|run| &run.invocations.0).chain(stray_invocations);
    for invocation in invocations() {
        invocation.start_time_utc.iter().chain(&invocation.end_time_utc).for_each(|time| report.saw_time(time));
    }
    let mut external = runs.iter().filter_map(|run| run.external_property_file_references.as_ref());
    let has_own_error = runs.iter().any(|run| reports_own_error(&run.invocations.0, &run.tool))
        || reports_own_error(stray_invocations, &Tool::default());
    let cause = if has_own_error {
        "the scan reports an error of its own, so it may have missed files; look at the scanner's log, then scan again"
    } else if external.any(holds_what_counts) {
        "some of its results, rules or invocations lie in other files, which are not read; have the scanner write one whole file"
    } else if runs.is_empty() || runs.iter().any(|run| run.results.is_none()) {
        "it has no list of results, which in SARIF means that the scan did not run; scan again"
    } else if is_too_many {
        "it has more results than can be told apart (the limit is 250,000); switch the noisiest rules off"
    } else {
        return;
    };
    report.problem = Some(Problem::new(cause));
}

fn holds_what_counts(files: &ExternalFiles) -> bool {
    files.driver.is_some()
        || [&files.results, &files.invocations, &files.extensions].iter().any(|list| !list.0.is_empty())
}

/// Whether the scanner says that it failed, or sent a notification of level error.
fn reports_own_error(invocations: &[Invocation], tool: &Tool) -> bool {
    let components = || [&tool.driver].into_iter().chain(&tool.extensions.0);
    let is_error =
        |rule: &&Descriptor| rule.default_configuration.as_ref().is_some_and(|own| own.level == Some(Level::Error));
    let errors_by_default: HashSet<_> =
        components().flat_map(|each| &each.notifications.0).filter(is_error).map(|rule| &rule.id).collect();
    let id_of = |descriptor: &Reference| {
        let listed = descriptor.index.and_then(|index| tool.driver.notifications.0.get(usize::try_from(index).ok()?));
        descriptor.id.clone().or(listed.map(|rule| rule.id.clone()))
    };
    invocations.iter().any(|invocation| {
        let overrides = invocation.notification_configuration_overrides.0.iter();
        let levels: BTreeMap<_, _> =
            overrides.filter_map(|each| id_of(&each.descriptor).zip(each.configuration.level)).collect();
        let is_error = |notification: &Notification| {
            let id = notification.descriptor.as_ref().and_then(id_of).unwrap_or_default();
            match notification.level.or(levels.get(&id).copied()) {
                Some(level) => level == Level::Error,
                None => errors_by_default.contains(&id),
            }
        };
        // SpotBugs calls a whole scan unsuccessful if it found something.
        let mut reasons = invocation.exit_signal_name.iter().chain(&invocation.exit_code_description);
        let has_only_found_bugs = reasons.any(|reason| reason == "BUGS FOUND");
        let notifications = [&invocation.tool_execution_notifications, &invocation.tool_configuration_notifications];
        let has_failed = invocation.execution_successful == Some(false) && !has_only_found_bugs;
        has_failed || notifications.iter().flat_map(|list| &list.0).any(is_error)
    })
}
