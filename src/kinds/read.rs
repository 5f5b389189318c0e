//! Recognises a file by its content, and hands it to its kind.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};

use super::shared::declaration::Reads;
use super::{coverage, defects, findings, k11, tests};
use crate::evidence::EvidenceKind;
use crate::evidence::facts::Problem;
use crate::evidence::format::{Opened, unknown_format};
use crate::evidence::report::{Content, Report};
use crate::evidence::stream::{Stream, unreadable};
use crate::evidence::xml::Document;

const HEAD_BYTES: u64 = 4096;

/// What was taken from one file.
#[derive(Default)]
pub enum AnyContent {
    #[default]
    Nothing,
    Tests(tests::report::Tests),
    Coverage(coverage::report::Covered),
    Defects(Vec<defects::facts::Defect>),
    Findings(Vec<findings::facts::Finding>),
}

impl AnyContent {
    pub fn kind(&self) -> Option<EvidenceKind> {
        match self {
            Self::Nothing => None,
            Self::Tests(_) => Some(EvidenceKind::Junit),
            Self::Coverage(_) => Some(EvidenceKind::Coverage),
            Self::Defects(_) => Some(EvidenceKind::Defects),
            Self::Findings(_) => Some(EvidenceKind::Findings),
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
        }
    }
}

/// All that `evidence.kinds` and `evidence.triggers` can name.
pub fn named_evidence() -> impl Iterator<Item = Reads> {
    EvidenceKind::REPORTS.map(Reads::any).into_iter().chain([findings::gates::SARIF]).chain(k11::rules::reports())
}

/// CSV has no mark of its own, so it is tried only when `csv` is given.
pub fn read(source: &mut dyn Read, csv: Option<&defects::keys::Defects>) -> Report<AnyContent> {
    let mut report = recognise(source, csv).unwrap_or_else(|problem| Report::fill(|_| Err(problem)));
    if report.format.is_none() {
        report.content = AnyContent::Nothing;
    }
    report
}

/// `None` for any other file, which is not read beyond its start.
pub fn read_tests_only(source: &mut dyn Read) -> Option<tests::report::Tests> {
    let (head, start) = read_head(source).ok().filter(|(_, start)| start.starts_with('<'))?;
    let stream = Stream::decoding(head.as_slice().chain(source), declared_encoding(&start));
    let opened = Opened::Xml(Box::new(Document::open(stream).ok()?));
    Some(tests::formats::ALL.iter().find(|format| format.takes(&opened))?.read(opened).content)
}

pub fn scan_has_errors(source: &mut dyn Read) -> bool {
    let AnyContent::Findings(found) = read(source, None).content else { return false };
    found.iter().any(|finding| finding.rule == "error" && finding.count > 0)
}

/// The first bytes, and their text.
fn read_head(source: &mut dyn Read) -> Result<(Vec<u8>, String), Problem> {
    let mut head = Vec::new();
    source.take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
    let start = UTF_8.decode(&head).0.trim_start().to_owned();
    Ok((head, start))
}

fn recognise(source: &mut dyn Read, csv: Option<&defects::keys::Defects>) -> Result<Report<AnyContent>, Problem> {
    let (head, start) = read_head(source)?;
    if start.is_empty() && (head.len() as u64) < HEAD_BYTES {
        return Err(Problem::new("the file is empty; look at the log of the step that writes it"));
    }
    let source = head.as_slice().chain(source);
    if start.starts_with('<') {
        return by_mark(Opened::Xml(Box::new(Document::open(Stream::decoding(source, declared_encoding(&start)))?)));
    }
    if start.starts_with('{') {
        let read =
            |report: &mut _| findings::sarif::read_json(Stream::decoding(source, UTF_8), report, k11::reader::read);
        return Ok(Report::fill(read).map(AnyContent::Findings));
    }
    match csv.filter(|_| !coverage::formats::ALL.iter().any(|format| format.takes_text(&start))) {
        Some(keys) => Ok(Report::fill(|report| defects::csv::read(source, keys, report)).map(AnyContent::Defects)),
        None => by_mark(Opened::Text { start, stream: Stream::decoding(source, UTF_8) }),
    }
}

fn by_mark(opened: Opened) -> Result<Report<AnyContent>, Problem> {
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

/// Reads one report from memory, for the fuzzer. True if it has no problem.
pub fn is_sound_report(mut bytes: &[u8]) -> bool {
    let report = read(&mut bytes, Some(&Default::default()));
    if let AnyContent::Coverage(covered) = &report.content {
        covered.files.iter().for_each(|file| drop(file.data.summarise(&[(1, 3), (7, 1 << 30)])));
    }
    report.problem.is_none()
}
