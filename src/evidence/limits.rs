//! The limits on evidence. `docs/evidence.md` states them.

/// Any one evidence file.
pub(super) const FILE_BYTES: u64 = 4 << 30;
/// The evidence files of one check.
pub const FILES: usize = 100_000;
/// How many elements may lie one inside another.
pub const XML_DEPTH: usize = 256;
/// One XML tag with its attributes, or one line of a text report.
pub(super) const TOKEN_BYTES: usize = 32 << 20;
/// The name of a test, a suite or a source file.
pub(super) const NAME_BYTES: usize = 64 << 10;
/// What the reports of one check may make us keep: names, lines and rows, but not captured output.
/// With a baseline of the same size, a check then fits in 1 GB.
pub const KEPT_BYTES: usize = 256 << 20;
/// What a failing test, a defect or a finding adds, because gates list it and reports show it.
pub const LISTED_BYTES: usize = 700;
/// One CSV file or workbook, which is read whole.
pub(super) const CSV_BYTES: u64 = 256 << 20;
/// One K11 report, which is parsed whole.
pub const K11_BYTES: u64 = 16 << 20;
/// One SARIF file, which is streamed.
pub const SARIF_BYTES: u64 = 2 << 30;
/// One string in SARIF.
pub const SARIF_TEXT_BYTES: usize = 64 << 20;
/// Any list in SARIF but the results, which are counted as they pass.
pub const SARIF_LIST: usize = 200_000;
/// The rules of all runs in one file, both those that are listed and those that results name.
pub const SARIF_RULES: usize = 500_000;
/// The results of one file that are told apart, for the gates that need more than counts.
pub const SARIF_RESULTS: usize = 250_000;
/// One CTRF report, which is parsed whole.
pub const CTRF_BYTES: u64 = 256 << 20;
/// One export of pull requests, or one list of packages. Each is parsed whole.
pub const EXPORT_BYTES: u64 = 256 << 20;
/// One OpenVEX document, which is parsed whole.
pub const VEX_BYTES: u64 = 16 << 20;
/// One file that a metric reads. It does not apply where only the size is measured.
pub const METRICS_BYTES: u64 = 256 << 20;
/// The series of one metric in one file.
pub const SERIES: usize = 10_000;
/// The manifest of one pack.
pub(super) const MANIFEST_BYTES: u64 = 64 << 20;
