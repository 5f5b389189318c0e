//! Tells the two formats apart, and reads one.

use std::io::Read;

use encoding_rs::UTF_8;
use serde::Deserialize;

use super::facts::Sbom;
use super::{cyclonedx, spdx};
use crate::evidence::facts::Problem;
use crate::evidence::format::invalid_json;
use crate::evidence::limits;
use crate::evidence::report::Report;
use crate::evidence::stream::Stream;
use crate::words::count;

/// The keys that tell the two formats apart. They may stand anywhere in the file.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FormatKeys {
    bom_format: Option<String>,
    spdx_version: Option<String>,
}

/// Reads CycloneDX or SPDX 2, as JSON.
pub fn read(source: impl Read, report: &mut Report<Sbom>) -> Result<(), Problem> {
    let bytes = Stream::decoding(source, UTF_8).whole(limits::EXPORT_BYTES, "leave the files out of it")?;
    report.keep(memchr::memchr_iter(b'{', &bytes).count() * 200, 1)?;
    let invalid = |error| invalid_json("CycloneDX or SPDX", &error);
    let keys: FormatKeys = serde_json::from_slice(&bytes).map_err(invalid)?;
    if keys.bom_format.as_deref() == Some("CycloneDX") {
        report.format = Some("cyclonedx");
        report.content = serde_json::from_slice::<cyclonedx::CycloneDxDocument>(&bytes).map_err(invalid)?.packages();
    } else if keys.spdx_version.is_some_and(|version| version.starts_with("SPDX-2")) {
        report.format = Some("spdx");
        report.content = serde_json::from_slice::<spdx::SpdxDocument>(&bytes).map_err(invalid)?.packages();
    } else {
        return Err(Problem::new("this is neither CycloneDX nor SPDX 2; have the tool write one of those, as JSON"));
    }
    if report.content.for_development > 0 {
        report
            .notes
            .push(format!("left out {} only for development", count(report.content.for_development, "package")));
    }
    Ok(())
}
