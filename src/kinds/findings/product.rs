//! Whether a product in a VEX statement is this project, at this version.

use super::package::{LANGUAGES, Purl, full_name, has_version, spelled};
use crate::bump::{self, Ecosystem, Manifest, ManifestSet};
use crate::evidence::Tree;
use crate::patterns::name_matches;
use crate::words::fold;

/// How statements name the project that is being checked.
pub struct OwnProduct<'a> {
    name: Option<String>,
    patterns: &'a [String],
    declared: Vec<Declared>,
}

/// A package that one of the commit's manifests describes.
struct Declared {
    /// The type that its package URL would have. It is empty for a file such as `VERSION`.
    package_type: &'static str,
    name: Option<String>,
    version: Option<String>,
    is_at_top: bool,
}

impl<'a> OwnProduct<'a> {
    /// `patterns` are those of `findings.products`, for which `name` stands in.
    pub fn new(name: Option<&str>, patterns: &'a [String], tree: &Tree) -> Self {
        Self { name: name.map(fold), patterns, declared: declared(tree) }
    }

    /// Whether a statement's product is this project. One on another version, or on a namesake, is not.
    pub fn is(&self, id: &str) -> bool {
        // A pattern that takes in the version has the user's word for it.
        if self.patterns.iter().any(|pattern| name_matches(pattern, id)) {
            return true;
        }
        let Ok(url) = id.parse::<Purl>() else { return self.patterns.is_empty() && self.name == Some(fold(id)) };
        let is_named = match self.patterns {
            [] => self.has_name_of(&url),
            patterns => patterns.iter().any(|pattern| pattern.parse().is_ok_and(|own| is_same_package(&own, &url))),
        };
        is_named && (url.version().is_none() || self.versions(&url).any(|version| has_version(&url, version)))
    }

    fn has_name_of(&self, url: &Purl) -> bool {
        let Some(name) = self.name.as_ref().map(|name| spelled(url.package_type(), name)) else { return false };
        if name != full_name(url) && name != fold(url.name()) {
            return false;
        }
        let is_of_language = LANGUAGES.iter().any(|(package_type, _)| package_type == url.package_type());
        let manifests_disagree = is_of_language && self.declared.iter().any(|each| each.name.is_some());
        self.declared.iter().any(|each| each.is(url)) || (name == full_name(url) && !manifests_disagree)
    }

    /// The versions that the product may have: that of its own manifest, or for an image or the like, those of the
    /// manifests at the top of the repository.
    fn versions(&self, url: &Purl) -> impl Iterator<Item = &String> {
        let has_own = self.declared.iter().any(|each| each.is(url) && each.version.is_some());
        let fitting = self.declared.iter().filter(move |each| if has_own { each.is(url) } else { each.is_at_top });
        fitting.filter_map(|each| each.version.as_ref())
    }
}

fn is_same_package(own: &Purl, url: &Purl) -> bool {
    let agrees = |(key, value)| url.qualifiers().get(key).is_none_or(|stated| stated == value);
    own.package_type() == url.package_type() && full_name(own) == full_name(url) && own.qualifiers().iter().all(agrees)
}

impl Declared {
    fn is(&self, url: &Purl) -> bool {
        let name = self.name.as_ref().map(|name| spelled(self.package_type, name));
        self.package_type == url.package_type() && name == Some(full_name(url))
    }
}

fn declared(tree: &Tree) -> Vec<Declared> {
    let manifest = |path: &&str| Some((path.to_string(), Manifest::read(path, tree.text(path)?.as_bytes())?));
    let is_manifest = |path: &&&str| matches!(bump::kind_of(path), bump::FileKind::Manifest(own) if !own.is_lock());
    let workspace = ManifestSet(tree.paths.iter().filter(is_manifest).filter_map(manifest).collect());
    let mut found = Vec::new();
    for (path, manifest) in &workspace.0 {
        let package_type = match manifest.ecosystem {
            Ecosystem::Npm => "npm",
            Ecosystem::Cargo => "cargo",
            Ecosystem::Python => "pypi",
            Ecosystem::Maven => "maven",
            Ecosystem::Other => "",
        };
        let (name, version) = (manifest.name().map(str::to_owned), workspace.version_in(path).map(|own| own.version));
        found.push(Declared { package_type, name, version, is_at_top: !path.contains('/') });
    }
    for path in tree.paths.iter().filter(|path| path.rsplit('/').next() == Some("go.mod")) {
        let text = tree.text(path).unwrap_or_default();
        let module = text.lines().find_map(|line| line.strip_prefix("module ")?.split_whitespace().next());
        let name = module.map(|name| name.trim_matches('"').to_owned());
        found.push(Declared { package_type: "golang", name, version: None, is_at_top: false });
    }
    found
}
