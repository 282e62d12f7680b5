//! YAML read into a tree, accepting and refusing what OpenCode's parser does.

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Marker, Options, Parser, ScalarStyle, ScanError, Tag};

use super::scalar;
use super::tree::{Fault, Map, Node, Place, Value};

/// Turns a line and column of the YAML text, both from 1, into a place in the file.
pub type Locate<'a> = &'a dyn Fn(usize, usize) -> Place;

/// How much aliases may copy in all, in about bytes: a few lines of them can stand for gigabytes.
const ALIAS_ALLOWANCE: usize = 1 << 18;

pub fn parse(text: &str, locate: Locate) -> Result<Node, Fault> {
    let mut options = Options::default();
    (options.flow_nesting_limit, options.block_nesting_limit) = (64, 64);
    options.bom_inside_document_as_content = true;
    let text = format!("{text}\n");
    let mut builder = Builder { locate, open: Vec::new(), anchors: HashMap::new(), copied: 0, root: None };
    for event in Parser::new_from_str_with_options(&text, options) {
        let (event, span) = event.map_err(|error| builder.place(error.marker()).fault(explain(&error)))?;
        builder.accept(event, builder.place(&span.start))?;
    }
    Ok(builder.root.unwrap_or_else(|| Node { value: Value::Null, place: locate(1, 1) }))
}

fn explain(error: &ScanError) -> String {
    match error.kind() {
        ErrorKind::MappingValueNotAllowed => "a value holds \": \"; put it in quotes".to_owned(),
        _ => format!("invalid YAML: {}", error.info()),
    }
}

struct Builder<'a> {
    locate: Locate<'a>,
    open: Vec<Collection>,
    anchors: HashMap<usize, Node>,
    copied: usize,
    root: Option<Node>,
}

/// A list or map whose end has not come yet. A map's items are keys and values in turn.
struct Collection {
    items: Vec<Node>,
    anchor: usize,
    place: Place,
}

impl Builder<'_> {
    fn place(&self, marker: &Marker) -> Place {
        (self.locate)(marker.line(), marker.col() + 1)
    }

    fn accept(&mut self, event: Event, place: Place) -> Result<(), Fault> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let value = resolve(&value, style, tag.as_deref()).map_err(|cause| place.fault(cause))?;
                self.add(Node { value, place }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let value = self.anchors.get(&anchor_id).map_or(Value::Null, |node| node.value.clone());
                self.copied += weight(&value);
                if self.copied > ALIAS_ALLOWANCE {
                    return Err(place.fault("the aliases repeat too much to follow"));
                }
                self.add(Node { value, place }, 0)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                self.open.push(Collection { items: Vec::new(), anchor: anchor_id, place });
                Ok(())
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Collection { items, anchor, place }) = self.open.pop() else { return Ok(()) };
                let value = if matches!(event, Event::MappingEnd { .. }) {
                    Value::Map(pair(items)?)
                } else {
                    Value::List(items)
                };
                self.add(Node { value, place }, anchor)
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, node: Node, anchor: usize) -> Result<(), Fault> {
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.items.push(node),
            None if self.root.is_some() => return Err(node.place.fault("text follows the \"...\" that ends the YAML")),
            None => self.root = Some(node),
        }
        Ok(())
    }
}

fn resolve(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, &'static str> {
    let is_quoted = matches!(style, ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. });
    if !is_quoted && text.contains(is_unprintable) {
        return Err("a value holds a control character");
    }
    match tag.map(|tag| (tag.core_suffix(), [tag.handle(), tag.suffix()].concat())) {
        None if matches!(style, ScalarStyle::Plain { .. }) => Ok(scalar::resolve(text)),
        None | Some((Some("str"), _)) => Ok(Value::Text(text.to_owned())),
        Some((Some(_), _)) => Ok(scalar::resolve(text)),
        Some((None, name)) if name == "!" => Ok(Value::Text(text.to_owned())),
        Some(_) => Err("a value that starts with \"!\" must be in quotes"),
    }
}

fn is_unprintable(character: char) -> bool {
    character.is_control() && !"\t\n\r\u{85}".contains(character) || matches!(character, '\u{fffe}' | '\u{ffff}')
}

fn pair(items: Vec<Node>) -> Result<Map, Fault> {
    let (mut map, mut inherited) = (Map::new(), Vec::new());
    let mut items = items.into_iter();
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        let name = key_name(&key);
        if name == "<<" {
            inherited.push(value);
        } else if map.insert(name.clone(), value).is_some() {
            return Err(key.place.fault(format!("the key \"{name}\" appears twice")));
        }
    }
    for source in inherited.iter().flat_map(|node| node.list().unwrap_or(std::slice::from_ref(node))) {
        for (name, node) in source.map().ok_or_else(|| source.place.fault("\"<<\" can only merge a map"))? {
            map.entry(name.clone()).or_insert_with(|| node.clone());
        }
    }
    Ok(map)
}

fn key_name(key: &Node) -> String {
    match &key.value {
        Value::Text(text) | Value::Number(text) => text.clone(),
        Value::Flag(flag) => flag.to_string(),
        Value::List(items) => items.iter().map(key_name).collect::<Vec<_>>().join(","),
        Value::Date => format!("{}:{}", key.place.line, key.place.column),
        Value::Null | Value::Map(_) => key.kind().to_owned(),
    }
}

fn weight(value: &Value) -> usize {
    size_of::<Node>()
        + match value {
            Value::Text(text) | Value::Number(text) => text.len(),
            Value::List(items) => items.iter().map(|item| weight(&item.value)).sum(),
            Value::Map(map) => map.iter().map(|(key, node)| key.len() + weight(&node.value)).sum(),
            Value::Null | Value::Flag(_) | Value::Date => 0,
        }
}
