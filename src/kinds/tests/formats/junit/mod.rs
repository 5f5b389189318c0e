//! JUnit XML, in its many dialects.

mod case;
mod dialect;
mod headers;
mod reader;

pub(super) use dialect::is_reason_to_skip;

use crate::evidence::format::{self, Format};
use crate::kinds::tests::report::TestResults;

/// Takes XML whose root is `<testsuites>` or `<testsuite>`.
pub const FORMAT: Format<TestResults> = Format {
    name: "junit",
    reader: format::Reader::Xml {
        takes: |root| matches!(root.name(), "testsuites" | "testsuite"),
        read: |document, report| document.visit(&mut reader::JunitReader::new(report)),
    },
};
