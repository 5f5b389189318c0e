//! One shape for JSON, TOML, XML and lines, so that all are compared in one way.

/// A key, an element, an item of a list, or a line.
pub struct Node {
    /// Empty for an item of a list.
    pub name: String,
    pub value: Value,
    pub line: usize,
    pub children: Vec<Node>,
}

/// What a node holds. `true` and `"true"` differ.
#[derive(PartialEq)]
pub enum Value {
    Text(String),
    /// A number, a flag, or the bracket that opens a list or a table.
    Literal(String),
}

impl Node {
    /// A string, with no children.
    pub fn text(name: &str, text: &str, line: usize) -> Self {
        Self { name: name.to_owned(), value: Value::Text(text.to_owned()), line, children: Vec::new() }
    }

    /// Anything but a string, with no children.
    pub fn literal(name: &str, literal: impl ToString, line: usize) -> Self {
        Self { name: name.to_owned(), value: Value::Literal(literal.to_string()), line, children: Vec::new() }
    }

    /// Replaces its children.
    pub fn holding(self, children: impl IntoIterator<Item = Self>) -> Self {
        Self { children: children.into_iter().collect(), ..self }
    }

    /// `None` for a literal.
    pub fn as_text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            Value::Literal(_) => None,
        }
    }

    /// Follows the names down, taking the first child that has each. No names give the node itself.
    pub fn get(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |node, name| node.children.iter().find(|child| child.name == *name))
    }

    pub(super) fn text_at(&self, path: &[&str]) -> Option<&str> {
        self.get(path)?.as_text()
    }

    /// Whether the node at `path` is this literal, and not a string that spells it.
    pub fn is_literal(&self, path: &[&str], literal: &str) -> bool {
        self.get(path).is_some_and(|node| node.value == Value::Literal(literal.to_owned()))
    }
}

/// The nodes from the document down to one of them.
#[derive(Clone, Copy)]
pub struct Trail<'a>(pub &'a [&'a Node]);

impl<'a> Trail<'a> {
    /// The name of each node below the document itself.
    pub fn names(self) -> Vec<&'a str> {
        self.0.iter().skip(1).map(|node| node.name.as_str()).collect()
    }

    /// Goes `levels` up from the last node, and then down along `path`.
    pub fn above(self, levels: usize, path: &[&str]) -> Option<&'a Node> {
        self.0.iter().rev().nth(levels)?.get(path)
    }

    pub(super) fn text_above(self, levels: usize, path: &[&str]) -> Option<&'a str> {
        self.above(levels, path)?.as_text()
    }
}
