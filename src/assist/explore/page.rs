//! A value as data: all of it, or a page of its items or characters.

use serde::Serialize;
use serde_json::{Map, Number, Value};

use super::paging::{PageRequest, json_len};
use super::shape::Shape;
use crate::assist::pointer::{self, Target};
use crate::lang::{Context, Result};
use crate::limits::Size;
use crate::text::clip;
use crate::values::{Item, Node, Tree, Type, count_items};

/// The items on a page of a container that does not fit whole, unless more are asked for.
const USUAL_ITEMS: usize = 100;
/// Clients refuse a reply that nests too deeply.
const MAX_DEPTH: usize = 48;
/// A value whose text is this many times larger than the page is assumed not to fit, however much
/// of it is whitespace.
const MAX_BLANK_RATIO: usize = 16;
/// The most significant digits that a double can distinguish.
const DOUBLE_DIGITS: usize = 17;
const INVALID_CHARS: usize = 60;

/// What part of a value was given.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Page {
    /// The whole value, of which this may be a part.
    #[serde(flatten)]
    pub shape: Shape,
    /// Where the part starts, in items, keys or characters. Absent if the value is given whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<usize>,
    /// The offset of the next page. Absent on the last one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    /// Pointers to the values that did not fit. A string in angle brackets stands in for each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub elided: Vec<String>,
}

/// One value in two forms.
#[derive(Clone, Debug)]
pub struct Data {
    /// JSON text without whitespace or comments. Keys keep their order, and numbers are as written.
    pub json: String,
    /// The parsed value. A number that a double cannot represent becomes a string of its digits.
    pub value: Value,
}

impl Data {
    fn of(value: impl Into<Value>) -> Data {
        let value = value.into();
        Data { json: value.to_string(), value }
    }

    fn number(written: &str) -> Option<Data> {
        serde_json::from_str::<&serde_json::value::RawValue>(written).ok()?;
        let mantissa = written.split(['e', 'E']).next().unwrap_or_default();
        let digits = mantissa.replace(['-', '.'], "");
        let digits = digits.trim_matches('0');
        // A double represents a number if printing it with as many digits gives that number back.
        let is_held = |double: &f64| match digits.len() {
            0 => true,
            len if len > DOUBLE_DIGITS || !double.is_normal() => false,
            len => format!("{:.1$e}", double.abs(), len - 1).replace('.', "").starts_with(digits),
        };
        let whole = written.parse().ok().and_then(Number::from_i128);
        let number = whole.or_else(|| Number::from_f64(written.parse().ok().filter(is_held)?));
        Some(Data { json: written.into(), value: number.map_or(written.into(), Value::Number) })
    }

    fn container(kind: Type, members: Vec<(Option<String>, Data)>) -> Data {
        let (mut json, mut items, mut map) = (String::new(), Vec::new(), Map::new());
        for (key, data) in members {
            json += if json.is_empty() { "" } else { "," };
            match key {
                Some(key) => {
                    json += &format!("{}:", Value::from(&*key));
                    map.insert(key, data.value);
                }
                None => items.push(data.value),
            }
            json += &data.json;
        }
        match kind {
            Type::Object => Data { json: format!("{{{json}}}"), value: map.into() },
            _ => Data { json: format!("[{json}]"), value: items.into() },
        }
    }

    /// All of a value, if it takes at most `room` bytes.
    fn whole(tree: &Tree, node: &Node, room: usize, depth: usize) -> Option<Data> {
        let (kind, written) = (node.kind(), node.written());
        if tree.span(node).len() / MAX_BLANK_RATIO > room {
            return None;
        }
        let invalid =
            || Data::of(format!("<not JSON: {}>", clip(&tree.shown(node), INVALID_CHARS)));
        let data = match kind {
            Type::Object | Type::Array => return Data::all(tree, Some(node), kind, room, depth),
            Type::String => Data::of(node.content()),
            Type::Number => Data::number(written).unwrap_or_else(invalid),
            Type::True | Type::False => Data::of(kind == Type::True),
            Type::Null => Data::of(()),
            Type::Invalid | Type::Missing => invalid(),
        };
        Some(data).filter(|data| data.json.len() <= room)
    }

