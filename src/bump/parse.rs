//! Reads JSON, TOML and XML into nodes.

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use quick_xml::events::{BytesStart, Event};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::node::{Node, Value};

const XML_DEPTH: usize = 256;

/// The line at which a file stops making sense.
pub struct Unreadable(pub usize);

/// Where each line but the first starts.
struct LineStarts(Vec<usize>);

impl LineStarts {
    fn of(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).collect())
    }

    fn line_at(&self, offset: usize) -> usize {
        self.0.partition_point(|&start| start <= offset) + 1
    }
}

/// Parses as strictly as Node.js does, so that a bump cannot leave a manifest that does not load.
pub fn json(text: &str) -> Result<Node, Unreadable> {
    let document = loose_json(text)?;
    serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(|error| Unreadable(error.line()))?;
    Ok(document)
}

/// Allows comments and final commas. Keys keep their order, which matters in the `exports` of a package.
pub fn loose_json(text: &str) -> Result<Node, Unreadable> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    let root = parsed.map_err(|error| Unreadable(error.line_display()))?.value.ok_or(Unreadable(1))?;
    Ok(json_node("", &root, &LineStarts::of(text)))
}

fn json_node(name: &str, value: &ast::Value, lines: &LineStarts) -> Node {
    let line = lines.line_at(value.start());
    match value {
        ast::Value::StringLit(text) => Node::text(name, &text.value, line),
        ast::Value::NumberLit(number) => Node::literal(name, number.value, line),
        ast::Value::BooleanLit(flag) => Node::literal(name, flag.value, line),
        ast::Value::NullKeyword(_) => Node::literal(name, "null", line),
        ast::Value::Array(array) => {
            Node::literal(name, "[", line).holding(array.elements.iter().map(|item| json_node("", item, lines)))
        }
        ast::Value::Object(object) => {
            let keys = object.properties.iter().map(|key| json_node(key.name.as_str(), &key.value, lines));
            Node::literal(name, "{", line).holding(keys)
        }
    }
}

/// Numbers, flags and dates stay as they are written.
pub fn toml(text: &str) -> Result<Node, Unreadable> {
    let lines = LineStarts::of(text);
    let table =
        DeTable::parse(text).map_err(|error| Unreadable(lines.line_at(error.span().unwrap_or_default().start)))?;
    Ok(toml_node("", &Spanned::new(0..0, DeValue::Table(table.into_inner())), text, &lines))
}

fn toml_node(name: &str, value: &Spanned<DeValue>, source: &str, lines: &LineStarts) -> Node {
    let line = lines.line_at(value.span().start);
    match value.get_ref() {
        DeValue::String(text) => Node::text(name, text, line),
        DeValue::Array(items) => {
            Node::literal(name, "[", line).holding(items.iter().map(|item| toml_node("", item, source, lines)))
        }
        DeValue::Table(table) => {
            let keys = table.iter().map(|(key, value)| toml_node(key.get_ref(), value, source, lines));
            Node::literal(name, "{", line).holding(keys)
        }
        _ => Node::literal(name, source.get(value.span()).unwrap_or_default(), line),
    }
}

/// An attribute is a child whose name starts with `@`. Entities stay as they are written.
pub fn xml(text: &str) -> Result<Node, Unreadable> {
    let (mut reader, lines) = (quick_xml::Reader::from_str(text), LineStarts::of(text));
    let (mut outer, mut open) = (Vec::new(), Node::text("", "", 1));
    loop {
        let line = lines.line_at(reader.buffer_position() as usize);
        match reader.read_event().map_err(|_| Unreadable(line))? {
            Event::Start(_) if outer.len() == XML_DEPTH => return Err(Unreadable(line)),
            Event::Start(tag) => outer.push(std::mem::replace(&mut open, element(&tag, line)?)),
            Event::Empty(tag) => open.children.push(element(&tag, line)?),
            Event::End(_) => {
                let closed = std::mem::replace(&mut open, outer.pop().ok_or(Unreadable(line))?);
                open.children.push(trimmed(closed));
            }
            Event::Text(part) => add_text(&mut open, &part),
            Event::CData(part) => add_text(&mut open, &format!("<![CDATA[{}]]>", &*part)),
            Event::GeneralRef(name) => add_text(&mut open, &format!("&{};", &*name)),
            Event::Comment(_) | Event::Decl(_) => {}
            event @ (Event::PI(_) | Event::DocType(_)) => open.children.push(Node::literal("", &*event, line)),
            Event::Eof if outer.is_empty() => return Ok(trimmed(open)),
            Event::Eof => return Err(Unreadable(line)),
        }
    }
}

fn element(tag: &BytesStart, line: usize) -> Result<Node, Unreadable> {
    let mut node = Node::text(tag.name().into_inner(), "", line);
    // The check for repeated names would take time by the square of their number.
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(|_| Unreadable(line))?;
        node.children.push(Node::text(&format!("@{}", attribute.key.into_inner()), &attribute.value, line));
    }
    Ok(node)
}

fn add_text(node: &mut Node, part: &str) {
    if let Value::Text(text) = &mut node.value {
        text.push_str(&part.replace("\r\n", "\n"));
    }
}

fn trimmed(node: Node) -> Node {
    Node { value: Value::Text(node.as_text().unwrap_or_default().trim().to_owned()), ..node }
}
