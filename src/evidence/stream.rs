//! A buffer that counts lines, can look ahead, and bounds what one token may take.

use std::io::{self, BufRead, Read};

use super::facts::Problem;
use super::limits;
use super::lines::Lines;

const CAPACITY: usize = 16 << 10;

/// A file's text as UTF-8, whatever encoding it was written in.
pub struct Stream<'a> {
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    /// How many bytes came before the buffer's.
    passed: u64,
    start: usize,
    end: usize,
    /// Line breaks are counted on demand, up to this offset.
    counted: usize,
    line: u64,
    token_bytes: usize,
}

impl<'a> Stream<'a> {
    /// Bytes that are not in the encoding become U+FFFD, since they mostly lie in captured output.
    pub fn decoding(source: impl Read + 'a, encoding: &'static encoding_rs::Encoding) -> Self {
        let decoder = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding))
            .bom_override(true)
            .strip_bom(true)
            .build(source);
        Self { source: Box::new(decoder), buffer: vec![0; CAPACITY], ..Self::of_part(&[], 1) }
    }

    /// Some text that was cut from another stream, where it starts on this line.
    pub(super) fn of_part(text: &[u8], line: u64) -> Self {
        Self {
            source: Box::new(io::empty()),
            buffer: text.to_vec(),
            passed: 0,
            start: 0,
            end: text.len(),
            counted: 0,
            line,
            token_bytes: 0,
        }
    }

    /// How many bytes of text come before the next.
    pub(super) fn offset(&self) -> u64 {
        self.passed + self.start as u64
    }

    /// The line of the next byte.
    #[inline]
    pub fn line(&mut self) -> u64 {
        self.line += count_breaks(&self.buffer[self.counted..self.start]);
        self.counted = self.start;
        self.line
    }

    /// The quick way to the next tag, which nearly always follows a little white space.
    #[inline]
    pub(super) fn skip_indent(&mut self) -> bool {
        let rest = self.buffer[self.start..self.end].trim_ascii_start();
        (self.start, self.token_bytes) = (self.end - rest.len(), 0);
        rest.first() == Some(&b'<')
    }

    /// At least `wanted` bytes, unless the input ends first.
    #[inline]
    pub fn peek(&mut self, wanted: usize) -> io::Result<&[u8]> {
        if self.end - self.start < wanted {
            self.refill(wanted)?;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    #[cold]
    fn refill(&mut self, wanted: usize) -> io::Result<()> {
        self.line();
        self.passed = self.offset();
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.counted, self.end) = (0, 0, self.end - self.start);
        self.buffer.resize(self.buffer.len().max(wanted), 0);
        while self.end < wanted {
            match self.source.read(&mut self.buffer[self.end..])? {
                0 => break,
                count => self.end += count,
            }
        }
        Ok(())
    }

    /// Discards input up to `mark` without keeping it. False if the input ends first.
    #[inline]
    pub(super) fn skip_to(&mut self, mark: &[u8]) -> io::Result<bool> {
        self.token_bytes = 0;
        loop {
            let bytes = self.peek(mark.len())?;
            let length = bytes.len();
            if length < mark.len() {
                return Ok(false);
            }
            if let Some(at) = memchr::memchr_iter(mark[0], bytes).find(|&at| bytes[at..].starts_with(mark)) {
                self.start += at;
                return Ok(true);
            }
            self.start += length + 1 - mark.len();
        }
    }

    /// Calls `visit` with each line's number and its text, trimmed.
    pub fn each_line(&mut self, mut visit: impl FnMut(u64, &[u8]) -> Result<(), Problem>) -> Result<(), Problem> {
        self.each_batch(|lines| lines.try_for_each(|(number, text)| visit(number, text)))
    }

    /// Calls `visit` with as many whole lines as the buffer holds. It must take them all.
    pub fn each_batch(&mut self, mut visit: impl FnMut(&mut Lines) -> Result<(), Problem>) -> Result<(), Problem> {
        let (mut number, mut wanted) = (0, CAPACITY);
        loop {
            let bytes = self.peek(wanted).map_err(unreadable)?;
            if bytes.len() < wanted {
                return visit(&mut Lines::after(number, bytes));
            }
            let whole = memchr::memrchr(b'\n', bytes).map_or(0, |last| last + 1);
            if whole == 0 && wanted >= limits::TOKEN_BYTES {
                return Err(Problem::at(number + 1, too_long("line")));
            }
            let mut lines = Lines::after(number, &bytes[..whole]);
            visit(&mut lines)?;
            number = lines.number();
            wanted *= if whole == 0 { 2 } else { 1 };
            self.start += whole;
            self.counted = self.start;
        }
    }

    /// All that is left, for a format that cannot be streamed. `cure` says how to make the file smaller.
    pub fn whole(self, limit: u64, cure: &str) -> Result<Vec<u8>, Problem> {
        let mut bytes = Vec::new();
        self.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() as u64 > limit {
            return Err(Problem::new(format!("larger than the limit of {} MiB for its format; {cure}", limit >> 20)));
        }
        Ok(bytes)
    }

    pub(super) fn is_token_too_long(&self) -> bool {
        self.token_bytes > limits::TOKEN_BYTES
    }
}

/// Between two tags mostly lie a few bytes, and setting up a search costs more than looking at each of those.
#[inline(always)]
pub(super) fn count_breaks(text: &[u8]) -> u64 {
    const FEW: usize = 256;
    if text.len() > FEW {
        return memchr::memchr_iter(b'\n', text).count() as u64;
    }
    text.iter().fold(0u32, |breaks, &byte| breaks + u32::from(byte == b'\n')).into()
}

pub(super) fn too_long(token: &str) -> String {
    format!(
        "one {token} is longer than the limit of {} MiB; shorten it where the report is written",
        limits::TOKEN_BYTES >> 20
    )
}

/// Gives only the kind of the error, because a problem is stored.
pub fn unreadable(error: io::Error) -> Problem {
    Problem::new(format!("cannot be read: {}; check its permissions and its disk", error.kind()))
}

impl Read for Stream<'_> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let count = self.peek(1)?.read(target)?;
        self.start += count;
        Ok(count)
    }
}

impl BufRead for Stream<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.is_token_too_long() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.peek(1)
    }

    #[inline]
    fn consume(&mut self, count: usize) {
        self.start += count;
        self.token_bytes += count;
    }
}
