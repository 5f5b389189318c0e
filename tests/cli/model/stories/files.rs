//! The signers and criteria of a commit in a story.

use std::collections::BTreeMap;
use std::sync::Arc;

use release_gate::criteria::{self, Source};
use release_gate::record::signers;
use release_gate::trust::Settings;
use serde_json::{Value, json};

use crate::model::memory::Shared;
use crate::support::{basic_criteria, private_key};

const DEFAULTS: [(&str, &str); 9] = [
    ("signers", "ci,qa"),
    ("pass-rate", "100"),
    ("baseline", "no"),
    ("approvals", "1"),
    ("not-authors", "no"),
    ("ungated", "needs-person"),
    ("tags", "v*"),
    ("bump", "VERSION"),
    ("api", "no"),
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Files(BTreeMap<&'static str, String>);

impl Default for Files {
    fn default() -> Self {
        Self(DEFAULTS.map(|(name, value)| (name, value.to_owned())).into())
    }
}

impl Files {
    pub fn set(&mut self, name: &str, value: &str) {
        *self.0.get_mut(name).unwrap_or_else(|| panic!("there is no setting {name}")) = value.to_owned();
    }

    pub fn get(&self, name: &str) -> &str {
        &self.0[name]
    }

    pub fn settings(&self) -> Arc<Settings> {
        static KNOWN: Shared<Files, Arc<Settings>> = Shared::new();
        KNOWN.get(self.clone(), || {
            let file = |path: &str, json: Value| Source { path: path.into(), bytes: json.to_string().into() };
            let mut files = vec![file(criteria::PATH, self.criteria())];
            if self.get("signers") != "none" {
                let list: Vec<_> = self.get("signers").split(',').map(signer).collect();
                files.push(file(signers::PATH, json!({ "signers": list })));
            }
            if let Ok(pass_rate) = self.get("api").parse::<u8>() {
                let api = json!({ "release": { "tags": "api-v*" }, "tests": { "minPassRate": pass_rate } });
                files.push(file(".release-gate/projects/api.json", api));
            }
            Arc::new(Settings::parse(&files, None))
        })
    }

    fn criteria(&self) -> Value {
        let number = |name| self.get(name).parse::<u8>().unwrap();
        let mut criteria = basic_criteria();
        criteria["tests"]["minPassRate"] = json!(number("pass-rate"));
        criteria["approvals"] =
            json!({ "required": number("approvals"), "notAuthors": self.get("not-authors") == "yes" });
        criteria["release"] =
            json!({ "tags": self.get("tags"), "bump": self.get("bump").split(',').collect::<Vec<_>>() });
        if self.get("ungated") != "needs-person" {
            criteria["effects"] = json!({ "releases-verified": self.get("ungated") });
        }
        if self.get("baseline") == "yes" {
            criteria["baseline"] = json!({ "maxMissingShare": 0 });
        }
        criteria
    }
}

/// The name gives the roles.
fn signer(name: &str) -> Value {
    let roles: &[&str] = match name.trim_end_matches(char::is_numeric) {
        "ci" => &["decide"],
        "forge" => &["delegate"],
        _ => &["approve", "override"],
    };
    let key = private_key(name).public_key().to_openssh().unwrap();
    let emails = if name == "anon" { Vec::new() } else { vec![format!("{name}@example.com")] };
    json!({ "name": name, "key": key, "roles": roles, "emails": emails })
}
