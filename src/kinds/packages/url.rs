//! Package URLs: what is stored of one, and which packages one stands for.

use foldhash::HashMap;
use purl::GenericPurlBuilder;

use crate::kinds::findings::package::{Purl, full_name, has_version};

/// The qualifiers that are stored, which tell builds of a package apart. The others hold addresses, paths and a
/// scanner's own ids.
const QUALIFIERS: [&str; 6] = ["arch", "classifier", "distro", "epoch", "type", "upstream"];

fn is_path(text: &str) -> bool {
    text.contains(['/', '\\'])
}

/// The URL that is stored for a package. One that has no URL gets a generic one, so that it is not lost.
pub fn stored(url: Option<&str>, name: &str, version: Option<&str>) -> Option<String> {
    let given = url.and_then(|url| url.parse::<Purl>().ok());
    let name = name.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("unnamed");
    let mut kept = match &given {
        Some(url) => GenericPurlBuilder::new(url.package_type().clone(), url.name())
            .with_namespace(url.namespace().unwrap_or_default()),
        None => GenericPurlBuilder::new("generic".to_owned(), name),
    };
    // A dependency on a folder has its path for a version.
    let version = given.as_ref().map_or(version, Purl::version).filter(|version| !is_path(version));
    kept = kept.with_version(version.unwrap_or_default());
    for (key, value) in given.iter().flat_map(|url| url.qualifiers().iter()) {
        if QUALIFIERS.contains(&key.as_str()) && !is_path(value) {
            kept = kept.with_qualifier(key.as_str(), value).ok()?;
        }
    }
    Some(kept.build().ok()?.to_string())
}

/// A package's type and whole name, which all its versions share.
pub fn family(url: &Purl) -> String {
    format!("{}/{}", url.package_type(), full_name(url))
}

/// A package URL that someone typed, which stands for one version or for all.
pub struct PackagePattern(Purl);

impl PackagePattern {
    /// People write npm's scopes as they know them, with a bare `@`.
    pub fn parse(text: &str) -> Option<Self> {
        text.trim().replacen("/@", "/%40", 1).parse().ok().map(Self)
    }

    /// One with no version stands for every version. Qualifiers play no part.
    pub fn is(&self, package: &Purl) -> bool {
        let version = self.0.version();
        family(&self.0) == family(package)
            && version.is_none_or(|version| package.version() == Some(version) || has_version(package, version))
    }
}

/// Typed URLs, each with a value, grouped by `family` so that a package is held against only a few.
pub struct UrlIndex<T>(HashMap<String, Vec<(PackagePattern, T)>>);

impl<T> UrlIndex<T> {
    /// Leaves out the URLs that do not parse. Criteria that hold one are refused when they are loaded.
    pub fn of<'t>(entries: impl Iterator<Item = (&'t String, T)>) -> Self {
        let mut by_family = HashMap::<_, Vec<_>>::default();
        for (wanted, value) in entries.filter_map(|(text, value)| Some((PackagePattern::parse(text)?, value))) {
            by_family.entry(family(&wanted.0)).or_default().push((wanted, value));
        }
        Self(by_family)
    }

    /// The values of the URLs that stand for this package.
    pub fn matching<'i>(&'i self, package: &'i Purl) -> impl Iterator<Item = &'i T> {
        let same_family = self.0.get(&family(package)).into_iter().flatten();
        same_family.filter(|(wanted, _)| wanted.is(package)).map(|(_, value)| value)
    }
}
