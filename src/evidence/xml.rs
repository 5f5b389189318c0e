//! XML as a stream of elements, with the checks that quick-xml leaves out.

use std::borrow::Cow;
use std::io::{BufRead, Read};

use quick_xml::events::{BytesStart, Event};

use super::facts::Problem;
use super::limits;
use super::stream::{Stream, too_long, unreadable};

/// An opening tag with its attributes, and none of its content.
pub struct Element<'a> {
    tag: &'a BytesStart<'a>,
    name: &'a str,
    pub line: u64,
    /// The root's is 0.
    pub depth: usize,
}

impl<'a> Element<'a> {
    #[inline]
    fn new(tag: &'a BytesStart<'a>, line: u64, depth: usize) -> Self {
        Self { tag, name: without_prefix(tag.name().into_inner()), line, depth }
    }

    #[inline]
    fn within_limits(self) -> Result<Self, Problem> {
        if self.depth < limits::XML_DEPTH && self.name.len() <= limits::NAME_BYTES {
            return Ok(self);
        }
        let limit = limits::XML_DEPTH;
        let cause = format!(
            "an element is nested deeper than the limit of {limit}, or has an overlong name; flatten the report"
        );
        Err(Problem::at(self.line, cause))
    }

    /// Whether the attribute is there, even with no value.
    pub fn has(&self, name: &str) -> bool {
        self.tag.attributes().with_checks(false).flatten().any(|attribute| attribute.key.into_inner() == name)
    }

    /// Without any namespace prefix.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The values of these attributes, in one pass. An absent one is empty.
    ///
    /// Inlined, the names are constants, and comparing them takes no call.
    #[inline(always)]
    pub fn attributes<const N: usize>(&self, names: [&str; N]) -> Result<[Cow<'_, str>; N], Problem> {
        let mut values = [const { Cow::Borrowed("") }; N];
        for attribute in self.tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|_| malformed(self.line))?;
            let Some(index) = names.iter().position(|name| *name == attribute.key.into_inner()) else {
                continue;
            };
            if !values[index].is_empty() {
                return Err(malformed(self.line).quoting(format_args!("`{}` is given twice", names[index])));
            }
            values[index] = match attribute.value.bytes().any(|byte| byte == b'&') {
                true => unescape(&attribute.value).into(),
                false => attribute.value,
            };
        }
        Ok(values)
    }

    /// A count that the format requires.
    #[inline]
    pub fn number<T: std::str::FromStr>(&self, name: &str, value: &str) -> Result<T, Problem> {
        let invalid =
            |_| Problem::at(self.line, format!("`{name}` is missing or is not a whole number; write the report again"));
        value.trim().parse().map_err(invalid)
    }
}

/// Names are short, so a plain loop beats the search that quick-xml sets up.
#[inline]
fn without_prefix(name: &str) -> &str {
    name.bytes().position(|byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}

/// A custom entity never expands: text that holds one stays as it was written.
fn unescape(text: &str) -> String {
    quick_xml::escape::unescape(text).unwrap_or(text.into()).into_owned()
}

fn malformed(line: u64) -> Problem {
    Problem::at(line, "not well-formed XML, or cut short; write the report again")
}

/// Receives a document's elements in order.
pub trait Visitor {
    fn open(&mut self, element: &Element) -> Result<(), Problem>;

    fn close(&mut self, _name: &str) -> Result<(), Problem> {
        Ok(())
    }

    /// Whether `text` should be called for the element that was just opened.
    fn wants_text(&self) -> bool {
        false
    }

    fn text(&mut self, _text: &str) {}
}

/// An XML document that has been read up to its root element.
pub struct Document<'a> {
    reader: quick_xml::Reader<Stream<'a>>,
    root: BytesStart<'static>,
    root_line: u64,
    is_root_empty: bool,
}

impl<'a> Document<'a> {
    /// Reads no further than the root's opening tag, which is enough to recognise the format.
    pub fn open(stream: Stream<'a>) -> Result<Self, Problem> {
        let mut reader = quick_xml::Reader::from_reader(stream);
        let mut buffer = Vec::new();
        while skip_to_tag(reader.get_mut())? {
            let root_line = reader.get_mut().line();
            let (root, is_root_empty) = match next_event(&mut reader, &mut buffer, root_line)? {
                Event::Start(tag) => (tag.into_owned(), false),
                Event::Empty(tag) => (tag.into_owned(), true),
                Event::Eof => break,
                _ => continue,
            };
            return Ok(Self { reader, root, root_line, is_root_empty });
        }
        Err(cut_short(reader.get_mut().line()))
    }

