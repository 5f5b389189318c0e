//! What `go test -bench` prints.

use std::collections::BTreeMap;

use crate::evidence::facts::Problem;
use crate::evidence::limits;
use crate::kinds::metrics::facts::{FAILED_RUN, Series};

/// As in `BenchmarkJoin-8   1000   52.1 ns/op`.
pub(super) fn is_result(line: &str) -> bool {
    line.starts_with("Benchmark") && line.split_whitespace().nth(1).is_some_and(|runs| runs.parse::<u64>().is_ok())
}

/// One series for each benchmark and unit, such as `shop.BenchmarkJoin ns/op`. Repeats give its spread.
pub fn series(text: &str) -> Result<Vec<Series>, Problem> {
    let mut samples = BTreeMap::<(&str, &str, &str), Vec<f64>>::new();
    let (mut package, cores) = ("", ending_for_cores(text));
    for (number, line) in (1..).zip(text.lines()) {
        if ["FAIL", "--- FAIL", "panic:"].iter().any(|start| line.starts_with(start)) {
            return Err(Problem::at(number, FAILED_RUN));
        }
        package = line.strip_prefix("pkg: ").map_or(package, str::trim);
        if !is_result(line) || samples.len() > limits::SERIES {
            continue;
        }
        let words: Vec<_> = line.split_whitespace().collect();
        for pair in words[2..].chunks(2) {
            let (Some(value), Some(unit)) = (pair[0].parse().ok(), pair.get(1)) else {
                return Err(Problem::at(number, "this result is cut short, or mixed with other output; run it again"));
            };
            samples
                .entry((package, cores.and_then(|cores| words[0].strip_suffix(cores)).unwrap_or(words[0]), unit))
                .or_default()
                .push(value);
        }
    }
    let series = |((package, name, unit), samples): ((&str, &str, &str), Vec<f64>)| {
        let dot = if package.is_empty() { "" } else { "." };
        Series::of_samples(&format!("{package}{dot}{name} {unit}"), &samples, unit)
    };
    Ok(samples.into_iter().map(series).collect())
}

/// Such as `-8`, which differs from one runner to the next. It ends every name, or none.
fn ending_for_cores(text: &str) -> Option<&str> {
    let mut names = text.lines().filter(|line| is_result(line)).filter_map(|line| line.split_whitespace().next());
    let first = names.next()?;
    let ending = &first[first.rfind('-')?..];
    (ending[1..].parse::<u32>().is_ok() && names.all(|name| name.ends_with(ending))).then_some(ending)
}
