//! Keys that repeat across the blocks of a large object.
//!
//! Blocks keep their keys' hashes. Equal hashes are checked against the text, so the answer is exact,
//! and after an edit only the hashes that came or went are looked at.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use super::Pages;
use super::block::Keys;
use crate::lang::json::syntax::{string_content, string_end};
use crate::limits::{Cancel, Cancelled};
use crate::text::scan::next_string_stop;
use crate::text::{Span, Text};

/// Past this many changed hashes, it is quicker to go over the whole object.
const MANY_HASHES: usize = 4096;
/// The most keys that are compared at once, which bounds the memory that it takes.
const BATCH_KEYS: usize = 128 * 1024;

/// Seeded at random, so that no file can be made to collide.
#[derive(Clone, Default)]
pub struct KeyHasher(foldhash::fast::RandomState);

impl KeyHasher {
    /// The hash of what the key at `span` says, unless it is not a well-formed string, or is
    /// `"//"`, which files such as `package.json` repeat as a comment.
    #[inline(always)]
    pub fn hash(&self, text: &str, span: Span) -> Option<u32> {
        let bytes = text.as_bytes();
        let [b'"', inner @ .., b'"'] = bytes.get(span.clone())? else { return None };
        let mut hasher = self.0.build_hasher();
        if inner == b"//" {
            return None;
        } else if next_string_stop(bytes, span.start + 1) + 1 == span.end {
            hasher.write(inner);
        } else if string_end(bytes, span.start) == (span.end, None) {
            hasher.write(string_content(&text[span]).as_bytes());
        } else {
            return None;
        }
        Some((hasher.finish() >> 32) as u32)
    }
}

/// The key that starts at `start`, with its quotes.
pub fn written_key(text: &Text, start: usize) -> Cow<'_, str> {
    let mut len = 64;
    loop {
        let window = text.slice(start..start + len);
        match (string_end(window.as_bytes(), 0), window) {
            ((end, None), Cow::Borrowed(window)) => return window[..end].into(),
            ((end, None), window) => return window[..end].to_owned().into(),
            (_, window) if start + len >= text.len() => return window,
            _ => len *= 4,
        }
    }
}

/// Blocks that took the place of others.
pub struct Region {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// A container that lies in several blocks.
struct Object {
    level: usize,
    /// From the block that opens it to the one that closes it.
    blocks: Range<usize>,
}

impl Object {
    /// The container at `level` that is open where `block` starts.
    fn around(pages: &Pages, block: usize, level: usize) -> Object {
        let first = pages.reaching(0..block, level - 1).next_back().map_or(0, |(at, _)| at);
        let last = pages.reaching(block..pages.len(), level - 1).next();
        Object { level, blocks: first..last.map_or(pages.len(), |(at, _)| at + 1) }
    }

    /// Its keys in the blocks of `within` that may have `hash`.
    fn keys<'a>(
        &self,
        pages: &'a Pages,
        within: &Range<usize>,
        hash: Option<u32>,
    ) -> impl Iterator<Item = (usize, &'a Keys)> {
        let blocks = self.blocks.start.max(within.start)..self.blocks.end.min(within.end);
        pages.with_key(blocks, hash).filter_map(|(at, block)| {
            Some((at, block.share(self.level, at == self.blocks.start)?.keys.as_deref()?))
        })
    }

    fn spans(&self, blocks: &Range<usize>) -> bool {
        self.blocks.start < blocks.start && blocks.end < self.blocks.end
    }
}

