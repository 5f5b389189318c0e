//! Which lines belong to a statement that never ran. Most reports list only a statement's first line.

use crate::repo::LineRange;

const LONG_QUOTES: [&str; 3] = ["\"\"\"", "'''", "`"];
const COMMENTS: [&str; 5] = ["#", "//", "/*", "* ", "*/"];

/// The lines of `gap` that hold code of the statement which starts on the line before it. A statement
/// goes on while its lines are indented further, close a bracket, or lie inside a long string.
pub fn continuation(lines: &[&str], (first, last): LineRange) -> Vec<u32> {
    let Some(opening) = (first as usize).checked_sub(2).and_then(|index| lines.get(index)) else { return Vec::new() };
    let indent = |line: &str| line.len() - line.trim_start().len();
    let toggles_string = |line: &str| LONG_QUOTES.iter().any(|quote| line.matches(quote).count() % 2 == 1);
    let (mut found, mut is_in_string) = (Vec::new(), toggles_string(opening));
    for (number, line) in (first..=last).zip(&lines[first as usize - 1..]) {
        let code = line.trim();
        if !is_in_string && (code.is_empty() || COMMENTS.iter().any(|mark| code.starts_with(mark))) {
            continue;
        }
        if !is_in_string && indent(line) <= indent(opening) && !code.starts_with([')', ']', '.']) {
            break;
        }
        is_in_string ^= toggles_string(line);
        found.extend(code.contains(|letter: char| !"()[]{};, ".contains(letter)).then_some(number));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_goes_on_until_its_indentation_ends() {
        for (text, expected) in [
            ("  return max(\n    n,\n    # Why.\n\n    0,\n  )\nx = 1", vec![2, 5]),
            ("  a = b(\n    c\n  ) + 5\n  else:\n    d", vec![2, 3]),
            ("  run(\"\"\"\nDROP\n\"\"\")\n  next", vec![2, 3]),
            ("  raise Error\n\n# Why.\nclass A:\n      b", vec![]),
        ] {
            assert_eq!(continuation(&text.lines().collect::<Vec<_>>(), (2, 99)), expected, "{text}");
        }
    }
}
