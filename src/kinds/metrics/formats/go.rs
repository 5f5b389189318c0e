//! What `go test -bench` prints.

use std::collections::BTreeMap;

use crate::evidence::facts::Problem;
use crate::evidence::limits;
use crate::kinds::metrics::facts::{FAILED_RUN, RunStatistics, Series};

/// Whether the line starts like `BenchmarkJoin-8   1000   52.1 ns/op`.
pub(super) fn is_result(line: &str) -> bool {
    line.starts_with("Benchmark") && line.split_whitespace().nth(1).is_some_and(|runs| runs.parse::<u64>().is_ok())
}

/// One series for each benchmark and unit, such as `shop.BenchmarkJoin ns/op`. Of repeats, it takes the median.
pub fn series(text: &str) -> Result<Vec<Series>, Problem> {
    let mut samples = BTreeMap::<(&str, &str, &str), Vec<f64>>::new();
    let results = results(text)?;
    let cores = ending_for_cores(&results);
    for BenchmarkRun { package, name, figures } in results {
        let name = cores.and_then(|cores| name.strip_suffix(cores)).unwrap_or(name);
        for (value, unit) in figures {
            if samples.len() <= limits::SERIES {
                samples.entry((package, name, unit)).or_default().push(value);
            }
        }
    }
    let series = |((package, name, unit), samples): ((&str, &str, &str), Vec<f64>)| {
        let dot = if package.is_empty() { "" } else { "." };
        Series::of_runs(format!("{package}{dot}{name} {unit}"), RunStatistics::of(&samples), unit)
    };
    Ok(samples.into_iter().map(series).collect())
}

/// One run of one benchmark.
struct BenchmarkRun<'t> {
    package: &'t str,
    name: &'t str,
    figures: Vec<(f64, &'t str)>,
}

/// Go prints a benchmark's name, runs it, and then prints its figures. What it logs comes between the two.
fn results(text: &str) -> Result<Vec<BenchmarkRun<'_>>, Problem> {
    let cut_short = |line| Problem::at(line, "this result is cut short, or mixed with other output; run it again");
    let (mut found, mut package, mut started) = (Vec::new(), "", None);
    for (number, line) in (1..).zip(text.lines()) {
        if ["FAIL", "--- FAIL", "panic:"].iter().any(|start| line.starts_with(start)) {
            return Err(Problem::at(number, FAILED_RUN));
        }
        package = line.strip_prefix("pkg: ").map_or(package, str::trim);
        let name = line.split_whitespace().next().unwrap_or_default();
        let has_name_column =
            name.starts_with("Benchmark") && line.split_once('\t').is_some_and(|(own, _)| own.trim() == name);
        if (has_name_column || is_result(line))
            && let Some((unfinished, _)) = started.replace((number, name))
        {
            return Err(cut_short(unfinished));
        }
        let figures = final_figures(line);
        let has_figures =
            !figures.is_empty() && (is_result(line) || figures.iter().any(|(_, unit)| unit.ends_with("/op")));
        if let Some((_, name)) = started.take_if(|_| has_figures || line.contains("--- SKIP")) {
            found.push(BenchmarkRun { package, name, figures });
        }
    }
    started.map_or(Ok(found), |(unfinished, _)| Err(cut_short(unfinished)))
}

/// The pairs of a number and a unit that end the line, if the count of runs stands before them.
fn final_figures(line: &str) -> Vec<(f64, &str)> {
    let words: Vec<_> = line.split_whitespace().collect();
    let is_unit = |word: &str| word.parse::<f64>().is_err();
    let mut figures = Vec::new();
    for pair in words.rchunks_exact(2) {
        match pair[0].parse() {
            Ok(value) if is_unit(pair[1]) => figures.push((value, pair[1])),
            _ => break,
        }
    }
    let runs = words.len().checked_sub(2 * figures.len() + 1).map(|index| words[index]);
    if runs.is_some_and(|runs| runs.ends_with(|letter: char| letter.is_ascii_digit())) { figures } else { Vec::new() }
}

/// The ending that gives the number of cores, such as `-8`, which differs from one runner to the next.
/// It only counts as that if it ends every name.
fn ending_for_cores<'t>(results: &[BenchmarkRun<'t>]) -> Option<&'t str> {
    let mut names = results.iter().map(|result| result.name);
    let first = names.next()?;
    let ending = &first[first.rfind('-')?..];
    (ending[1..].parse::<u32>().is_ok() && names.all(|name| name.ends_with(ending))).then_some(ending)
}