/// Brings the repeats up to date in `new`, which is `old` with `regions` replaced.
pub fn update(
    old: &Pages,
    new: &mut Pages,
    regions: &[Region],
    text: &Text,
    cancel: &Cancel,
) -> Result<(), Cancelled> {
    // By each object's first block and level.
    let mut work: BTreeMap<(usize, usize), (Hashes, Revised)> = BTreeMap::new();
    for region in regions {
        let mut note = |object: Object, before: Option<Object>| {
            let before =
                before.filter(|before| before.spans(&region.old) == object.spans(&region.new));
            let (hashes, carried) = work
                .entry((object.blocks.start, object.level))
                .or_insert((Some(Vec::new()), Revised::new()));
            let changed = before
                .map(|before| changed_hashes((old, &before), (new, &object), region, carried));
            *hashes = hashes.take().zip(changed).map(|(some, more)| [some, more].concat());
        };
        let low =
            |pages: &Pages, blocks: &Range<usize>| blocks.clone().map(|at| pages.get(at).low).min();
        let low = low(old, &region.old).min(low(new, &region.new)).unwrap_or(0);
        for level in low.max(1)..=new.get(region.new.start).entry.depth() {
            let before = Object::around(old, region.old.start, level);
            note(Object::around(new, region.new.start, level), Some(before));
        }
        for at in region.new.clone() {
            cancel.check()?;
            for level in new.get(at).low + 1..=new.get(at).exit_depth() {
                let object = Object::around(new, at + 1, level);
                let runs_on = object.blocks.end > region.new.end;
                note(object, runs_on.then(|| Object::around(old, region.old.end, level)));
            }
        }
    }
    let (doubts, carried): (Vec<_>, Vec<_>) =
        work.into_iter().map(|(name, (hashes, carried))| ((name, hashes), (name, carried))).unzip();
    revise(new, carried);
    let rechecked = doubts.into_iter().map(|((first, level), hashes)| {
        let object = Object::around(new, first + 1, level);
        Ok(((first, level), recheck(new, &object, hashes, text, cancel)?))
    });
    let rechecked = rechecked.collect::<Result<_, _>>()?;
    revise(new, rechecked);
    Ok(())
}

/// The hashes in a region whose keys may have become repeats, or ceased to be.
///
/// The repeats that stay as they were go to `carried`.
fn changed_hashes(
    old: (&Pages, &Object),
    new: (&Pages, &Object),
    region: &Region,
    carried: &mut Revised,
) -> Vec<u32> {
    let hashes = |(pages, object): (&Pages, &Object), blocks| {
        let shares: Vec<_> =
            object.keys(pages, blocks, None).map(|(_, keys)| &*keys.hashes).collect();
        let mut hashes = shares.concat();
        hashes.sort();
        hashes
    };
    let (before, after) = (hashes(old, &region.old), hashes(new, &region.new));
    // New blocks start with no repeats. An old one is still that, if it is the only key of its hash.
    let is_alone = |all: &[u32], hash| {
        all[all.partition_point(|&other| other < hash)..]
            .iter()
            .take_while(|&&other| other == hash)
            .count()
            == 1
    };
    let repeats = old.1.keys(old.0, &region.old, None);
    let repeats =
        repeats.flat_map(|(_, keys)| keys.repeats.iter().map(|&at| keys.hashes[usize::from(at)]));
    let (kept, mut changed): (Vec<u32>, Vec<u32>) =
        repeats.partition(|&hash| is_alone(&before, hash) && is_alone(&after, hash));
    for (block, keys) in new.1.keys(new.0, &region.new, None).filter(|_| !kept.is_empty()) {
        let places = kept.iter().filter_map(|hash| keys.hashes.binary_search(hash).ok());
        carried.insert(block, places.map(|at| at as u16).collect());
    }
    let (mut before, mut after) = (&before[..], &after[..]);
    loop {
        (before, after) = match (before, after) {
            ([a, before @ ..], [b, after @ ..]) if a == b => (before, after),
            ([a, rest @ ..], [b, ..]) if a < b => {
                changed.push(*a);
                (rest, after)
            }
            ([_, ..], [b, rest @ ..]) => {
                changed.push(*b);
                (before, rest)
            }
            _ => return [&changed[..], before, after].concat(),
        };
    }
}

/// Some of one block's keys: the block, its share of the object, and their places in that.
type Run<'a> = (usize, &'a Keys, Range<usize>);

/// The hashes to look at again, or `None` for all.
type Hashes = Option<Vec<u32>>;

/// The new lists of repeats, by block.
type Revised = BTreeMap<usize, Vec<u16>>;

