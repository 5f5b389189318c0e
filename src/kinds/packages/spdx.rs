//! SPDX 2 JSON.

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use super::facts::{Package, Sbom};
use super::{licence, url};

/// The parts of an SPDX document that are read.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SpdxDocument {
    packages: Vec<SpdxPackage>,
    relationships: Vec<Relationship>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SpdxPackage {
    #[serde(rename = "SPDXID")]
    id: String,
    name: String,
    version_info: Option<String>,
    primary_package_purpose: Option<String>,
    license_concluded: Option<String>,
    license_declared: Option<String>,
    external_refs: Vec<Reference>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reference {
    reference_type: String,
    reference_locator: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Relationship {
    spdx_element_id: String,
    relationship_type: String,
    related_spdx_element: String,
}

impl SpdxDocument {
    /// The packages that ship. The product itself is left out, as is what is no package, such as a lock file.
    pub(super) fn packages(&self) -> Sbom {
        let describing = self.relationships.iter().filter(|each| each.relationship_type == "DESCRIBES");
        let described: Vec<_> = describing.map(|each| &each.related_spdx_element).collect();
        let (for_development, mut sbom) = (self.for_development(), Sbom::default());
        for package in &self.packages {
            let url = package.external_refs.iter().find(|each| each.reference_type == "purl");
            let is_library = package
                .primary_package_purpose
                .as_deref()
                .is_none_or(|purpose| ["LIBRARY", "FRAMEWORK"].contains(&purpose));
            // Some tools say that the document describes every package, so only a sole one is the product.
            let is_product = described == [&package.id];
            let is_package = url.is_some() || is_library;
            if is_product || !is_package {
                continue;
            }
            if for_development.contains(package.id.as_str()) {
                sbom.for_development += 1;
                continue;
            }
            let mut stated = [&package.license_concluded, &package.license_declared].into_iter().flatten();
            let licence = stated.find_map(|text| licence::stored([text.as_str()].into_iter()));
            let url = url::stored(
                url.map(|url| url.reference_locator.as_str()),
                &package.name,
                package.version_info.as_deref(),
            );
            sbom.packages.extend(url.map(|url| Package { url, licence }));
        }
        sbom
    }

    /// The ids of the packages that only a dependency for development leads to.
    fn for_development(&self) -> HashSet<&str> {
        let (mut needs, mut declared) = (HashMap::<&str, Vec<&str>>::default(), Vec::new());
        for Relationship { spdx_element_id: one, relationship_type, related_spdx_element: other } in &self.relationships
        {
            match relationship_type.as_str() {
                "DEV_DEPENDENCY_OF" => declared.push(one.as_str()),
                "DEPENDS_ON" | "HAS_PREREQUISITE" => needs.entry(one).or_default().push(other),
                kind if kind.ends_with("DEPENDENCY_OF") || kind == "PREREQUISITE_FOR" => {
                    needs.entry(other).or_default().push(one)
                }
                _ => {}
            }
        }
        let candidates = reached(&needs, declared);
        let others = self.packages.iter().map(|package| package.id.as_str()).filter(|id| !candidates.contains(id));
        &candidates - &reached(&needs, others.collect())
    }
}

/// The ids in `pending`, and all that they need, directly or not.
fn reached<'d>(needs: &HashMap<&'d str, Vec<&'d str>>, mut pending: Vec<&'d str>) -> HashSet<&'d str> {
    let mut found = HashSet::default();
    while let Some(id) = pending.pop() {
        if found.insert(id) {
            pending.extend(needs.get(id).into_iter().flatten());
        }
    }
    found
}
