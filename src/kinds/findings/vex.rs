//! OpenVEX: statements that a vulnerability does not affect a product.

use std::collections::BTreeMap;

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::facts;
use crate::digest::Digest;
use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, compact_json, invalid_json};
use crate::evidence::limits;
use crate::evidence::report::{Content, Report};
use crate::evidence::stream::Stream;
use crate::patterns::name_matches;
use crate::words::fold;

/// Recognised by its `@context`.
pub const FORMAT: Format<Vec<Statement>> = Format {
    name: "openvex",
    reader: format::Reader::Text {
        takes: |start| compact_json(start).contains(r#""@context":"https://openvex.dev/ns"#),
        read,
    },
};

#[derive(Deserialize)]
struct Document {
    timestamp: Option<Timestamp>,
    statements: Vec<Written>,
}

#[derive(Deserialize)]
struct Written {
    vulnerability: Vulnerability,
    #[serde(default)]
    products: Vec<Component>,
    /// Before version 0.2, they stood beside the products.
    #[serde(default)]
    subcomponents: Vec<Component>,
    status: String,
    justification: Option<String>,
    impact_statement: Option<String>,
    timestamp: Option<Timestamp>,
    last_updated: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Vulnerability {
    Name(String),
    Described {
        name: String,
        #[serde(default)]
        aliases: Vec<String>,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Component {
    Id(String),
    Described {
        #[serde(rename = "@id")]
        id: Option<String>,
        #[serde(default)]
        identifiers: BTreeMap<String, String>,
        #[serde(default)]
        subcomponents: Vec<Component>,
    },
}

impl Component {
    fn ids(&self) -> Vec<String> {
        match self {
            Self::Id(id) => vec![id.clone()],
            Self::Described { id, identifiers, .. } => id.iter().chain(identifiers.values()).cloned().collect(),
        }
    }

    fn parts(&self) -> &[Self] {
        match self {
            Self::Id(_) => &[],
            Self::Described { subcomponents, .. } => subcomponents,
        }
    }
}

/// One as it was read, whatever its status. Only `facts::Statement` is stored.
pub struct Statement {
    /// The vulnerability's name, then its aliases.
    pub names: Vec<String>,
    products: Vec<Product>,
    status: String,
    pub time: Option<Timestamp>,
}

struct Product {
    ids: Vec<String>,
    /// The ids of the packages in it that the statement is limited to.
    parts: Vec<String>,
}

impl Content for Vec<Statement> {
    fn distrust(&mut self, _: bool) {
        self.clear();
    }
}

/// Every statement, whatever its status.
pub fn read(stream: Stream, report: &mut Report<Vec<Statement>>) -> Result<(), Problem> {
    report.format = Some(FORMAT.name);
    let bytes = stream.whole(limits::VEX_BYTES, "split it into several files")?;
    report.keep_json(&bytes)?;
    let document: Document = serde_json::from_slice(&bytes).map_err(|error| invalid_json("OpenVEX", &error))?;
    for (number, written) in (1..).zip(document.statements) {
        let fault = |cause: &str| Problem::new(format!("its statement number {number} {cause}"));
        let status = fold(&written.status);
        let has_reason =
            written.justification.iter().chain(&written.impact_statement).any(|text| !text.trim().is_empty());
        if !["not_affected", "affected", "fixed", "under_investigation"].contains(&status.as_str()) {
            return Err(fault("has a status that OpenVEX does not know; correct it"));
        } else if status == "not_affected" && !has_reason {
            return Err(fault("gives no reason for `not_affected`; add a `justification` or an `impact_statement`"));
        } else if written.products.is_empty() {
            return Err(fault("names no product; add one"));
        }
        let mut products = Vec::new();
        for product in &written.products {
            let parts: Vec<_> = product.parts().iter().chain(&written.subcomponents).map(Component::ids).collect();
            if parts.iter().any(Vec::is_empty) {
                return Err(fault("has a subcomponent with no id; give it its package URL"));
            }
            parts.iter().flatten().try_for_each(|id| report.keep_name(id, 1))?;
            products.push(Product { ids: product.ids(), parts: parts.concat() });
        }
        let names = match written.vulnerability {
            Vulnerability::Name(name) => vec![name],
            Vulnerability::Described { name, aliases } => [vec![name], aliases].concat(),
        };
        let time = written.last_updated.or(written.timestamp).or(document.timestamp);
        report.content.push(Statement { names, products, status, time });
    }
    Ok(())
}

/// How statements name the project that is being checked.
pub struct OwnProduct<'a> {
    pub name: Option<&'a str>,
    pub patterns: &'a [String],
}

impl OwnProduct<'_> {
    fn is(&self, product: &Product) -> bool {
        product.ids.iter().any(|id| match self.patterns {
            [] => self.name.is_some_and(|name| Package::of(id).is_called(&fold(name))),
            patterns => {
                patterns.iter().any(|pattern| name_matches(pattern, id) || id.starts_with(&format!("{pattern}@")))
            }
        })
    }
}

impl Statement {
    /// Whether its status sets a finding aside: `not_affected` or `fixed`.
    pub fn excuses(&self) -> bool {
        self.status == "not_affected" || self.status == "fixed"
    }

    /// SARIF has no field for the vulnerable package, but every scanner's message names it.
    pub(super) fn is_about(&self, message: &str, own: &OwnProduct) -> bool {
        let names_one_of = |ids: &[String]| ids.iter().any(|id| Package::of(id).is_named_in(message));
        self.products.iter().any(|product| match (own.is(product), product.parts.is_empty()) {
            (true, true) => true,
            (true, false) => names_one_of(&product.parts),
            (false, true) => names_one_of(&product.ids),
            (false, false) => false,
        })
    }

    /// The project's own id is left out, because its version changes with each release.
    pub(super) fn to_fact(&self, own: &OwnProduct) -> facts::Statement {
        let scope =
            |product: &Product| (if own.is(product) { None } else { Some(product.ids.clone()) }, product.parts.clone());
        let scopes: std::collections::BTreeSet<_> = self.products.iter().map(scope).collect();
        let digest = Digest::of(serde_json::to_vec(&(&self.names, &self.status, scopes)).unwrap_or_default());
        let vulnerability = self.names.first().cloned().unwrap_or_default();
        facts::Statement { vulnerability, status: self.status.clone(), digest }
    }
}

/// From a package URL such as `pkg:npm/%40shop/cart@1.0?arch=x`, folded.
struct Package {
    /// With its namespace.
    path: String,
    version: Option<String>,
    /// A distribution's name is no part of its packages' names, and an npm scope is.
    has_loose_namespace: bool,
}

impl Package {
    fn of(id: &str) -> Self {
        let decoded = |text: &str| fold(&percent_decode_str(text).decode_utf8_lossy());
        let id = id.split(['?', '#']).next().unwrap_or(id);
        let (kind, rest) = id.strip_prefix("pkg:").and_then(|rest| rest.split_once('/')).unwrap_or(("", id));
        let (path, version) = match rest.rsplit_once('@') {
            Some((path, version)) if !path.is_empty() => (path, Some(decoded(version))),
            _ => (rest, None),
        };
        Self { path: decoded(path), version, has_loose_namespace: !["npm", "golang", "composer"].contains(&kind) }
    }

    fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    fn is_called(&self, name: &str) -> bool {
        self.path == name || self.name() == name
    }

    fn is_named_in(&self, message: &str) -> bool {
        let message = fold(message);
        let words = message.split(|letter: char| letter.is_whitespace() || "'\"`,()[]".contains(letter));
        let words = words.flat_map(|word| match word.rsplit_once('@') {
            Some((name, version)) if !name.is_empty() => [name, version],
            _ => [word, ""],
        });
        let words: Vec<_> =
            words.map(|word| word.trim_end_matches(['.', ':'])).filter(|word| !word.is_empty()).collect();
        let is_name =
            |word: &&str| word.replace(':', "/") == self.path || (self.has_loose_namespace && *word == self.name());
        let is_version =
            |version: &String| words.iter().any(|word| word.trim_start_matches('v') == version.trim_start_matches('v'));
        words.iter().any(is_name) && self.version.as_ref().is_none_or(is_version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_is_named_by_its_whole_name_and_version() {
        for (id, message, is_named) in [
            ("pkg:pypi/jinja2@2.4.1", "Package 'Jinja2@2.4.1' is vulnerable", true),
            ("pkg:pypi/jinja2", "Package 'jinja2@2.4.1' is vulnerable", true),
            ("pkg:pypi/jinja2@2.4", "Package 'jinja2@2.4.1' is vulnerable", false),
            ("pkg:pypi/jinja", "Package 'jinja2@2.4.1' is vulnerable", false),
            ("pkg:deb/debian/libssl3@3.0.1?arch=amd64", "Package: libssl3\nInstalled Version: 3.0.1", true),
            ("pkg:maven/org.shop/cart@1.0", "Package 'org.shop:cart@1.0' is", true),
            ("pkg:npm/%40shop/cart@1.0", "Package '@shop/cart@1.0' is", true),
            ("pkg:npm/%40shop/cart@1.0", "Package 'cart@1.0' is", false),
            ("pkg:golang/golang.org/x/net@v0.1.0", "Package 'golang.org/x/net@0.1.0' is", true),
        ] {
            assert_eq!(Package::of(id).is_named_in(message), is_named, "{id} in {message}");
        }
    }
}
