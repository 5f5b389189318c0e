//! Recognises a file by its content, and hands it to its kind.

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::reading_keys::ReadingKeys;
use super::shared::declaration::Reads;
use super::{coverage, defects, findings, k11, metrics, requirements, tests, unread};
use crate::evidence::facts::Problem;
use crate::evidence::format::{Opened, unknown_format};
use crate::evidence::report::{Content, Report};
use crate::evidence::stream::{Stream, unreadable};
use crate::evidence::xml::Document;
use crate::evidence::{EvidenceKind, Picked};

const HEAD_BYTES: u64 = 4096;

/// What was taken from one file.
#[derive(Default)]
pub enum AnyContent {
    #[default]
    Nothing,
    Tests(tests::report::Tests),
    Coverage(coverage::report::Covered),
    Defects(Vec<defects::facts::Defect>),
    Findings(findings::report::Found),
    Vex(Vec<findings::vex::Statement>),
    Metrics(Vec<metrics::read::Reading>),
    Requirements(requirements::csv::Ids),
}

impl AnyContent {
    /// `None` if nothing was taken from the file.
    pub fn kind(&self) -> Option<EvidenceKind> {
        match self {
            Self::Nothing => None,
            Self::Tests(_) => Some(EvidenceKind::Junit),
            Self::Coverage(_) => Some(EvidenceKind::Coverage),
            Self::Defects(_) => Some(EvidenceKind::Defects),
            Self::Findings(_) => Some(EvidenceKind::Findings),
            Self::Vex(_) => Some(EvidenceKind::Vex),
            Self::Metrics(_) => Some(EvidenceKind::Metrics),
            Self::Requirements(_) => Some(EvidenceKind::Requirements),
        }
    }
}

impl Content for AnyContent {
    fn distrust(&mut self, is_too_large: bool) {
        match self {
            Self::Nothing => {}
            Self::Tests(content) => content.distrust(is_too_large),
            Self::Coverage(content) => content.distrust(is_too_large),
            Self::Defects(content) => content.distrust(is_too_large),
            Self::Findings(content) => content.distrust(is_too_large),
            Self::Vex(content) => content.distrust(is_too_large),
            Self::Metrics(content) => content.distrust(is_too_large),
            Self::Requirements(content) => content.distrust(is_too_large),
        }
    }
}

/// All that `evidence.kinds` and `evidence.triggers` can name.
pub fn named_evidence() -> impl Iterator<Item = Reads> {
    EvidenceKind::REPORTS.map(Reads::any).into_iter().chain([findings::view::SARIF]).chain(k11::rules::reports())
}

/// What the criteria say of one file, which its content cannot.
#[derive(Default)]
pub struct Wanted<'a> {
    csv: Csv<'a>,
    /// The metrics that name it.
    metrics: Vec<&'a metrics::keys::Source>,
    is_vex: bool,
    /// No criteria name it, so only its content can say that it holds metrics.
    may_be_anything: bool,
    each_result: bool,
}

