//! Slips that leave the criteria valid and a gate weaker than it was meant to be.
//!
//! Only the criteria in use are held to this. Committed ones are not, because releases were made under them.

use serde_json::Value;

use super::keys::Criteria;
use super::load::LoadedCriteria;
use super::schema::schema_of;
use super::strict::join;
use crate::error::{Error, Result};
use crate::kinds::k11::triggers::TRIGGERS;
use crate::patterns::PathPatterns;

/// One slip. Its message is the dotted key, followed by the cause.
struct Slip {
    key: String,
    cause: String,
}

impl LoadedCriteria {
    /// Refuses a limit of `null`, and a least share that looks like a fraction.
    pub fn require_meant_limits(&self) -> Result<()> {
        static SCHEMA: std::sync::LazyLock<Value> = std::sync::LazyLock::new(schema_of::<Criteria>);
        let mut slips = Vec::new();
        find_slips(&self.merged, &SCHEMA, "", &mut slips);
        self.refuse(slips, "Correct the criteria.")
    }

    /// Refuses a path of a risk or of a trigger that matches no file. `tracked` are today's paths, and
    /// `ever_tracked` is only asked if those do not settle it.
    pub fn require_known_paths(
        &self,
        tracked: &[&str],
        ever_tracked: impl FnOnce() -> Result<Vec<String>>,
    ) -> Result<()> {
        let criteria = &self.criteria;
        let risks =
            criteria.risks.iter().enumerate().map(|(index, risk)| (format!("risks.{index}.paths"), &risk.paths));
        let triggers =
            criteria.evidence.triggers.iter().map(|(kind, paths)| (format!("evidence.triggers.{kind}"), paths));
        let (mut keys, mut patterns) = (Vec::new(), Vec::new());
        for (key, paths) in risks.chain(triggers) {
            // K11's own lists name every place that such code may ever be put.
            let is_stock =
                |path: &str| key.starts_with("evidence") && TRIGGERS.iter().any(|(_, stock)| stock.contains(&path));
            for (index, path) in paths.iter().enumerate().filter(|(_, path)| !is_stock(path)) {
                keys.push(format!("{key}.{index}"));
                patterns.push(path.clone());
            }
        }
        let compiled = PathPatterns::new(&patterns);
        let mut unmatched = (0..patterns.len()).collect();
        compiled.strike_matching(&mut unmatched, tracked.iter().copied());
        if !unmatched.is_empty() {
            compiled.strike_matching(&mut unmatched, ever_tracked()?.iter().map(String::as_str));
        }
        let slip = |index: usize| Slip {
            key: keys[index].clone(),
            cause: format!("is {}, which matches no file that git tracks or ever tracked", patterns[index]),
        };
        self.refuse(
            unmatched.into_iter().map(slip).collect(),
            "Correct the path, or add it in the commit that adds its first file.",
        )
    }

    fn refuse(&self, slips: Vec<Slip>, next: &str) -> Result<()> {
        let in_words =
            |Slip { key, cause }: &Slip| format!("{}: `{key}` {cause}", self.origin(key).unwrap_or(self.path.clone()));
        if slips.is_empty() {
            Ok(())
        } else {
            Err(Error::several(slips.iter().take(100).map(in_words).collect()).next(next))
        }
    }
}

fn find_slips(value: &Value, schema: &Value, key: &str, slips: &mut Vec<Slip>) {
    let can_be = |kind: &str| schema["type"].as_array().is_some_and(|kinds| kinds.iter().any(|own| own == kind));
    let is_least_share = schema["maximum"] == 100 && key.rsplit('.').next().is_some_and(|name| name.starts_with("min"));
    match value {
        Value::Object(keys) => {
            for (name, child) in keys {
                let own_schema = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
                find_slips(child, own_schema, &join(key, name), slips);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                find_slips(item, &schema["items"], &join(key, &index.to_string()), slips);
            }
        }
        Value::Null if ["number", "integer", "object"].into_iter().any(can_be) => {
            let cause = "is null, which would switch it off; give it a value, or remove the key".into();
            slips.push(Slip { key: key.to_owned(), cause });
        }
        Value::Number(number) if is_least_share && number.as_f64().is_some_and(|share| share > 0.0 && share <= 1.0) => {
            let cause = format!("is in percent, so {number} asks for {number}%; write 98 for 98%");
            slips.push(Slip { key: key.to_owned(), cause });
        }
        _ => {}
    }
}