    /// It can be looked at before `visit`, which still starts with it.
    pub fn root(&self) -> Element<'_> {
        Element::new(&self.root, self.root_line, 0)
    }

    /// Streams every element, the root first. A file that is cut short, or has a second root, is a problem.
    pub fn visit(self, visitor: &mut impl Visitor) -> Result<(), Problem> {
        self.visit_unless(visitor, |_, _| Ok(false))
    }

    /// As `visit`. Before each tag inside the root, `takes` may consume the whole element that starts there.
    pub(super) fn visit_unless<V: Visitor>(
        mut self,
        visitor: &mut V,
        mut takes: impl FnMut(&mut Stream, &mut V) -> Result<bool, Problem>,
    ) -> Result<(), Problem> {
        visitor.open(&self.root().within_limits()?)?;
        if self.is_root_empty {
            visitor.close(self.root().name())?;
        }
        let mut depth = usize::from(!self.is_root_empty);
        let mut buffer = Vec::new();
        while skip_to_tag(self.reader.get_mut())? {
            if depth > 0 && takes(self.reader.get_mut(), visitor)? {
                continue;
            }
            let line = self.reader.get_mut().line();
            let (tag, is_empty) = match next_event(&mut self.reader, &mut buffer, line)? {
                Event::Start(tag) => (tag, false),
                Event::Empty(tag) => (tag, true),
                Event::End(tag) => {
                    depth -= 1;
                    visitor.close(without_prefix(tag.name().into_inner()))?;
                    continue;
                }
                Event::Eof => break,
                _ => continue,
            };
            if depth == 0 {
                return Err(Problem::at(
                    line,
                    "a second XML document follows the first; write each report to its own file",
                ));
            }
            let element = Element::new(&tag, line, depth).within_limits()?;
            visitor.open(&element)?;
            if is_empty {
                visitor.close(element.name())?;
                continue;
            }
            depth += 1;
            if visitor.wants_text() {
                visitor.text(&text_ahead(self.reader.get_mut())?);
            }
        }
        if depth > 0 { Err(cut_short(self.reader.get_mut().line())) } else { Ok(()) }
    }
}

#[inline(always)]
fn next_event<'b>(
    reader: &mut quick_xml::Reader<Stream>,
    buffer: &'b mut Vec<u8>,
    line: u64,
) -> Result<Event<'b>, Problem> {
    buffer.clear();
    match reader.read_event_into(buffer) {
        Ok(event) => Ok(event),
        Err(_) if reader.get_mut().is_token_too_long() => Err(Problem::at(line, too_long("tag"))),
        // The parser's own message may quote the file.
        Err(_) => Err(malformed(line)),
    }
}

/// The start of the text before the next tag.
fn text_ahead(stream: &mut Stream) -> Result<String, Problem> {
    let ahead = stream.peek(4096).map_err(unreadable)?;
    let mut text = Vec::new();
    ahead.take(4096).read_until(b'<', &mut text).map_err(unreadable)?;
    Ok(unescape(String::from_utf8_lossy(&text).trim_end_matches('<')))
}

fn cut_short(line: u64) -> Problem {
    Problem::at(line, "cut short: the file ends before its root element closes; let the run finish, then check again")
}

/// Passes over text, CDATA and comments, which quick-xml would hold in memory whole.
#[inline(always)]
fn skip_to_tag(stream: &mut Stream) -> Result<bool, Problem> {
    while stream.skip_indent() || stream.skip_to(b"<").map_err(unreadable)? {
        let ahead = stream.peek(9).map_err(unreadable)?;
        let (opening, closing): (usize, &[u8]) = match ahead {
            [_, b'!', b'-', b'-', ..] => (4, b"-->"),
            [_, b'!', ..] if ahead.starts_with(b"<![CDATA[") => (9, b"]]>"),
            _ => return Ok(true),
        };
        stream.consume(opening);
        if !stream.skip_to(closing).map_err(unreadable)? {
            return Err(malformed(stream.line()));
        }
    }
    Ok(false)
}
