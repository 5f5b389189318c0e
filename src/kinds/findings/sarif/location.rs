//! Follows a result's location through its run's list of artifacts and its bases.

use super::shape::{ArtifactLocation, SarifRun};
use crate::kinds::findings::report::FindingDetail;

/// How many bases are followed, because they may name each other in a ring.
const MOST_BASES: usize = 10;
const LONGEST_URI: usize = 4096;

/// Puts the whole address in `uri`, and an absolute base, if it has one, in `base`.
pub fn resolve<const KEEP_EACH: bool>(detail: &mut FindingDetail, run: &SarifRun<KEEP_EACH>) {
    let mut base_id = Some(std::mem::take(&mut detail.base)).filter(|id| !id.is_empty());
    if let Some(listed) = detail.index.filter(|_| detail.uri.is_empty()).and_then(|index| run.artifacts.0.get(index)) {
        let ArtifactLocation { uri, uri_base_id, .. } = &listed.location;
        if uri.len() <= LONGEST_URI {
            (detail.uri, base_id) = (uri.clone(), uri_base_id.clone());
        }
    }
    for _ in 0..MOST_BASES {
        let base = base_id.take().and_then(|id| run.original_uri_base_ids.as_ref()?.get(&id));
        let Some(base) = base else { return };
        if is_absolute(&detail.uri) || base.uri.len() + detail.uri.len() > LONGEST_URI {
            return;
        }
        let folder = format!("{}/", base.uri.strip_suffix('/').unwrap_or(&base.uri));
        if is_absolute(&base.uri) {
            detail.base = folder;
            return;
        }
        if !base.uri.is_empty() {
            detail.uri.insert_str(0, &folder);
        }
        base_id.clone_from(&base.uri_base_id);
    }
}

fn is_absolute(uri: &str) -> bool {
    uri.starts_with('/') || uri.split('/').next().is_some_and(|first| first.ends_with(':'))
}
