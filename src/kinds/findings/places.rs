//! Turns the addresses in a report into paths of the commit, wherever the scanner ran.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use super::report::LiveResult;
use crate::evidence::Tree;
use crate::kinds::coverage::paths::{is_absolute, normalise};

/// The path of each result. It depends on nothing but the report and the commit.
pub fn of_results(results: &[LiveResult], tree: &Tree) -> Vec<String> {
    let based: Vec<_> = results.iter().map(|result| format!("{}{}", result.detail.base, result.detail.uri)).collect();
    let [with_base, without] = [
        paths(based.iter().map(String::as_str), tree),
        paths(results.iter().map(|result| result.detail.uri.as_str()), tree),
    ];
    let path = |(result, based): (&LiveResult, &String)| {
        // A base may add folders of the commit. One that lies outside it, such as an image's top, adds nothing.
        let (whole, own) = (&with_base[based.as_str()], &without[result.detail.uri.as_str()]);
        if whole.ends_with(own) && !whole.starts_with(".../") { whole.clone() } else { own.clone() }
    };
    results.iter().zip(&based).map(path).collect()
}

fn paths<'u>(uris: impl Iterator<Item = &'u str>, tree: &Tree) -> BTreeMap<&'u str, String> {
    let mut paths: BTreeMap<_, _> = uris.map(|uri| (uri, String::new())).collect();
    for (uri, path) in &mut paths {
        *path = normalise(&percent_decode_str(uri).decode_utf8_lossy());
    }
    let mut votes = BTreeMap::<&str, usize>::new();
    for path in paths.values().filter(|path| is_absolute(path)) {
        if let Some(tracked) = tracked_ending(path, tree) {
            *votes.entry(&path[..path.len() - tracked.len()]).or_default() += 1;
        }
    }
    // So `node_modules/a/index.js` is not taken for the project's own `index.js`.
    let checkout = votes.into_iter().max_by_key(|&(folder, count)| (count, std::cmp::Reverse(folder.len())));
    let checkout = checkout.map(|(folder, _)| folder.to_owned());
    for path in paths.values_mut().filter(|path| is_absolute(path)) {
        let inside = checkout.as_ref().and_then(|checkout| path.strip_prefix(checkout));
        let name = path.rsplit('/').next().unwrap_or_default();
        *path = inside.map_or_else(|| format!(".../{name}"), str::to_owned);
    }
    paths
}

fn tracked_ending<'p>(path: &'p str, tree: &Tree) -> Option<&'p str> {
    path.match_indices('/').map(|(at, _)| &path[at + 1..]).find(|ending| tree.holds(ending))
}
