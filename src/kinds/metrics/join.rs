//! Puts what the files gave to each metric together, under names that are fit to be stored.

use std::collections::BTreeMap;

use super::facts::{Measured, Series};
use super::keys::{MetricFormat, Source};
use super::read::MetricReading;
use crate::digest::Digest;
use crate::evidence::Tree;
use crate::evidence::facts::{EvidenceFile, Files};
use crate::kinds::tests::names::stored_name;

/// Gives one `Measured` for each metric. `readings` come with the index of their file.
pub fn join(readings: Vec<(usize, MetricReading)>, files: &Files, tree: &Tree) -> Vec<Measured> {
    let mut by_source = Vec::<(Source, Vec<(&EvidenceFile, MetricReading)>)>::new();
    for (file, reading) in readings {
        match by_source.iter_mut().find(|(source, _)| *source == reading.source) {
            Some((_, known)) => known.push((&files[file], reading)),
            None => by_source.push((reading.source.clone(), vec![(&files[file], reading)])),
        }
    }
    by_source.into_iter().map(|(source, readings)| measure(source, readings, tree)).collect()
}

fn measure(source: Source, readings: Vec<(&EvidenceFile, MetricReading)>, tree: &Tree) -> Measured {
    let (mut found, mut gaps) = (Vec::new(), Vec::new());
    if source.format == Some(MetricFormat::Size) {
        found = sizes(readings.iter().map(|(file, _)| *file));
    }
    for (file, MetricReading { format, series, .. }) in readings {
        let series = series.unwrap_or_else(|cause| {
            gaps.push(format!("{}: {cause}", file.path));
            Vec::new()
        });
        for mut each in series {
            if each.name.is_empty() && format == Some(MetricFormat::Criterion) {
                each.name = benchmark_at(&file.path).to_owned();
            }
            if !source.wants(&each) {
                continue;
            }
            match each.value.is_finite() {
                true => found.push((file, concealed(each, format, tree))),
                false => gaps.push(format!("{}: a figure in it is not a number, or has no sample", file.path)),
            }
        }
    }
    Measured { source, series: told_apart(found), gaps }
}

/// The total size of each job's files. They are not told apart, because a bundler's names change with every build.
fn sizes<'f>(files: impl Iterator<Item = &'f EvidenceFile>) -> Vec<(&'f EvidenceFile, Series)> {
    let mut by_job = BTreeMap::new();
    for file in files {
        let (_, size) = by_job.entry(&file.job).or_insert((file, Series::new("", 0.0, "bytes")));
        size.value += file.bytes as f64;
    }
    // A build that failed can leave an empty file.
    by_job.into_values().filter(|(_, size)| size.value > 0.0).collect()
}

/// `target/criterion/parse/small/new/estimates.json` is about `parse/small`.
fn benchmark_at(path: &str) -> &str {
    let inside = path.rsplit_once("criterion/").map_or(path, |(_, inside)| inside);
    inside.strip_suffix("/new/estimates.json").unwrap_or(inside)
}

/// A benchmark's parameters may hold a password, as a test's may. So may a command's arguments, and k6's tags.
fn concealed(series: Series, format: Option<MetricFormat>, tree: &Tree) -> Series {
    let name = &series.name;
    let stored = match format {
        Some(MetricFormat::Hyperfine) => stored_command(name, tree),
        Some(MetricFormat::K6) => stored_k6_name(name, tree),
        None => stored_pointer(name, tree),
        _ => stored_name(name, &tree.paths).into_owned(),
    };
    let whole_name = (stored != series.name).then(|| series.name.clone());
    Series { name: stored, whole_name, ..series }
}

/// A JSON Pointer writes each `/` inside a key as `~1`, which would hide an address or a path.
fn stored_pointer(pointer: &str, tree: &Tree) -> String {
    let stored_key = |key: &str| match key.contains("~1") {
        true => stored_name(&key.replace("~1", "/"), &[]).replace('/', "~1"),
        false => key.to_owned(),
    };
    stored_name(&pointer.split('/').map(stored_key).collect::<Vec<_>>().join("/"), &tree.paths).into_owned()
}

/// The program, with a digest for its arguments.
fn stored_command(command: &str, tree: &Tree) -> String {
    let Some((program, arguments)) = command.split_once(' ') else {
        return stored_name(command, &tree.paths).into_owned();
    };
    let sets_variable = program.contains('=');
    if sets_variable {
        return with_digest("", command, tree);
    }
    with_digest(&format!("{program} "), arguments, tree)
}

/// `metric{tags} figure`, with a digest for the tags.
fn stored_k6_name(name: &str, tree: &Tree) -> String {
    let (Some((metric, tags)), Some((_, figure))) = (name.split_once('{'), name.rsplit_once('}')) else {
        return name.to_owned();
    };
    let start = with_digest(&format!("{metric}{{"), tags, tree);
    format!("{start}}}{figure}")
}

fn with_digest(start: &str, private: &str, tree: &Tree) -> String {
    format!("{}#{}", stored_name(start, &tree.paths), Digest::of(private).short())
}

/// Makes the names unique. Series that share one get their job added; failing that their file, and then a number.
fn told_apart(mut found: Vec<(&EvidenceFile, Series)>) -> Vec<Series> {
    let suffixes: [fn(&EvidenceFile, usize) -> Option<String>; 3] = [
        |file, _| file.job.as_ref().map(|job| format!("job {job}")),
        |file, _| Some(file.path.clone()),
        |_, place| Some(format!("number {}", place + 1)),
    ];
    for suffix_of in suffixes {
        let mut namesakes = BTreeMap::<String, Vec<usize>>::new();
        for (index, (_, series)) in found.iter().enumerate() {
            namesakes.entry(series.name.clone()).or_default().push(index);
        }
        for indices in namesakes.values().filter(|indices| indices.len() > 1) {
            for (place, &index) in indices.iter().enumerate() {
                let (file, series) = &mut found[index];
                let Some(suffix) = suffix_of(file, place) else { continue };
                for name in [&mut series.name].into_iter().chain(&mut series.whole_name) {
                    *name = format!("{name} ({suffix})").trim_start().to_owned();
                }
            }
        }
    }
    found.into_iter().map(|(_, series)| series).collect()
}
