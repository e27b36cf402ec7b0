//! The unit of work: a whole file, or a batch of a long JSON Lines file.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::inputs::{Input, Origin};
use super::ordered;
use crate::cli::system;
use crate::lang::Document;
use crate::limits::Limits;
use crate::workspace::names;
use crate::workspace::source::{self, Batch, Batches, Charset, ReadError};

/// JSON Lines up to this size is read whole, by a worker.
const WHOLE_LINES_BYTES: usize = 1 << 20;
/// The batches that are held at once, unless one alone is larger.
const STREAM_BYTES: usize = 4 << 20;
/// The least that a piece counts for, since its report is held too.
const MIN_SHARES: usize = 4;

enum Content {
    Whole,
    Lines(Batch),
    Failed(ReadError),
}

pub struct Piece {
    pub place: Place,
    content: Content,
}

/// Which part of which input a piece is.
#[derive(Clone)]
pub struct Place {
    pub input: Arc<Input>,
    pub is_first: bool,
    pub is_last: bool,
    /// Its size, for showing progress.
    pub bytes: u64,
    is_abandoned: Option<Arc<AtomicBool>>,
}

impl Place {
    /// Has no more of the input read. A few pieces may follow, and the last one still says so.
    pub fn abandon(&self) {
        self.is_abandoned.iter().for_each(|flag| flag.store(true, Relaxed));
    }
}

fn open(input: &Input) -> Result<Box<dyn Read + Send>, ReadError> {
    match &input.origin {
        Origin::Stdin => Ok(Box::new(io::stdin())),
        Origin::File(_) => Ok(Box::new(File::open(&input.path)?)),
        Origin::Nowhere(error) => Err(error.clone()),
    }
}

impl Piece {
    /// The pieces of an input, of which there is at least one.
    pub fn all(input: Input, limits: &Limits) -> Box<dyn Iterator<Item = Piece> + Send> {
        let (input, limit) = (Arc::new(input), limits.max_document_bytes);
        let bytes = input.size().unwrap_or(0);
        // A byte that cannot be decoded takes three in the text.
        let is_short = input.size().is_some() && bytes <= WHOLE_LINES_BYTES.min(limit / 3) as u64;
        let mut place = Place { input, is_first: true, is_last: true, bytes, is_abandoned: None };
        let only = |place, content| Box::new(std::iter::once(Piece { place, content }));
        if is_short || place.input.language_id != names::LINES {
            return only(place, Content::Whole);
        }
        let mut batches = match open(&place.input).and_then(|file| Batches::new(file, limit)) {
            Ok(batches) => batches,
            Err(error) => return only(place, Content::Failed(error)),
        };
        let is_abandoned = place.is_abandoned.insert(Arc::default()).clone();
        place.is_last = false;
        Box::new(std::iter::from_fn(move || {
            let batch = if place.is_last { return None } else { batches.next()? };
            place.bytes = batch.as_ref().map_or(0, |batch| batch.bytes.len() as u64);
            place.is_last =
                batch.as_ref().map_or(true, |it| it.is_last) || is_abandoned.load(Relaxed);
            let content = batch.map_or_else(Content::Failed, Content::Lines);
            let piece = Piece { place: place.clone(), content };
            place.is_first = false;
            Some(piece)
        }))
    }

    /// Its part of the memory that the pieces in progress may take.
    pub fn shares(&self, limits: &Limits) -> usize {
        let budget =
            if self.batch().is_some() { STREAM_BYTES } else { limits.max_open_document_bytes };
        let share = (budget / ordered::SHARES).max(1) as u64;
        (self.place.bytes.div_ceil(share).min(ordered::SHARES as u64) as usize).max(MIN_SHARES)
    }

    pub fn batch(&self) -> Option<&Batch> {
        match &self.content {
            Content::Lines(batch) => Some(batch),
            _ => None,
        }
    }

    /// Reads it as a document. A batch gets `lead` in front, to stand for the lines before it.
    pub fn read(self, lead: &str, limits: &Limits) -> Result<(Document, Charset), ReadError> {
        let input = &self.place.input;
        let (text, charset) = match self.content {
            Content::Whole => {
                let size = input.size().filter(|&size| size <= limits.max_document_bytes as u64);
                let _room = system::prepare_heap(size.unwrap_or(0));
                source::read(open(input)?, input.size(), limits.max_document_bytes)?
            }
            Content::Lines(batch) => (batch.text(lead), batch.charset),
            Content::Failed(error) => return Err(error),
        };
        let mut doc = Document::new(input.uri.clone(), input.language_id, text);
        doc.is_language_chosen = input.is_language_chosen;
        Ok((doc, charset))
    }
}
