//! Holds a value against its type's JSON Schema, and words what is wrong.

use jsonschema::error::ValidationErrorKind;
use schemars::transform::{ReplaceConstValue, Transform};
use serde_json::{Map, Value};

use crate::words::{list, nearest};

const MOST_UNKNOWN_KEYS: usize = 200;

/// The JSON Schema that is published: draft 7, with every part inline.
pub fn schema_of<T: schemars::JsonSchema>() -> Value {
    generate::<T>().to_value()
}

fn generate<T: schemars::JsonSchema>() -> schemars::Schema {
    let settings = schemars::generate::SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>()
}

/// A type's schema, compiled for checking settings files.
pub struct Schema {
    json: Value,
    validator: Result<jsonschema::Validator, String>,
}

/// One way in which a value breaks the schema.
pub struct Violation {
    /// The keys and list positions that lead to it.
    pub path: Vec<String>,
    pub fault: SchemaFault,
}

/// What is wrong at a violation's path.
pub enum SchemaFault {
    Unknown {
        nearest: String,
    },
    Missing,
    /// `5.0`, where `5` is wanted. Some programs write every number with a point.
    NeedlessPoint(u64),
    Wrong {
        expected: String,
    },
}

impl Schema {
    /// Compiles it, so keep the result. A schema that does not compile refuses every value.
    pub fn of<T: schemars::JsonSchema>() -> Self {
        // Only draft 4 tells `5.0` from `5`, as serde does.
        let mut schema = generate::<T>();
        ReplaceConstValue::default().transform(&mut schema);
        schema.remove("$schema");
        let json = schema.to_value();
        Self { validator: jsonschema::draft4::new(&json).map_err(|error| error.to_string()), json }
    }

    pub(super) fn violations(&self, value: &Value) -> Vec<Violation> {
        let validator = match &self.validator {
            Ok(validator) => validator,
            Err(cause) => {
                let expected = format!("checked, which a fault in this program prevents: {cause}");
                return vec![Violation { path: Vec::new(), fault: SchemaFault::Wrong { expected } }];
            }
        };
        let mut violations = Vec::new();
        for error in validator.iter_errors(value) {
            let parts = error.instance_path().as_str().split('/').skip(1);
            let path: Vec<_> = parts.map(|part| part.replace("~1", "/").replace("~0", "~")).collect();
            let below = |name: &str| [path.clone(), vec![name.to_owned()]].concat();
            let keyword_path = error.schema_path().as_str();
            let holder = keyword_path.rsplit_once('/').and_then(|(holder, _)| self.json.pointer(holder));
            let schema = holder.unwrap_or(&Value::Null);
            match (error.kind(), whole_number(error.instance())) {
                (ValidationErrorKind::AdditionalProperties { unexpected }, _) => {
                    let known = || schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
                    for name in unexpected.iter().take(MOST_UNKNOWN_KEYS) {
                        let nearest = nearest(name, known()).unwrap_or_default().to_owned();
                        violations.push(Violation { path: below(name), fault: SchemaFault::Unknown { nearest } });
                    }
                }
                (ValidationErrorKind::Required { property }, _) => {
                    violations
                        .push(Violation { path: below(property.as_str().unwrap_or("")), fault: SchemaFault::Missing });
                }
                (ValidationErrorKind::Type { .. }, Some(whole)) if type_of(schema) == "integer" => {
                    violations.push(Violation { path, fault: SchemaFault::NeedlessPoint(whole) });
                }
                _ => violations.push(Violation { path, fault: SchemaFault::Wrong { expected: expectation(schema) } }),
            }
        }
        violations
    }
}

fn whole_number(value: &Value) -> Option<u64> {
    crate::kinds::shared::keys::whole_number(&value.as_number()?.to_string())
}

fn type_of(schema: &Value) -> &str {
    schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or_default()
}

fn expectation(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        return format!("one of {}", list(choices));
    }
    if let Some(choices) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        return choices.iter().map(expectation).collect::<Vec<_>>().join(", or ");
    }
    let least = &schema["minimum"];
    match type_of(schema) {
        "integer" => format!("a whole number of at least {least}, without quotes"),
        "number" if schema["maximum"].is_number() => {
            format!("a number from {least} to {}, without quotes or %", schema["maximum"])
        }
        "number" if least.is_null() => "a number, without quotes".into(),
        "number" => format!("a number of at least {least}, without quotes"),
        "array" if schema["minItems"].is_number() => "a list in [ ] with at least one entry".into(),
        "array" => "a list in [ ]".into(),
        "object" => match schema["required"].as_array() {
            Some(keys) => format!("an object in {{ }} with {}", list(keys)),
            None => "an object in { }".into(),
        },
        "boolean" => "true or false".into(),
        "null" => "null".into(),
        _ => "text in quotes".into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[derive(schemars::JsonSchema, serde::Serialize)]
    enum Limit {
        /// With a description, each variant is a choice of its own.
        Off,
        Most(u64),
    }

    #[test]
    fn a_choice_between_shapes_is_checked() {
        let schema = Schema::of::<Limit>();
        for allowed in [Limit::Off, Limit::Most(3)] {
            assert!(schema.violations(&json!(allowed)).is_empty());
        }
        for refused in [json!("On"), json!({ "Most": "3" })] {
            let violations = schema.violations(&refused);
            assert!(
                matches!(&violations[0].fault, SchemaFault::Wrong { expected } if expected.contains("\"Off\", or an object"))
            );
        }
    }
}
