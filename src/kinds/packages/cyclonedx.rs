//! CycloneDX JSON: reading the packages from it, and writing the stored ones as that.

use serde::Deserialize;
use serde_json::{Value, json};

use super::facts::{Package, Sbom};
use super::{licence, url};
use crate::kinds::findings::package::Purl;

/// The parts of a CycloneDX document that are read.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CycloneDxDocument {
    metadata: Metadata,
    components: Option<Vec<Component>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    component: Component,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Component {
    #[serde(rename = "type")]
    kind: String,
    name: String,
    version: Option<String>,
    purl: Option<String>,
    scope: String,
    licenses: Option<Vec<LicenceChoice>>,
    properties: Vec<LicenceOrProperty>,
    components: Option<Vec<Component>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LicenceChoice {
    expression: Option<String>,
    license: LicenceOrProperty,
}

/// A licence, with an `id` or a `name`; or a property, with a `name` and a `value`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct LicenceOrProperty {
    id: Option<String>,
    name: Option<String>,
    value: Option<String>,
}

impl CycloneDxDocument {
    /// The packages that ship. The product itself is left out, as is what is no package, such as a lock file.
    pub(super) fn packages(self) -> Sbom {
        let (product, mut sbom) = (self.metadata.component, Sbom::default());
        let mut pending: Vec<_> = self.components.into_iter().chain(product.components).flatten().collect();
        while let Some(component) = pending.pop() {
            let Component { kind, name, version, purl, scope, licenses, properties, components } = component;
            pending.extend(components.into_iter().flatten());
            let is_package = purl.is_some() || ["library", "framework"].contains(&kind.as_str());
            if !is_package || (purl.is_some() && purl == product.purl) {
                continue;
            }
            let says_development = |each: &LicenceOrProperty| {
                each.name.as_deref() == Some("cdx:npm:package:development") && each.value.as_deref() == Some("true")
            };
            if scope == "excluded" || properties.iter().any(says_development) {
                sbom.for_development += 1;
                continue;
            }
            let stated = licenses.iter().flatten().filter_map(|each| {
                each.expression.as_ref().or(each.license.id.as_ref()).or(each.license.name.as_ref())
            });
            let licence = licence::stored(stated.map(String::as_str));
            sbom.packages
                .extend(url::stored(purl.as_deref(), &name, version.as_deref()).map(|url| Package { url, licence }));
        }
        sbom
    }
}

/// Writes stored packages as CycloneDX, with enough in it for a scanner to look at an old release again.
pub fn write(product: &str, version: &str, packages: &[Package]) -> Value {
    let component = |(index, package): (usize, &Package)| {
        let url: Purl = package.url.parse().ok()?;
        let mut component = json!({ "type": "library", "bom-ref": format!("package-{index}"), "name": url.name(), "purl": package.url });
        let optional = [
            ("group", url.namespace().map(Value::from)),
            ("version", url.version().map(Value::from)),
            ("licenses", package.licence.as_ref().map(|licence| json!([{ "expression": licence }]))),
        ];
        for (key, value) in optional {
            if let Some(value) = value {
                component[key] = value;
            }
        }
        Some(component)
    };
    json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": { "component": { "type": "application", "name": product, "version": version } },
        "components": packages.iter().enumerate().filter_map(component).collect::<Value>(),
    })
}