    fn all(
        tree: &Tree,
        container: Option<&Node>,
        kind: Type,
        room: usize,
        depth: usize,
    ) -> Option<Data> {
        let mut left = room.checked_sub("[]".len()).filter(|_| depth < MAX_DEPTH)?;
        let members = tree.items(container).map(|item| {
            let key = item.key.map(|key| key.content().into_owned());
            left = left.checked_sub(overhead(key.as_deref()))?;
            let data = Data::whole(tree, &item.value, left, depth + 1)?;
            left -= data.json.len();
            Some((key, data))
        });
        Some(Data::container(kind, members.collect::<Option<_>>()?))
    }

    fn stand_in(shape: &Shape, kind: Type) -> Data {
        let items = shape.count.map(|items| format!(" of {}", count_items(kind, items)));
        let (name, items, size) = (shape.kind, items.unwrap_or_default(), Size::of(shape.bytes));
        Data::of(format!("<elided: {name}{items}, {size}>"))
    }
}

/// The bytes that an item takes besides its value: its key, colon and comma.
fn overhead(key: Option<&str>) -> usize {
    key.map_or(0, |key| json_len(&key) + ":".len()) + ",".len()
}

/// The value at `pointer`, or as much of it as fits the page.
pub fn page(
    tree: &Tree,
    pointer: &str,
    request: PageRequest,
    cx: &Context,
) -> Result<(Page, Data)> {
    let target = &Target::find(tree, &pointer::steps(pointer)?, cx)?;
    let (shape, kind) = (Shape::of_target(tree, target), target.kind(tree));
    let mut page = Page { shape, offset: None, next_offset: None, elided: Vec::new() };
    let wants_all = match kind {
        Type::String => request.offset == 0 && request.limit.is_none(),
        Type::Object | Type::Array => {
            request.offset == 0 && request.limit.is_none_or(|limit| Some(limit) >= page.shape.count)
        }
        _ => true,
    };
    let whole = || match target.node() {
        Some(node) => Data::whole(tree, node, request.room, 0),
        None => Data::all(tree, None, kind, request.room, 0),
    };
    let data = match (wants_all.then(whole).flatten(), target.node()) {
        (Some(data), _) => data,
        (None, Some(node)) if !kind.is_container() => {
            characters(&node.content(), request, &mut page)
        }
        (None, _) => items(tree, target, request, &mut page, cx)?,
    };
    Ok((page, data))
}

fn characters(text: &str, request: PageRequest, page: &mut Page) -> Data {
    let mut used = 0;
    let fits = |c: &char| {
        let is_first = used == 0;
        used += if c.is_ascii_control() || matches!(c, '"' | '\\') { 6 } else { c.len_utf8() };
        is_first || used <= request.room
    };
    let wanted = text.chars().skip(request.offset).take(request.limit.unwrap_or(usize::MAX));
    let (part, total) = (String::from_iter(wanted.take_while(fits)), text.chars().count());
    (page.shape.count, page.offset) = (Some(total), Some(request.offset));
    page.next_offset = request.next(part.chars().count(), total);
    Data::of(part)
}

fn items(
    tree: &Tree,
    target: &Target,
    request: PageRequest,
    page: &mut Page,
    cx: &Context,
) -> Result<Data> {
    let (outer, mut members, mut used) = (target.pointer(tree), Vec::new(), 0);
    let wanted = tree.items_from(target.node(), request.offset);
    for item in wanted.take(request.limit.unwrap_or(USUAL_ITEMS)) {
        cx.cancel.check()?;
        let Item { key, value } = &item;
        let key = key.as_ref().map(Node::content);
        let (key, is_cut) = match key.as_deref().map(pointer::short_key).transpose() {
            Ok(key) => (key.map(str::to_owned), false),
            Err(cut) => (Some(cut), true),
        };
        // A value is elided only if it would not fit on a page of its own. One that merely does not
        // fit in the rest of this page ends the page.
        let (data, elided) = match Data::whole(tree, value, request.room, 1) {
            Some(data) => (data, is_cut),
            None => (Data::stand_in(&Shape::of(tree, value), value.kind()), true),
        };
        let elided =
            elided.then(|| pointer::join(&outer, &item, || request.offset + members.len()));
        used += overhead(key.as_deref()) + data.json.len() + elided.as_ref().map_or(0, String::len);
        if used > request.room && !members.is_empty() {
            break;
        }
        page.elided.extend(elided);
        members.push((key, data));
    }
    page.offset = Some(request.offset);
    page.next_offset = request.next(members.len(), page.shape.count.unwrap_or(0));
    Ok(Data::container(target.kind(tree), members))
}
