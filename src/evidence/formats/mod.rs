//! One reader for each format, chosen by content.

mod clover;
mod cobertura;
mod defects;
mod gocover;
mod jacoco;
mod junit;
mod k11;
mod lcov;
mod nunit;
mod sarif;
mod totals;
mod trx;
mod xunit;

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};

use super::facts::Problem;
use super::report::Report;
use super::stream::{Stream, unreadable};
use super::xml::{self, Element, Visitor};
use crate::criteria::{Defects, Input};

const HEAD_BYTES: u64 = 4096;

/// Reads one report. CSV has no mark of its own, so it is tried only when `csv` is given.
pub fn read(source: &mut dyn Read, csv: Option<&Defects>) -> Report {
    let mut report = Report::default();
    if let Err(problem) = recognise(source, csv, &mut report) {
        report.abandon(problem);
    }
    report
}

fn recognise(source: &mut dyn Read, csv: Option<&Defects>, report: &mut Report) -> Result<(), Problem> {
    let mut head = Vec::new();
    source.take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
    let (start, ..) = UTF_8.decode(&head);
    let start = start.trim_start();
    if start.is_empty() && (head.len() as u64) < HEAD_BYTES {
        return Err(Problem::new("the file is empty; look at the log of the step that writes it"));
    }
    let source = head.as_slice().chain(source);
    let read: fn(Stream, &mut Report) -> Result<(), Problem> = match (start, csv) {
        _ if start.starts_with('<') => {
            let stream = Stream::decoding(source, declared_encoding(start));
            return xml::visit(stream, &mut Root { report: Some(report), reader: None });
        }
        _ if start.starts_with('{') => sarif::read_json,
        _ if start.starts_with("mode: ") => gocover::read,
        _ if start.starts_with("covered=") => totals::read,
        _ if lcov::starts_like(start) => lcov::read,
        (_, Some(settings)) => return defects::read(source, settings, report),
        (_, None) => return Err(unknown_format()),
    };
    read(Stream::decoding(source, UTF_8), report)
}

fn unknown_format() -> Problem {
    Problem::new("not a report in any known format; narrow the pattern so that it leaves this file out")
}

/// A declaration that could be read as ASCII is not in UTF-16, whatever it says.
fn declared_encoding(start: &str) -> &'static Encoding {
    let declaration = start.strip_prefix("<?xml").and_then(|rest| rest.split("?>").next());
    let label = declaration.and_then(|text| text.split_once("encoding")?.1.split(['"', '\'']).nth(1));
    label.and_then(|label| Encoding::for_label(label.as_bytes())).map_or(UTF_8, Encoding::output_encoding)
}

/// Hands the document to the reader that its root element calls for.
struct Root<'a> {
    report: Option<&'a mut Report>,
    reader: Option<Box<dyn Visitor + 'a>>,
}

impl Visitor for Root<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        if let Some(report) = self.report.take() {
            self.reader = Some(xml_reader(element, report)?);
        }
        self.reader.as_mut().map_or(Ok(()), |reader| reader.open(element))
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        self.reader.as_mut().map_or(Ok(()), |reader| reader.close(name))
    }

    fn wants_text(&self) -> bool {
        self.reader.as_ref().is_some_and(|reader| reader.wants_text())
    }

    fn text(&mut self, text: &str) {
        self.reader.iter_mut().for_each(|reader| reader.text(text));
    }
}

fn xml_reader<'a>(root: &Element, report: &'a mut Report) -> Result<Box<dyn Visitor + 'a>, Problem> {
    let is_clover = || Ok(root.attributes(["clover", "generated"])?.iter().any(|value| !value.is_empty()));
    Ok(match root.name() {
        "testsuites" | "testsuite" => Box::new(junit::Reader::new(report)),
        "TestRun" => Box::new(trx::Reader::new(report)),
        "test-run" | "test-results" => Box::new(nunit::Reader::new(report)),
        "assemblies" | "assembly" if root.attributes(["xmlns"])?[0].is_empty() => Box::new(xunit::Reader::new(report)),
        "coverage" if is_clover()? => Box::new(clover::Reader::new(report)),
        "coverage" => Box::new(cobertura::Reader::new(report)),
        "report" => Box::new(jacoco::Reader::new(report)),
        other => {
            return Err(Problem {
                line: Some(root.line),
                ..unknown_format().quoting(format_args!("its root element is <{other}>"))
            });
        }
    })
}

impl Report {
    fn recognised(&mut self, kind: &'static str, input: Input) -> &mut Self {
        self.format = Some((kind, input));
        self
    }
}

/// A header's count, which may be absent or junk.
fn claimed(value: &str) -> u64 {
    value.trim().parse::<u32>().map_or(0, u64::from)
}

/// Whether a hit count is above zero. Tools write huge, fractional and negative ones.
fn has_hits(count: &str) -> Option<bool> {
    match count {
        "0" => Some(false),
        _ if !count.starts_with('0') && !count.is_empty() && count.bytes().all(|byte| byte.is_ascii_digit()) => {
            Some(true)
        }
        _ => count.trim().parse::<f64>().ok().filter(|count| count.is_finite()).map(|count| count > 0.0),
    }
}
