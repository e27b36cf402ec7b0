//! JSON Pointers: resolves a pointer to the items along its path, and builds the pointer for an
//! item.

use percent_encoding::percent_decode_str;
use referencing::{parse_index, unescape_segment};

use crate::lang::{Context, Failure, Result};
use crate::schema::is_pointer;
use crate::text::clip;
use crate::values::{Item, Node, Tree, Type, count_items};

/// The most steps in a pointer, whatever the document's depth.
const MAX_STEPS: usize = 4096;
/// A longer key is truncated in the pointers that are returned.
const KEY_BYTES: usize = 4096;
const QUOTED_CHARS: usize = 120;
const KEYS_NAMED: usize = 12;

/// The keys and indices of a pointer, which may be written as a URI fragment.
pub fn steps(written: &str) -> Result<Vec<String>> {
    let fragment = written.strip_prefix('#').map(|it| percent_decode_str(it).decode_utf8_lossy());
    let pointer = fragment.as_deref().unwrap_or(written);
    if !is_pointer(pointer) {
        return Err(Failure::Declined(
            "This is not a JSON Pointer. Write \"\" for the whole document, or put / before each \
             key or index, as in \"/items/0/name\". In a key, write ~ as ~0 and / as ~1."
                .into(),
        ));
    }
    let steps = pointer.split('/').skip(1);
    if steps.clone().nth(MAX_STEPS).is_some() {
        return Err(Failure::Declined(format!("A pointer may have at most {MAX_STEPS} steps.")));
    }
    Ok(steps.map(|step| unescape_segment(step).into()).collect())
}

/// The key itself or, if it is too long to return, `Err` with a truncated form.
pub fn short_key(key: &str) -> Result<&str, String> {
    let end = key.floor_char_boundary(KEY_BYTES);
    if end == key.len() { Ok(key) } else { Err(format!("{}…", &key[..end])) }
}

/// The pointer to an item, given the pointer to its container and its index there.
pub fn join(outer: &str, item: &Item, position: impl FnOnce() -> usize) -> String {
    let Some(key) = item.key.as_ref().map(Node::content) else {
        return format!("{outer}/{}", position());
    };
    let key = short_key(&key).map_or_else(|cut| cut, str::to_owned);
    format!("{outer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// A value in a document, as the items on the path from the root to it.
///
/// An empty path means the implicit array of records in JSON Lines. In other documents it means
/// that there is no value.
pub struct Target(pub Vec<Item>);

impl Target {
    /// The value that `steps` lead to. If there is none, the error explains why.
    pub fn find(tree: &Tree, steps: &[String], cx: &Context) -> Result<Target> {
        match Target::nearest(tree, steps, cx)? {
            (target, _) if target.kind(tree) == Type::Missing && target.0.is_empty() => {
                Err(Failure::Declined("The file holds no JSON value.".into()))
            }
            (target, [step, ..]) => Err(Failure::Declined(target.missing_step_message(tree, step))),
            (target, []) => Ok(target),
        }
    }

    /// The last value that `steps` lead to, and the steps that could not be taken.
    pub fn nearest<'s>(
        tree: &Tree,
        mut steps: &'s [String],
        cx: &Context,
    ) -> Result<(Target, &'s [String])> {
        let root = tree.items(None).take(usize::from(!tree.has_records()));
        let mut target = Target(root.collect());
        while let [step, rest @ ..] = steps {
            cx.cancel.check()?;
            let item = match (target.kind(tree), target.node()) {
                (Type::Array, array) => {
                    parse_index(step).and_then(|at| tree.items_from(array, at).next())
                }
                (Type::Object, Some(object)) => tree.member(object, step),
                _ => None,
            };
            let Some(item) = item else { break };
            target.0.push(item);
            steps = rest;
        }
        Ok((target, steps))
    }

    pub fn node(&self) -> Option<&Node> {
        self.0.last().map(|item| &item.value)
    }

    pub fn kind(&self, tree: &Tree) -> Type {
        let whole = if tree.has_records() { Type::Array } else { Type::Missing };
        self.node().map_or(whole, Node::kind)
    }

    /// How many items it has, if it is a container.
    pub fn len(&self, tree: &Tree) -> usize {
        self.node().map_or_else(|| tree.roots(), |node| tree.len(node))
    }

    pub fn pointer(&self, tree: &Tree) -> String {
        let items = self.0.iter().skip(usize::from(!tree.has_records()));
        items.fold(String::new(), |outer, item| join(&outer, item, || tree.position(item)))
    }

    /// A message that explains why this value has no item `step`, and what it does have.
    fn missing_step_message(&self, tree: &Tree, step: &str) -> String {
        let quoted = |text: &str| format!("\"{}\"", clip(text, QUOTED_CHARS));
        let (at, wanted, kind) = (quoted(&self.pointer(tree)), quoted(step), self.kind(tree));
        if step.is_empty() && at == "\"\"" {
            return "\"/\" means a key that is empty. For the whole document, write \"\".".into();
        } else if !kind.is_container() {
            return format!("The value at {at} is no object or array, so it has no {wanted}.");
        }
        let len = self.len(tree);
        let size = count_items(kind, len);
        if kind == Type::Array {
            return format!("The array at {at} has {size}, counted from 0, and no item {wanted}.");
        }
        let keys = tree.items(self.node()).take(KEYS_NAMED).map(|it| quoted(&it.first().content()));
        let keys =
            keys.chain((len > KEYS_NAMED).then(|| "…".into())).collect::<Vec<_>>().join(", ");
        let colon = if len > 0 { ": " } else { "" };
        format!("The object at {at} has no key {wanted}. It has {size}{colon}{keys}.")
    }
}

/// The pointer of the value that holds an offset, unless none does or it is too long to be of use.
pub fn at_offset(tree: &Tree, offset: usize) -> Option<String> {
    const MAX_POINTER_STEPS: usize = 64;
    const MAX_POINTER_BYTES: usize = 8192;
    let offset = tree.offset_near(offset)?;
    tree.token_at(offset).filter(|token| token.depth() <= MAX_POINTER_STEPS)?;
    let path = Some(tree.path(offset)).filter(|path| !path.is_empty())?;
    Some(Target(path).pointer(tree)).filter(|pointer| pointer.len() <= MAX_POINTER_BYTES)
}
