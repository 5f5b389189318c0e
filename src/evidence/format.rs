//! How a format is recognised by content, and read. The formats themselves belong to their kinds.

use super::facts::Problem;
use super::report::{Content, Report};
use super::stream::Stream;
use super::xml::{Document, Element};

/// One format of the kind whose content is `T`.
pub struct Format<T> {
    pub name: &'static str,
    pub reader: Reader<T>,
}

/// How a format is read. `takes` recognises it by the root element or the start of the text, and `read` does the rest.
pub enum Reader<T> {
    Xml { takes: fn(&Element) -> bool, read: fn(Document, &mut Report<T>) -> Result<(), Problem> },
    Text { takes: fn(&str) -> bool, read: fn(Stream, &mut Report<T>) -> Result<(), Problem> },
}

/// A file of which only the start has been read.
pub enum OpenedFile<'a> {
    Xml(Box<Document<'a>>),
    Text { start: String, stream: Stream<'a> },
}

impl<T: Content> Format<T> {
    /// Whether text that starts so is in this format. Never for an XML format.
    pub fn takes_text(&self, start: &str) -> bool {
        matches!(self.reader, Reader::Text { takes, .. } if takes(start))
    }

    /// Whether XML with this root is in this format. Never for a text format.
    pub fn takes_xml(&self, root: &Element) -> bool {
        matches!(self.reader, Reader::Xml { takes, .. } if takes(root))
    }

    /// Whether the file is in this format, by its root element or its start.
    pub fn takes(&self, opened: &OpenedFile) -> bool {
        match opened {
            OpenedFile::Xml(document) => self.takes_xml(&document.root()),
            OpenedFile::Text { start, .. } => self.takes_text(start),
        }
    }

    /// Reads the rest of a file. A fault becomes the report's problem.
    pub fn read(&self, opened: OpenedFile) -> Report<T> {
        Report::fill(|report| {
            report.format = Some(self.name);
            match (&self.reader, opened) {
                (Reader::Xml { read, .. }, OpenedFile::Xml(document)) => read(*document, report),
                (Reader::Text { read, .. }, OpenedFile::Text { stream, .. }) => read(stream, report),
                _ => Err(unknown_format()),
            }
        })
    }
}

impl<T: Content> Report<T> {
    /// The report that `read` makes, as far as it gets.
    pub fn fill(read: impl FnOnce(&mut Self) -> Result<(), Problem>) -> Self {
        let mut report = Self::default();
        if let Err(problem) = read(&mut report) {
            report.abandon(problem);
        }
        report
    }
}

/// The problem of a file that no format takes.
pub fn unknown_format() -> Problem {
    Problem::new("not a report in any known format; narrow the pattern so that it leaves this file out")
}

/// The problem of JSON that does not parse. The parser's own message would quote a value, which may be a secret.
pub fn invalid_json(format: &str, error: &serde_json::Error) -> Problem {
    let cause = if error.is_eof() { "cut short".into() } else { format!("not a valid {format} report") };
    Problem::at(error.line() as u64, format!("{cause}, at column {}; write the report again", error.column()))
}

/// The start of a JSON file with no white space, so that it can be searched for `"key":{`.
pub fn compact_json(start: &str) -> String {
    if start.starts_with(['{', '[']) { start.split_whitespace().collect() } else { String::new() }
}

/// The count that a report's header claims. It is 0 if the value is absent or is no number.
pub fn header_count(value: &str) -> u64 {
    value.trim().parse::<u32>().map_or(0, u64::from)
}
