//! Reads a settings file against its type's schema, and reports every mistake with its line.

use std::collections::HashMap;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::{Map, Value};

use super::schema::{Schema, SchemaFault, Violation};
use crate::error::{Error, Result};

/// The greatest size of one settings file.
pub const MAX_BYTES: usize = 1 << 20;
const MAX_MISTAKES: usize = 100;

/// A settings file, less whatever was wrong with it.
pub struct SettingsDocument {
    pub path: String,
    pub value: Value,
    /// The line of each dotted key, such as `risks.0.id`.
    lines: HashMap<String, usize>,
    line_starts: Vec<usize>,
    mistakes: Vec<(usize, String)>,
}

impl SettingsDocument {
    /// Parses the file and checks it against the schema.
    /// An `overlay` is merged over another file, so it may leave out required keys.
    pub fn parse(path: &str, bytes: &[u8], schema: &Schema, overlay: bool) -> Result<Self> {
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
        document.value = document.convert(&root, "");
        document.remove_violations(schema, overlay);
        Ok(document)
    }

    /// Where a dotted key is written, from 1. `None` if the file does not have it.
    pub fn line(&self, key: &str) -> Option<usize> {
        self.lines.get(key).copied()
    }

    /// Adds a mistake that the schema cannot express.
    pub fn reject(&mut self, key: &str, cause: String) {
        self.mistakes.push((self.line(key).unwrap_or(1), cause));
    }

    /// Each mistake as `path:line: cause`, sorted by line. Only the first are given if there are many.
    pub fn mistakes(&self) -> Vec<String> {
        let mut sorted: Vec<_> = self.mistakes.iter().collect();
        sorted.sort();
        sorted.dedup();
        sorted.iter().take(MAX_MISTAKES).map(|(line, cause)| format!("{}:{line}: {cause}", self.path)).collect()
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) + 1
    }

    /// Turns the syntax tree into JSON, and notes each key's line.
    fn convert(&mut self, node: &ast::Value, key: &str) -> Value {
        let line = self.line_at(node.start());
        self.lines.entry(key.to_owned()).or_insert(line);
        match node {
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::BooleanLit(flag) => flag.value.into(),
            ast::Value::StringLit(text) => Value::from(&*text.value),
            ast::Value::NumberLit(number) => number.value.parse().map(Value::Number).unwrap_or_else(|_| {
                self.mistakes.push((line, format!("`{key}` is not a number that JSON can hold")));
                Value::Null
            }),
            ast::Value::Array(array) => {
                let items = array.elements.iter().enumerate();
                items.map(|(index, item)| self.convert(item, &join(key, &index.to_string()))).collect()
            }
            ast::Value::Object(object) => self.convert_object(object, key),
        }
    }

    fn convert_object(&mut self, object: &ast::Object, key: &str) -> Value {
        let mut map = Map::new();
        for property in &object.properties {
            let name = property.name.as_str();
            let (line, child) = (self.line_at(property.name.start()), join(key, name));
            if map.contains_key(name) {
                self.mistakes.push((line, format!("`{child}` is given twice; keep one")));
                continue;
            }
            self.lines.insert(child.clone(), line);
            map.insert(name.to_owned(), self.convert(&property.value, &child));
        }
        map.into()
    }

    /// Notes each mistake and takes it out, so that the rest can still be checked for others.
    fn remove_violations(&mut self, schema: &Schema, overlay: bool) {
        let mut is_first_round = true;
        loop {
            let mut faulty = Vec::new();
            for Violation { path, fault } in schema.violations(&self.value) {
                let entry = self.entry_around(&path).to_vec();
                let is_removal = !path.is_empty() && self.at(&path).is_some_and(|value| value.is_null());
                // A list replaces a list whole, so only outside lists may an overlay leave a key out or remove it.
                let may_merge = overlay && entry == path;
                match (&fault, self.at(&path)) {
                    (SchemaFault::NeedlessPoint(whole), Some(value)) => *value = (*whole).into(),
                    (SchemaFault::Missing, _) if may_merge => {}
                    (SchemaFault::Wrong { .. }, _) if may_merge && is_removal => {}
                    _ => {
                        if is_first_round {
                            self.describe(&path, &fault);
                        }
                        let is_of_parent = matches!(fault, SchemaFault::Missing) && entry == path;
                        faulty.push(if is_of_parent { path[..path.len() - 1].to_vec() } else { entry });
                    }
                }
            }
            if faulty.len() > MAX_MISTAKES || faulty.iter().any(Vec::is_empty) {
                self.value = Map::new().into();
                return;
            }
            if faulty.is_empty() {
                return;
            }
            faulty.iter().for_each(|path| self.remove(path));
            is_first_round = false;
        }
    }

    fn describe(&mut self, path: &[String], fault: &SchemaFault) {
        let key = path.join(".");
        match fault {
            SchemaFault::Unknown { nearest } => {
                self.reject(&key, format!("unknown key `{key}`; the nearest known key is `{nearest}`"));
            }
            SchemaFault::Missing => self.reject(&path[..path.len() - 1].join("."), format!("`{key}` is missing")),
            SchemaFault::Wrong { expected } if path.is_empty() => {
                self.reject("", format!("the file must be {expected}"))
            }
            SchemaFault::Wrong { expected } => self.reject(&key, format!("`{key}` must be {expected}")),
            SchemaFault::NeedlessPoint(_) => {}
        }
    }

    fn at(&mut self, path: &[String]) -> Option<&mut Value> {
        path.iter().try_fold(&mut self.value, |value, part| match value {
            Value::Array(items) => items.get_mut(part.parse::<usize>().ok()?),
            _ => value.get_mut(part),
        })
    }

    /// The path, or the outermost list on it. To take out one item would renumber the others.
    fn entry_around<'p>(&mut self, path: &'p [String]) -> &'p [String] {
        let list = (0..path.len()).find(|&length| self.at(&path[..length]).is_some_and(|value| value.is_array()));
        &path[..list.unwrap_or(path.len())]
    }

    fn remove(&mut self, path: &[String]) {
        if let Some((name, parent)) = path.split_last()
            && let Some(Value::Object(map)) = self.at(parent)
        {
            map.shift_remove(name);
        }
    }
}

/// The dotted key of a child. The top of the file is the empty `parent`.
pub fn join(parent: &str, key: &str) -> String {
    if parent.is_empty() { key.to_owned() } else { format!("{parent}.{key}") }
}
