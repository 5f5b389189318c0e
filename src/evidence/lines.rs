//! Some whole lines of a text report, taken one at a time.

/// Gives each line's number and its text, trimmed.
pub struct Lines<'a> {
    rest: &'a [u8],
    number: u64,
}

impl<'a> Lines<'a> {
    /// The lines in `text`, which come after the line `number`.
    pub(super) fn after(number: u64, text: &'a [u8]) -> Self {
        Self { rest: text, number }
    }

    /// The number of the line that was taken last.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Takes the next line if `parse` reads all of it. `parse` gives a value and the bytes after it, and must not pass
    /// over a line break.
    ///
    /// On lines of a few bytes, searching for the end first would cost more than parsing them.
    #[inline(always)]
    pub fn next_if<T>(&mut self, parse: impl FnOnce(&'a [u8]) -> Option<(T, &'a [u8])>) -> Option<T> {
        let (value, after) = parse(self.rest)?;
        let ([b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..]) = after else { return None };
        self.rest = rest;
        self.number += 1;
        Some(value)
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = (u64, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() {
            return None;
        }
        let length = memchr::memchr(b'\n', self.rest).map_or(self.rest.len(), |end| end + 1);
        let (line, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.number += 1;
        Some((self.number, line.trim_ascii()))
    }
}
