//! OpenVEX: statements that a vulnerability does not affect a product.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::facts;
use super::package::InstalledPackage;
use super::product::OwnProduct;
use crate::digest::Digest;
use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, compact_json, invalid_json};
use crate::evidence::limits;
use crate::evidence::report::{Content, Report};
use crate::evidence::stream::Stream;
use crate::words::fold;

/// OpenVEX, which is recognised by its `@context`.
pub const FORMAT: Format<Vec<OpenVexStatement>> = Format {
    name: "openvex",
    reader: format::Reader::Text {
        takes: |start| compact_json(start).contains(r#""@context":"https://openvex.dev/ns"#),
        read,
    },
};

#[derive(Deserialize)]
struct Document {
    timestamp: Option<Timestamp>,
    statements: Vec<RawStatement>,
}

#[derive(Deserialize)]
struct RawStatement {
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

/// A statement as it was read, whatever its status. Only `VexStatement` is stored.
pub struct OpenVexStatement {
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

impl Content for Vec<OpenVexStatement> {
    fn distrust(&mut self, _: bool) {
        self.clear();
    }
}

/// Reads every statement, whatever its status.
pub fn read(stream: Stream, report: &mut Report<Vec<OpenVexStatement>>) -> Result<(), Problem> {
    report.format = Some(FORMAT.name);
    let bytes = stream.whole(limits::VEX_BYTES, "split it into several files")?;
    report.keep_json(&bytes)?;
    let document: Document = serde_json::from_slice(&bytes).map_err(|error| invalid_json("OpenVEX", &error))?;
    for (number, raw) in (1..).zip(document.statements) {
        let fault = |cause: &str| Problem::new(format!("its statement number {number} {cause}"));
        let status = fold(&raw.status);
        let has_reason = raw.justification.iter().chain(&raw.impact_statement).any(|text| !text.trim().is_empty());
        if !["not_affected", "affected", "fixed", "under_investigation"].contains(&status.as_str()) {
            return Err(fault("has a status that OpenVEX does not know; correct it"));
        } else if status == "not_affected" && !has_reason {
            return Err(fault("gives no reason for `not_affected`; add a `justification` or an `impact_statement`"));
        } else if raw.products.is_empty() {
            return Err(fault("names no product; add one"));
        }
        let mut products = Vec::new();
        for product in &raw.products {
            let parts: Vec<_> = product.parts().iter().chain(&raw.subcomponents).map(Component::ids).collect();
            if parts.iter().any(Vec::is_empty) {
                return Err(fault("has a subcomponent with no id; give it its package URL"));
            }
            parts.iter().flatten().try_for_each(|id| report.keep_name(id, 1))?;
            products.push(Product { ids: product.ids(), parts: parts.concat() });
        }
        let names = match raw.vulnerability {
            Vulnerability::Name(name) => vec![name],
            Vulnerability::Described { name, aliases } => [vec![name], aliases].concat(),
        };
        let time = raw.timestamp.or(document.timestamp);
        report.content.push(OpenVexStatement { names, products, status, time });
    }
    Ok(())
}

impl Product {
    fn is_own(&self, own: &OwnProduct) -> bool {
        self.ids.iter().any(|id| own.is(id))
    }
}

impl OpenVexStatement {
    /// Whether its status sets a finding aside: `not_affected` or `fixed`.
    pub fn excuses(&self) -> bool {
        self.status == "not_affected" || self.status == "fixed"
    }

    /// Whether it is about this project as a whole, or about the package that a finding names.
    pub(super) fn is_about(&self, package: Option<&InstalledPackage>, own: &OwnProduct) -> bool {
        let is_meant =
            |id: &String| package.zip(id.parse().ok()).is_some_and(|(package, url)| package.is_meant_by(&url));
        let names_one_of = |ids: &[String]| ids.iter().any(is_meant);
        self.products.iter().any(|product| match (product.is_own(own), product.parts.is_empty()) {
            (true, true) => true,
            (true, false) => names_one_of(&product.parts),
            (false, true) => names_one_of(&product.ids),
            (false, false) => false,
        })
    }

    /// The form that is stored. Its digest leaves out the project's own id, whose version changes with each release.
    pub(super) fn to_fact(&self, own: &OwnProduct) -> facts::VexStatement {
        let scope = |product: &Product| {
            (if product.is_own(own) { None } else { Some(product.ids.clone()) }, product.parts.clone())
        };
        let scopes: std::collections::BTreeSet<_> = self.products.iter().map(scope).collect();
        let digest = Digest::of(serde_json::to_vec(&(&self.names, &self.status, scopes)).unwrap_or_default());
        let vulnerability = self.names.first().cloned().unwrap_or_default();
        facts::VexStatement { vulnerability, status: self.status.clone(), digest }
    }
}