/// CSV has no mark of its own, so it is tried only where it is expected.
#[derive(Default, Clone, Copy)]
enum Csv<'a> {
    #[default]
    NotExpected,
    Defects(&'a defects::keys::Defects),
    Requirements(&'a requirements::keys::Requirements),
}

impl<'a> Wanted<'a> {
    /// For a file that no input names, its own name says which kind of CSV to try.
    pub fn of(path: &Path, picked: &Picked, keys: &'a ReadingKeys) -> Self {
        let is = |kind| picked.inputs.contains(&kind);
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_surveyed = picked.inputs.is_empty();
        let csv = if is(EvidenceKind::Requirements)
            || (is_surveyed && name.contains("requirement") && name.ends_with("sv"))
        {
            Csv::Requirements(keys.requirements)
        } else if is(EvidenceKind::Defects) || is_surveyed {
            Csv::Defects(keys.defects)
        } else {
            Csv::NotExpected
        };
        let metrics = keys.metrics.iter().filter(|source| picked.patterns.contains(&source.file)).collect();
        Self {
            csv,
            metrics,
            is_vex: is(EvidenceKind::Vex),
            may_be_anything: is_surveyed,
            each_result: keys.findings.needs_each_result(),
        }
    }
}

/// Never fails: what is wrong with the file becomes the report's problem.
pub fn read(source: &mut dyn Read, wanted: &Wanted) -> Report<AnyContent> {
    let (head, start) = match read_head(source) {
        Ok(read) => read,
        Err(problem) => return Report::fill(|_| Err(problem)),
    };
    let recognised = recognise(&mut head.as_slice().chain(source), start.clone(), head.len(), wanted);
    let mut report = recognised.unwrap_or_else(|problem| Report::fill(|_| Err(problem)));
    if report.format.is_none() {
        report.content = AnyContent::Nothing;
        let is_selected = wanted.metrics.iter().any(|source| source.select.is_some());
        report.problem = unread::by_start(&head, &start).filter(|_| !is_selected).or(report.problem);
    }
    report
}

/// `None` for any other file, which is not read beyond its start.
pub fn read_tests_only(source: &mut dyn Read) -> Option<tests::report::Tests> {
    let (head, start) = read_head(source).ok()?;
    let stream = Stream::decoding(head.as_slice().chain(source), declared_encoding(&start));
    let opened = match start.starts_with('<') {
        true => Opened::Xml(Box::new(Document::open(stream).ok()?)),
        false => Opened::Text { start, stream },
    };
    Some(tests::formats::ALL.iter().find(|format| format.takes(&opened))?.read(opened).content)
}

/// Whether it is SARIF with a result of level error that is not suppressed.
pub fn scan_has_errors(source: &mut dyn Read) -> bool {
    let AnyContent::Findings(found) = read(source, &Wanted::default()).content else { return false };
    found.counts.iter().any(|finding| finding.rule == "error" && finding.count > 0)
}

/// The first bytes, and their text.
fn read_head(source: &mut dyn Read) -> Result<(Vec<u8>, String), Problem> {
    let mut head = Vec::new();
    source.take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
    let start = UTF_8.decode(&head).0.trim_start().to_owned();
    Ok((head, start))
}

fn recognise(
    source: &mut dyn Read,
    start: String,
    head_bytes: usize,
    wanted: &Wanted,
) -> Result<Report<AnyContent>, Problem> {
    if start.is_empty() && (head_bytes as u64) < HEAD_BYTES && wanted.metrics.is_empty() {
        return Err(Problem::new("the file is empty; look at the log of the step that writes it"));
    }
    let as_metrics = |source, sources: &[&metrics::keys::Source]| {
        let read = |report: &mut _| metrics::read::read(Stream::decoding(source, UTF_8), &start, sources, report);
        Ok(Report::fill(read).map(AnyContent::Metrics))
    };
    if !wanted.metrics.is_empty() {
        return as_metrics(source, &wanted.metrics);
    }
    if start.starts_with('<') {
        return by_mark(Opened::Xml(Box::new(Document::open(Stream::decoding(source, declared_encoding(&start)))?)));
    }
    let has_mark = tests::formats::ALL.iter().any(|format| format.takes_text(&start))
        || coverage::formats::ALL.iter().any(|format| format.takes_text(&start));
    if has_mark {
        return by_mark(Opened::Text { start, stream: Stream::decoding(source, UTF_8) });
    }
    // With sorted keys, a long document's mark may come last.
    if findings::vex::FORMAT.takes_text(&start) || (wanted.is_vex && start.contains("\"statements\"")) {
        let opened = Opened::Text { start, stream: Stream::decoding(source, UTF_8) };
        return Ok(findings::vex::FORMAT.read(opened).map(AnyContent::Vex));
    }
    if wanted.may_be_anything && metrics::read::recognise(&start).is_some() {
        return as_metrics(source, &[&Default::default()]);
    }
    if start.starts_with('{') {
        let read_json = if wanted.each_result {
            findings::sarif::read_json::<Value>
        } else {
            findings::sarif::read_json::<IgnoredAny>
        };
        let read = |report: &mut _| read_json(Stream::decoding(source, UTF_8), report, k11::reader::read);
        return Ok(Report::fill(read).map(AnyContent::Findings));
    }
    Ok(match wanted.csv {
        Csv::NotExpected => return Err(unknown_format()),
        Csv::Defects(keys) => Report::fill(|report| defects::csv::read(source, keys, report)).map(AnyContent::Defects),
        Csv::Requirements(keys) => {
            Report::fill(|report| requirements::csv::read(source, keys, report)).map(AnyContent::Requirements)
        }
    })
}

fn by_mark(opened: Opened) -> Result<Report<AnyContent>, Problem> {
    if let Opened::Xml(document) = &opened
        && let Some(problem) = unread::by_root(&document.root())
    {
        return Err(problem);
    }
    if let Some(format) = tests::formats::ALL.iter().find(|format| format.takes(&opened)) {
        return Ok(format.read(opened).map(AnyContent::Tests));
    }
    if let Some(format) = coverage::formats::ALL.iter().find(|format| format.takes(&opened)) {
        return Ok(format.read(opened).map(AnyContent::Coverage));
    }
    let Opened::Xml(document) = opened else { return Err(unknown_format()) };
    let root = document.root();
    Err(Problem {
        line: Some(root.line),
        ..unknown_format().quoting(format_args!("its root element is <{}>", root.name()))
    })
}

/// A declaration that could be read as ASCII is not in UTF-16, whatever it says.
fn declared_encoding(start: &str) -> &'static Encoding {
    let declaration = start.strip_prefix("<?xml").and_then(|rest| rest.split("?>").next());
    let label = declaration.and_then(|text| text.split_once("encoding")?.1.split(['"', '\'']).nth(1));
    label.and_then(|label| Encoding::for_label(label.as_bytes())).map_or(UTF_8, Encoding::output_encoding)
}

/// What `read_in_memory` made of a report.
pub struct Tried {
    /// `None` if no reader took it.
    pub format: Option<&'static str>,
    pub is_sound: bool,
}

/// Reads one report from memory, for the fuzzer.
pub fn read_in_memory(bytes: &[u8]) -> Tried {
    let read_with = |csv| {
        let wanted = Wanted { csv, each_result: true, may_be_anything: true, ..Wanted::default() };
        read(&mut &*bytes, &wanted)
    };
    let (defects, requirements) = Default::default();
    let mut report = read_with(Csv::Defects(&defects));
    if report.format.is_none() {
        report = read_with(Csv::Requirements(&requirements));
    }
    if let AnyContent::Coverage(covered) = &report.content {
        covered.files.iter().for_each(|file| drop(file.data.summarise(&[(1, 3), (7, 1 << 30)])));
    }
    Tried { format: report.format, is_sound: report.problem.is_none() }
}
