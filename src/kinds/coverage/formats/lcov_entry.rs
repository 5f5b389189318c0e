//! The `DA` and `BRDA` lines of an lcov record.

use crate::kinds::coverage::report::{has_hits, is_unplaced};

/// Whether one line or one branch ran.
#[derive(Debug, PartialEq)]
pub enum Entry {
    Line { number: u32, ran: bool },
    Branch { line: u32, identity: u32, taken: bool },
}

/// The line is no entry in any form.
#[derive(Debug, PartialEq)]
pub struct Malformed;

impl Entry {
    /// An entry that holds only whole numbers, at the start of `text`, and the bytes after it.
    #[inline(always)]
    pub fn plain(text: &[u8]) -> Option<(Self, &[u8])> {
        if let Some(fields) = text.strip_prefix(b"DA:") {
            let (number, count) = leading_number(fields)?;
            let (ran, after) = plain_count(count)?;
            return Some((Self::Line { number, ran }, after));
        }
        let (line, rest) = leading_number(text.strip_prefix(b"BRDA:")?)?;
        let (_block, after_block) = leading_number(rest)?;
        let (_branch, count) = leading_number(after_block)?;
        let identity = branch_identity(&rest[..rest.len() - count.len() - 1]);
        let (taken, after) = plain_count(count)?;
        Some((Self::Branch { line, identity, taken }, after))
    }

    /// A whole line, which may have a checksum, a named branch or an odd count. `None` if it is to be left out.
    pub fn in_any_form(text: &[u8]) -> Result<Option<Self>, Malformed> {
        let of_branch = text.strip_prefix(b"BRDA:");
        let fields = of_branch.or(text.strip_prefix(b"DA:")).ok_or(Malformed)?;
        let Some((line, rest)) = leading_number(fields) else {
            let comma = fields.iter().position(|&byte| byte == b',').ok_or(Malformed)?;
            return if is_unplaced(&fields[..comma]) { Ok(None) } else { Err(Malformed) };
        };
        if of_branch.is_none() {
            let count = rest.split(|&byte| byte == b',').next().unwrap_or_default();
            return Ok(Some(Self::Line { number: line, ran: any_count(count)? }));
        }
        // lcov marks a branch that cannot be reached with a `U` before its block.
        if matches!(rest, [b'U', ..] | [b'e' | b'f', b'U', ..]) {
            return Ok(None);
        }
        let comma = rest.iter().rposition(|&byte| byte == b',').ok_or(Malformed)?;
        let count = &rest[comma + 1..];
        let taken = count != b"-" && any_count(count)?;
        Ok(Some(Self::Branch { line, identity: branch_identity(&rest[..comma]), taken }))
    }
}

/// The number before the first comma, and what follows the comma.
#[inline(always)]
fn leading_number(fields: &[u8]) -> Option<(u32, &[u8])> {
    let mut number = 0u32;
    for (index, &byte) in fields.iter().enumerate() {
        match byte {
            b'0'..=b'9' => number = number.checked_mul(10)?.checked_add((byte - b'0').into())?,
            b',' if index > 0 => return Some((number, &fields[index + 1..])),
            _ => break,
        }
    }
    None
}

/// Whether the digits at the start are above zero, and what follows them.
#[inline(always)]
fn plain_count(text: &[u8]) -> Option<(bool, &[u8])> {
    let (mut length, mut is_above_zero) = (0, false);
    for &digit in text.iter().take_while(|byte| byte.is_ascii_digit()) {
        length += 1;
        is_above_zero |= digit != b'0';
    }
    (length > 0).then(|| (is_above_zero, &text[length..]))
}

fn any_count(count: &[u8]) -> Result<bool, Malformed> {
    str::from_utf8(count).ok().and_then(has_hits).ok_or(Malformed)
}

/// A hash that keeps short texts such as `0,1` in their order, so that a file's branches seldom need sorting.
#[inline(always)]
fn branch_identity(block_and_branch: &[u8]) -> u32 {
    block_and_branch.iter().fold(0u32, |hash, &byte| hash.wrapping_mul(131).wrapping_add(byte.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_entry_reads_alike_in_both_ways() {
        let fields = ["0", "1", "00", "07", "10", "4294967295", "4294967296", "", "-", "-1", "0.5", "1e3", "U0", "x"];
        let mut random = fastrand::Rng::with_seed(1);
        let mut plain = 0;
        for _ in 0..20_000 {
            let key = ["DA:", "BRDA:"][random.usize(..2)];
            let chosen: Vec<_> = (0..random.usize(1..6)).map(|_| fields[random.usize(..fields.len())]).collect();
            let line = format!("{key}{}", chosen.join(","));
            if let Some((entry, [])) = Entry::plain(line.as_bytes()) {
                plain += 1;
                assert_eq!(Entry::in_any_form(line.as_bytes()), Ok(Some(entry)), "{line}");
            }
        }
        assert!(plain > 300, "{plain}");
    }
}
