//! Parses a large XML report on every core, where it is mostly one element that is repeated: a record.
//!
//! A plain search guesses where the next records start and end, and each is parsed as a document of its own. The
//! search could be misled, as by a comment. So a result is used only if it had no fault, and the main parser arrives
//! at its very first byte. Whatever else there is, the main parser reads as usual.

use std::collections::VecDeque;
use std::io::BufRead;
use std::ops::Range;

use memchr::memmem::Finder;
use rayon::prelude::*;

use super::facts::Problem;
use super::stream::{Stream, count_breaks, unreadable};
use super::xml::{Document, Visitor};

/// How far the search looks ahead doubles from the first of these to the second, so a small report needs little room.
const LEAST_AHEAD: usize = 16 << 10;
const MOST_AHEAD: usize = 1 << 20;

/// A visitor that hands all of each record to a visitor of its own, and so can take one that was visited elsewhere.
pub trait RecordVisitor: Visitor {
    /// The name of the record's element.
    const NAME: &str;
    type Record: Visitor + Default + Send;

    /// Whether an element of that name would start a record now.
    fn expects_record(&self) -> bool;

    /// Takes a record whose element has closed.
    fn take(&mut self, record: Self::Record) -> Result<(), Problem>;
}

impl Document<'_> {
    /// Gives the same result as `visit`, but that the depth of a record's elements may be counted from the record.
    pub fn visit_records<V: RecordVisitor>(self, visitor: &mut V) -> Result<(), Problem> {
        let mut ahead = Ahead::new(V::NAME);
        self.visit_unless(visitor, |stream, visitor| {
            if !visitor.expects_record() {
                return Ok(false);
            }
            let Some(record) = ahead.consume_record(stream)? else { return Ok(false) };
            visitor.take(record).map(|()| true)
        })
    }
}

/// The records that were parsed before their turn.
struct Ahead<R> {
    opening: Finder<'static>,
    closing: Finder<'static>,
    parsed: VecDeque<Parsed<R>>,
    /// The offset in the stream up to which records have been searched for.
    searched_to: u64,
    reach: usize,
}

struct Parsed<R> {
    offset: u64,
    length: usize,
    record: R,
}

/// Where a record seems to lie in some text.
struct Guess {
    span: Range<usize>,
    line: u64,
}

impl<R: Visitor + Default + Send> Ahead<R> {
    fn new(name: &str) -> Self {
        Self {
            opening: Finder::new(&format!("<{name} ")).into_owned(),
            closing: Finder::new(&format!("</{name}>")).into_owned(),
            parsed: VecDeque::new(),
            searched_to: 0,
            reach: LEAST_AHEAD,
        }
    }

    /// The record that starts at the stream's next byte, if it could be parsed alone.
    fn consume_record(&mut self, stream: &mut Stream) -> Result<Option<R>, Problem> {
        let offset = stream.offset();
        if offset >= self.searched_to {
            self.parse_from(stream)?;
        }
        while self.parsed.pop_front_if(|parsed| parsed.offset < offset).is_some() {}
        let Some(Parsed { length, record, .. }) = self.parsed.pop_front_if(|parsed| parsed.offset == offset) else {
            return Ok(None);
        };
        stream.consume(length);
        Ok(Some(record))
    }

    fn parse_from(&mut self, stream: &mut Stream) -> Result<(), Problem> {
        let (offset, line) = (stream.offset(), stream.line());
        let buffered = stream.peek(self.reach).map_err(unreadable)?;
        let text = &buffered[..buffered.len().min(self.reach)];
        let guesses = self.guess(text, line);
        self.searched_to = offset + guesses.last().map_or(text.len(), |last| last.span.end) as u64;
        self.reach = MOST_AHEAD.min(self.reach * 2);
        let parse = |Guess { span, line }| {
            let mut record = R::default();
            Document::open(Stream::of_part(&text[span.clone()], line)).ok()?.visit(&mut record).ok()?;
            Some(Parsed { offset: offset + span.start as u64, length: span.len(), record })
        };
        self.parsed = guesses.into_par_iter().filter_map(parse).collect();
        Ok(())
    }

    /// `line` is the one on which the text starts.
    fn guess(&self, text: &[u8], mut line: u64) -> Vec<Guess> {
        let mut guesses = Vec::new();
        let (mut searched, mut counted) = (0, 0);
        while let Some(start) = self.opening.find(&text[searched..]).map(|at| searched + at)
            && let Some(closes_at) = self.closing.find(&text[start..]).map(|at| start + at)
        {
            line += count_breaks(&text[counted..start]);
            (searched, counted) = (closes_at + self.closing.needle().len(), start);
            guesses.push(Guess { span: start..searched, line });
        }
        guesses
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::xml::Element;

    /// Writes down every element that it is shown.
    #[derive(Default)]
    struct Log {
        events: Vec<String>,
        records_taken: usize,
    }

    impl Visitor for Log {
        fn open(&mut self, element: &Element) -> Result<(), Problem> {
            self.events.push(format!("{}: <{} {}>", element.line, element.name(), element.attributes(["n"])?[0]));
            Ok(())
        }

        fn close(&mut self, name: &str) -> Result<(), Problem> {
            self.events.push(format!("</{name}>"));
            Ok(())
        }
    }

    impl RecordVisitor for Log {
        const NAME: &str = "r";
        type Record = Self;

        fn expects_record(&self) -> bool {
            true
        }

        fn take(&mut self, record: Self) -> Result<(), Problem> {
            self.events.extend(record.events);
            self.records_taken += 1;
            Ok(())
        }
    }

    #[test]
    fn no_text_makes_the_result_differ_from_that_of_one_parser() {
        let long = format!("<r n='long'>{}</r>", "<a/>\n".repeat(LEAST_AHEAD / 4));
        let sound = [
            "<r n='1'>\n<a n='2'/>\n</r>",
            "<r n='3'/>",
            "<r n='4'><r n='5'></r></r>",
            "<r n='6'><!-- </r> --></r >",
            "<!-- <r n='7'></r> -->",
            "<![CDATA[<r n='8'>]]>",
            "<a n=\"<r n='9'></r>\"/>",
            "<?skip <r n='10'></r> ?>",
            "<a><r n='11'>text</r></a>",
            "\n",
        ];
        let faulty = ["<r n='1'>", "</r>", "<r n='1' n='2'></r>", "<r n='1'><a></r>", "<!--", "</top><r n='1'></r>"];
        let mut random = fastrand::Rng::with_seed(1);
        let (mut records_taken, mut problems) = (0, 0);
        for round in 0..100 {
            let mut parts: Vec<_> = (0..1 << (round % 12)).map(|_| sound[random.usize(..sound.len())]).collect();
            if round % 5 == 0 {
                parts.insert(random.usize(..parts.len()), &long);
            }
            if random.bool() {
                parts.insert(random.usize(..parts.len()), faulty[random.usize(..faulty.len())]);
            }
            let text = format!("<top>{}</top>", parts.concat());
            let open = || Document::open(Stream::decoding(text.as_bytes(), encoding_rs::UTF_8)).unwrap();
            let (mut alone, mut together) = (Log::default(), Log::default());
            let expected = open().visit(&mut alone);
            assert_eq!(open().visit_records(&mut together), expected);
            assert_eq!(together.events, alone.events);
            records_taken += together.records_taken;
            problems += usize::from(expected.is_err());
        }
        assert!(records_taken > 1000 && problems > 20, "{records_taken}, {problems}");
    }
}
