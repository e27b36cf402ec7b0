//! A tree of values together with the JSON index under it.

use std::ops::Deref;
use std::sync::Arc;

use super::index::Index;
use crate::text::Text;
use crate::values::Tree;

pub struct JsonTree {
    pub index: Arc<Index>,
    tree: Tree,
}

impl JsonTree {
    pub fn new(index: Arc<Index>, text: &Text) -> Self {
        JsonTree { tree: Tree::new(index.clone(), text.clone()), index }
    }
}

impl Deref for JsonTree {
    type Target = Tree;

    fn deref(&self) -> &Tree {
        &self.tree
    }
}
