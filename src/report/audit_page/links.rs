//! Addresses within the page.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// The id of the table of records with no release. No tag can hold a colon.
pub(super) const UNRELEASED: &str = "records:unreleased";

/// The link to a release's details, which is `#` and its tag.
pub(super) fn to_release(tag: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b'/').remove(b'@');
    format!("#{}", utf8_percent_encode(tag, ESCAPED))
}