/// Decides afresh which of an object's keys with these hashes are repeats.
fn recheck(
    pages: &Pages,
    object: &Object,
    hashes: Hashes,
    text: &Text,
    cancel: &Cancel,
) -> Result<Revised, Cancelled> {
    let mut revised = Revised::new();
    if let Some(mut hashes) = hashes.filter(|hashes| hashes.len() <= MANY_HASHES) {
        hashes.sort_unstable();
        hashes.dedup();
        for hash in hashes {
            let runs = object.keys(pages, &object.blocks, Some(hash)).map(|(block, keys)| {
                let from = keys.hashes.partition_point(|&other| other < hash);
                (block, keys, up_to(keys, from, hash))
            });
            judge(&Vec::from_iter(runs), pages, text, &mut revised, cancel)?;
        }
    } else {
        let runs =
            object.keys(pages, &object.blocks, None).map(|(block, keys)| (block, keys, 0..0));
        let mut runs = Vec::from_iter(runs);
        let batches = runs.iter().map(|run| run.1.hashes.len()).sum::<usize>().div_ceil(BATCH_KEYS);
        for batch in 1..=batches as u64 {
            let last = ((batch << 32) / batches as u64 - 1) as u32;
            runs.iter_mut().for_each(|(_, keys, places)| *places = up_to(keys, places.end, last));
            judge(&runs, pages, text, &mut revised, cancel)?;
        }
    }
    Ok(revised)
}

/// Gives objects, named by their first block and level, their new lists of repeats.
///
/// A block may hold a share of a thousand objects, so it is copied once for them all.
fn revise(pages: &mut Pages, objects: Vec<((usize, usize), Revised)>) {
    let mut blocks: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for ((first, level), revised) in objects {
        for (at, repeats) in revised {
            blocks.entry(at).or_default().push((level, at == first, repeats));
        }
    }
    for (at, shares) in blocks {
        let mut block = pages.get(at).clone();
        for (level, opens, repeats) in shares {
            if let Some(keys) = block.keys_mut(level, opens) {
                keys.repeats = repeats;
            }
        }
        pages.splice(at..at + 1, vec![block]);
    }
}

/// The places from `from` on whose hash is at most `last`.
fn up_to(keys: &Keys, from: usize, last: u32) -> Range<usize> {
    from..from + keys.hashes[from..].iter().take_while(|&&hash| hash <= last).count()
}

/// Finds the repeats among `runs`, which hold all of an object's keys that have certain hashes.
fn judge(
    runs: &[Run<'_>],
    pages: &Pages,
    text: &Text,
    revised: &mut Revised,
    cancel: &Cancel,
) -> Result<(), Cancelled> {
    for (block, keys, places) in runs {
        let is_judged = |at: &u16| places.contains(&usize::from(*at));
        if !places.is_empty() && keys.repeats.iter().any(is_judged) {
            revised
                .entry(*block)
                .or_insert_with(|| keys.repeats.clone())
                .retain(|at| !is_judged(at));
        }
    }
    for alike in suspects(runs).chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
        cancel.check()?;
        let mut distinct: Vec<String> = Vec::new();
        for &(_, run, at) in alike {
            let (block, keys, _) = &runs[run as usize];
            let written =
                written_key(text, pages.start(*block) + usize::from(keys.offsets[usize::from(at)]));
            let content = string_content(&written);
            if distinct.iter().any(|other| *other == content) {
                revised.entry(*block).or_insert_with(|| keys.repeats.clone()).push(at);
            } else {
                distinct.push(content.into_owned());
            }
        }
    }
    Ok(())
}

/// The keys whose hash may occur twice, in order, each as its hash, its run and its place there.
fn suspects(runs: &[Run<'_>]) -> Vec<(u32, u32, u16)> {
    let count: usize = runs.iter().map(|(_, _, places)| places.len()).sum();
    // Each word holds two bits for 32 hashes: seen once, and seen again.
    let mut seen = vec![0u64; (count / 2).next_power_of_two()];
    let mask = seen.len() - 1;
    let slot = |hash: u32| ((hash >> 5) as usize & mask, 1u64 << (hash & 31));
    for (_, keys, places) in runs {
        for &hash in &keys.hashes[places.clone()] {
            let (word, bit) = slot(hash);
            seen[word] |= (seen[word] & bit) << 32 | bit;
        }
    }
    let mut suspects = Vec::new();
    for (run, (_, keys, places)) in runs.iter().enumerate() {
        for (at, &hash) in places.clone().zip(&keys.hashes[places.clone()]) {
            let (word, bit) = slot(hash);
            if seen[word] >> 32 & bit != 0 {
                suspects.push((hash, run as u32, at as u16));
            }
        }
    }
    suspects.sort_unstable();
    suspects
}
