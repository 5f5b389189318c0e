//! Reads a settings file against its type's schema, and reports every mistake with its line.

use std::collections::{HashMap, HashSet};

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::kinds::shared::keys::whole_number;
use crate::words::{list, nearest};

pub const MAX_BYTES: usize = 1 << 20;
const MAX_MISTAKES: usize = 100;

pub fn schema_of<T: schemars::JsonSchema>() -> Value {
    let settings = schemars::generate::SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// A settings file, less whatever was wrong with it.
pub struct Document {
    pub path: String,
    pub value: Value,
    /// By dotted key, such as `risks.0.id`.
    lines: HashMap<String, usize>,
    line_starts: Vec<usize>,
    mistakes: Vec<(usize, String)>,
}

impl Document {
    /// An `overlay` is merged over another file, so it may leave out required keys.
    pub fn parse(path: &str, bytes: &[u8], schema: &Value, overlay: bool) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            return Err(
                Error::new(format!("{path}: larger than the limit of 1 MiB")).next("Shorten its lists with patterns.")
            );
        }
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let options = jsonc_parser::ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            ..Default::default()
        };
        let invalid = |line: usize, cause: &dyn std::fmt::Display| {
            Error::new(format!("{path}:{line}: not valid JSON: {cause}")).next("Correct the file at that line.")
        };
        let root = jsonc_parser::parse_to_ast(&text, &Default::default(), &options)
            .map_err(|error| invalid(error.line_display(), error.kind()))?
            .value
            .ok_or_else(|| invalid(1, &"the file is empty"))?;
        let mut document = Self {
            path: path.to_owned(),
            value: Value::Null,
            lines: HashMap::new(),
            line_starts: text.match_indices('\n').map(|(at, _)| at + 1).collect(),
            mistakes: Vec::new(),
        };
        document.value = document.convert(&root, schema, "", overlay).unwrap_or_else(|| Map::new().into());
        Ok(document)
    }

    pub fn line(&self, key: &str) -> Option<usize> {
        self.lines.get(key).copied()
    }

    /// Adds a mistake that the schema cannot express.
    pub fn reject(&mut self, key: &str, cause: String) {
        self.mistakes.push((self.line(key).unwrap_or(1), cause));
    }

    pub fn mistakes(&self) -> Vec<String> {
        let mut sorted: Vec<_> = self.mistakes.iter().collect();
        sorted.sort();
        sorted.iter().take(MAX_MISTAKES).map(|(line, cause)| format!("{}:{line}: {cause}", self.path)).collect()
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) + 1
    }

    fn convert(&mut self, node: &Node, schema: &Value, key: &str, overlay: bool) -> Option<Value> {
        let line = self.line_at(node.start());
        self.lines.entry(key.to_owned()).or_insert(line);
        let allows = |kind: &str| {
            schema["type"] == kind || schema["type"].as_array().is_some_and(|kinds| kinds.contains(&kind.into()))
        };
        let value = match node {
            Node::NullKeyword(_) if overlay && !key.is_empty() || allows("null") => Some(Value::Null),
            Node::BooleanLit(flag) if allows("boolean") => Some(flag.value.into()),
            Node::StringLit(text) if allows("string") => Some(Value::from(&*text.value))
                .filter(|text| schema["enum"].as_array().is_none_or(|choices| choices.contains(text))),
            Node::NumberLit(number) if allows("integer") => {
                whole_number(number.value).map(Value::from).filter(|number| is_in_range(number, schema))
            }
            Node::NumberLit(number) if allows("number") => {
                number.value.parse().ok().map(Value::Number).filter(|number| is_in_range(number, schema))
            }
            Node::Array(array)
                if allows("array") && array.elements.len() as u64 >= schema["minItems"].as_u64().unwrap_or(0) =>
            {
                let items = array.elements.iter().enumerate();
                let items: Vec<_> = items
                    .map(|(index, item)| self.convert(item, &schema["items"], &join(key, &index.to_string()), false))
                    .collect();
                return items.into_iter().collect();
            }
            Node::Object(object) if allows("object") => return self.convert_object(object, schema, key, overlay),
            _ => None,
        };
        if value.is_none() {
            let subject = if key.is_empty() { "the file".into() } else { format!("`{key}`") };
            self.mistakes.push((line, format!("{subject} must be {}", expectation(schema))));
        }
        value
    }

    fn convert_object(
        &mut self,
        object: &jsonc_parser::ast::Object,
        schema: &Value,
        key: &str,
        overlay: bool,
    ) -> Option<Value> {
        let mut map = Map::new();
        let mut seen = HashSet::new();
        for property in &object.properties {
            let name = property.name.as_str();
            let (line, child) = (self.line_at(property.name.start()), join(key, name));
            let known =
                schema["properties"].get(name).or(schema.get("additionalProperties").filter(|other| other.is_object()));
            if !seen.insert(name) {
                self.mistakes.push((line, format!("`{child}` is given twice; keep one")));
            } else if let Some(child_schema) = known {
                self.lines.insert(child.clone(), line);
                map.extend(
                    self.convert(&property.value, child_schema, &child, overlay).map(|value| (name.to_owned(), value)),
                );
            } else if self.mistakes.len() < MAX_MISTAKES {
                let keys = schema["properties"].as_object().into_iter().flat_map(Map::keys);
                let guess = nearest(name, keys.map(String::as_str)).unwrap_or_default();
                self.mistakes.push((line, format!("unknown key `{child}`; the nearest known key is `{guess}`")));
            }
        }
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let absent: Vec<_> = required.filter(|name| !overlay && !map.contains_key(*name)).collect();
        for name in absent.iter().filter(|name| !seen.contains(*name)) {
            self.reject(key, format!("`{}` is missing", join(key, name)));
        }
        absent.is_empty().then_some(map.into())
    }
}

pub fn join(parent: &str, key: &str) -> String {
    if parent.is_empty() { key.to_owned() } else { format!("{parent}.{key}") }
}

fn is_in_range(number: &Value, schema: &Value) -> bool {
    let range = schema["minimum"].as_f64().unwrap_or(f64::MIN)..=schema["maximum"].as_f64().unwrap_or(f64::MAX);
    number.as_f64().is_some_and(|number| range.contains(&number))
}

fn expectation(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        return format!("one of {}", list(choices));
    }
    let least = &schema["minimum"];
    match schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or_default() {
        "integer" => format!("a whole number of at least {least}, without quotes"),
        "number" if schema["maximum"].is_number() => {
            format!("a number from {least} to {}, without quotes or %", schema["maximum"])
        }
        "number" => format!("a number of at least {least}, without quotes"),
        "array" if schema["minItems"].is_number() => "a list in [ ] with at least one entry".into(),
        "array" => "a list in [ ]".into(),
        "object" => "an object in { }".into(),
        "boolean" => "true or false".into(),
        _ => "text in quotes".into(),
    }
}
