//! Stryker's mutation report, which other mutation testers write too.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::evidence::facts::Problem;
use crate::kinds::metrics::facts::Series;

/// The part of the file that is read: each mutant's status, by source file.
#[derive(Deserialize)]
pub struct MutationReport {
    files: BTreeMap<String, File>,
}

#[derive(Deserialize)]
struct File {
    mutants: Vec<Mutant>,
}

#[derive(Deserialize)]
struct Mutant {
    status: Status,
}

#[derive(Deserialize)]
enum Status {
    Killed,
    Timeout,
    Survived,
    NoCoverage,
    CompileError,
    RuntimeError,
    Ignored,
    Pending,
}

/// The mutation score, as Stryker counts it. With no valid mutant there is none.
pub fn series(report: MutationReport) -> Result<Vec<Series>, Problem> {
    let (mut detected, mut undetected) = (0.0, 0.0);
    for mutant in report.files.values().flat_map(|file| &file.mutants) {
        match mutant.status {
            Status::Killed | Status::Timeout => detected += 1.0,
            Status::Survived | Status::NoCoverage => undetected += 1.0,
            Status::CompileError | Status::RuntimeError | Status::Ignored => {}
            Status::Pending => return Err(Problem::new("some mutants were never tested; let the run finish")),
        }
    }
    let valid = detected + undetected;
    Ok(Vec::from_iter((valid > 0.0).then(|| Series::new("mutation score", 100.0 * detected / valid, "%"))))
}
