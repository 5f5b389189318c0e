//! The JSON parser holds each string whole, so the stream must stop before one that is too long.

use std::io::{self, Read};

use crate::evidence::limits;

/// Fails with `FileTooLarge` in a string that is over the limit.
pub struct ShortStrings<R> {
    source: R,
    /// How far into a string the stream is.
    length: Option<usize>,
    /// The last byte that was read begins an escape.
    is_escaping: bool,
}

impl<R> ShortStrings<R> {
    /// `source` must start outside any string.
    pub fn new(source: R) -> Self {
        Self { source, length: None, is_escaping: false }
    }
}

impl<R: Read> Read for ShortStrings<R> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(target)?;
        let (mut start, mut escaped) = (0, self.is_escaping.then_some(0));
        for at in memchr::memchr2_iter(b'"', b'\\', &target[..count]) {
            if escaped == Some(at) {
                continue;
            }
            if target[at] == b'\\' {
                escaped = Some(at + 1);
            } else {
                (start, self.length) = (at, self.length.xor(Some(0)));
            }
        }
        self.is_escaping = escaped == Some(count);
        self.length = self.length.map(|length| length + count - start);
        if self.length > Some(limits::SARIF_TEXT_BYTES) { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(count) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_open_string_counts_whatever_it_escapes() {
        for (text, length) in [(r#"["a\"b", 12345"#, None), (r#"["a\\", "bc\"d"#, Some(6)), (r#""\\\""#, Some(5))] {
            for size in [1, 2, 100] {
                let mut stream = ShortStrings::new(text.as_bytes());
                while stream.read(&mut vec![0; size]).unwrap() > 0 {}
                assert_eq!(stream.length, length, "{text}");
            }
        }
    }
}
