//! Finds the likely spellings of an unknown name, in a time that does not grow with the project.
//!
//! The names are sorted twice: by their start and by their end. A typing mistake leaves the start or
//! the end of a name intact, so the intended name lies near the misspelt one in one of those orders.

use crate::gwdk::steps;
use crate::lang::spelling::Sketch;

/// How many names are looked at on each side of a word, in each order. A list of up to this many is
/// therefore searched completely.
const WINDOW: usize = 128;
/// The most names that go on to the full comparison, which is far slower than that of sketches.
const MAX_CANDIDATES: usize = 48;
/// The most edits that lie between a name and a suggestion for it.
const MAX_EDITS: usize = 2;

pub struct NameList {
    names: Vec<(Box<str>, Sketch)>,
    /// The indexes of the names, sorted by [`sort_key`] forwards and backwards.
    orders: [Vec<usize>; 2],
}

/// The first or the last bytes of a name, in lower case.
fn sort_key(name: &str, is_backwards: bool) -> [u8; 32] {
    let bytes = name.as_bytes();
    std::array::from_fn(|index| {
        let index = if is_backwards { bytes.len().wrapping_sub(index + 1) } else { index };
        bytes.get(index).map_or(0, u8::to_ascii_lowercase)
    })
}

impl NameList {
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> NameList {
        let mut names = Vec::from_iter(names.inspect(|_| steps::step()));
        steps::sort_by_key(&mut names, |&name| name);
        names.dedup();
        let orders = [false, true].map(|is_backwards| {
            let keys = names.iter().inspect(|_| steps::step()).map(|it| sort_key(it, is_backwards));
            let mut keys = Vec::from_iter(keys.enumerate());
            steps::sort_by_key(&mut keys, |&(_, key)| key);
            keys.iter().map(|&(index, _)| index).collect()
        });
        let names = names.iter().inspect(|_| steps::step()).map(|&it| (it.into(), Sketch::of(it)));
        NameList { names: names.collect(), orders }
    }

    /// The names that `word` may be a misspelling of, with its nearest neighbours first.
    pub fn candidates(&self, word: &str) -> impl Iterator<Item = &str> {
        let positions = [false, true].map(|is_backwards| {
            let order = &self.orders[usize::from(is_backwards)];
            let key = sort_key(word, is_backwards);
            (order, order.partition_point(|&it| sort_key(&self.names[it].0, is_backwards) < key))
        });
        let neighbours = (0..WINDOW.min(self.names.len())).flat_map(move |distance| {
            steps::step();
            positions.map(|(order, at)| {
                [at + distance, at.wrapping_sub(distance + 1)].map(|at| order.get(at))
            })
        });
        let sketch = Sketch::of(word);
        let names = neighbours.flatten().flatten().map(|&index| &self.names[index]);
        names
            .filter(move |it| sketch.is_near(it.1, MAX_EDITS))
            .map(|it| &*it.0)
            .take(MAX_CANDIDATES)
    }
}
