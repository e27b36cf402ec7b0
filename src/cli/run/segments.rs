//! The unit of work: a whole file, or a batch of a long JSON Lines file.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::inputs::{Input, InputSource};
use super::ordered;
use crate::cli::system;
use crate::lang::Document;
use crate::limits::Limits;
use crate::workspace::source::{self, Batch, Batches, Charset, ReadError};

/// JSON Lines up to this size is read whole, by a worker.
const WHOLE_LINES_BYTES: usize = 1 << 20;
/// The total size of the batches in memory at once, unless a single batch is larger.
const STREAM_BYTES: usize = 4 << 20;
/// The minimum weight of a segment, since even a tiny one has a result that is held in memory.
const MIN_WEIGHT: usize = 4;

enum SegmentContent {
    Whole,
    Lines(Batch),
    Failed(ReadError),
}

pub struct Segment {
    pub info: SegmentInfo,
    content: SegmentContent,
}

/// Identifies a segment: its input, and its position in that input.
#[derive(Clone)]
pub struct SegmentInfo {
    pub input: Arc<Input>,
    pub is_first: bool,
    pub is_last: bool,
    /// Its size, for showing progress.
    pub bytes: u64,
    is_abandoned: Option<Arc<AtomicBool>>,
}

impl SegmentInfo {
    /// The file's name for an error message, with the starting line if this is a later batch.
    pub fn location(&self, lines_before: usize) -> String {
        let name = self.input.name();
        if self.is_first { name } else { format!("{name}:{}", lines_before + 1) }
    }

    /// Stops reading the input. A few more segments may arrive, and the final one still has
    /// `is_last` set.
    pub fn abandon(&self) {
        self.is_abandoned.iter().for_each(|flag| flag.store(true, Relaxed));
    }
}

fn open(input: &Input) -> Result<Box<dyn Read + Send>, ReadError> {
    match &input.source {
        InputSource::Stdin => Ok(Box::new(io::stdin())),
        InputSource::File(_) => Ok(Box::new(File::open(&input.path)?)),
        InputSource::Unreadable(error) => Err(error.clone()),
    }
}

impl Segment {
    /// Splits an input into segments. There is always at least one.
    pub fn all(input: Input, limits: &Limits) -> Box<dyn Iterator<Item = Segment> + Send> {
        let input = Arc::new(input);
        let limit = limits.max_document_bytes;
        let bytes = input.size().unwrap_or(0);
        // A byte that cannot be decoded takes three in the text.
        let is_short = input.size().is_some() && bytes <= WHOLE_LINES_BYTES.min(limit / 3) as u64;
        let mut info =
            SegmentInfo { input, is_first: true, is_last: true, bytes, is_abandoned: None };
        let only = |info, content| Box::new(std::iter::once(Segment { info, content }));
        if is_short || !info.input.file_type.has_line_records() {
            return only(info, SegmentContent::Whole);
        }
        let mut batches = match open(&info.input).and_then(|file| Batches::new(file, limit)) {
            Ok(batches) => batches,
            Err(error) => return only(info, SegmentContent::Failed(error)),
        };
        let is_abandoned = info.is_abandoned.insert(Arc::default()).clone();
        info.is_last = false;
        Box::new(std::iter::from_fn(move || {
            let batch = if info.is_last { return None } else { batches.next()? };
            info.bytes = batch.as_ref().map_or(0, |batch| batch.bytes.len() as u64);
            info.is_last =
                batch.as_ref().map_or(true, |it| it.is_last) || is_abandoned.load(Relaxed);
            let content = batch.map_or_else(SegmentContent::Failed, SegmentContent::Lines);
            let segment = Segment { info: info.clone(), content };
            info.is_first = false;
            Some(segment)
        }))
    }

    /// The segment's share of the memory for segments in progress, out of [`ordered::MAX_WEIGHT`].
    pub fn weight(&self, limits: &Limits) -> usize {
        let budget =
            if self.batch().is_some() { STREAM_BYTES } else { limits.max_open_document_bytes };
        let bytes_per_unit = (budget / ordered::MAX_WEIGHT).max(1) as u64;
        (self.info.bytes.div_ceil(bytes_per_unit).min(ordered::MAX_WEIGHT as u64) as usize)
            .max(MIN_WEIGHT)
    }

    pub fn batch(&self) -> Option<&Batch> {
        match &self.content {
            SegmentContent::Lines(batch) => Some(batch),
            _ => None,
        }
    }

    /// Reads the segment as a document. For a batch, `prefix` is prepended in place of the earlier
    /// lines.
    pub fn read(self, prefix: &str, limits: &Limits) -> Result<(Document, Charset), ReadError> {
        let input = &self.info.input;
        let (text, charset) = match self.content {
            SegmentContent::Whole => {
                let size = input.size().filter(|&size| size <= limits.max_document_bytes as u64);
                let _reserved = system::prepare_heap(size.unwrap_or(0));
                source::read(open(input)?, input.size(), limits.max_document_bytes)?
            }
            SegmentContent::Lines(batch) => (batch.text(prefix), batch.charset),
            SegmentContent::Failed(error) => return Err(error),
        };
        Ok((Document::of_type(input.uri.clone(), input.file_type, text), charset))
    }
}
