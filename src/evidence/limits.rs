//! The limits on evidence. `docs/evidence.md` states them.

pub const FILE_BYTES: u64 = 4 << 30;
pub const FILES: usize = 100_000;
pub const XML_DEPTH: usize = 256;
/// One XML tag with its attributes, or one line of a text report.
pub const TOKEN_BYTES: usize = 32 << 20;
/// The name of a test, a suite or a source file.
pub const NAME_BYTES: usize = 64 << 10;
/// What one report may make us keep: names, lines and rows, but not captured output.
pub const KEPT_BYTES: usize = 384 << 20;
pub const CSV_BYTES: u64 = 256 << 20;
pub const K11_BYTES: u64 = 16 << 20;
pub const SARIF_BYTES: u64 = 2 << 30;
/// Any list in SARIF but the results, which are counted as they pass.
pub const SARIF_LIST: usize = 200_000;
/// The results of one run that are told apart, for the gates that need more than counts.
pub const SARIF_RESULTS: usize = 250_000;
pub const CTRF_BYTES: u64 = 256 << 20;
pub const VEX_BYTES: u64 = 16 << 20;
pub const METRICS_BYTES: u64 = 256 << 20;
/// Of one metric in one file.
pub const SERIES: usize = 10_000;
pub const MANIFEST_BYTES: u64 = 64 << 20;
