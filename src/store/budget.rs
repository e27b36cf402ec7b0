//! Counts the open documents and their bytes, and checks them against the three document limits.

use crate::limits::{Limits, Size};

/// A document does not fit. Each message completes a sentence that starts with the file's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it is")]
pub enum OverBudget {
    #[error("is {}, over the {limit} limit for one document", size.beside(*limit))]
    Document { size: Size, limit: Size },
    #[error("is {size}, which takes the open documents over their {limit} limit")]
    AllDocuments { size: Size, limit: Size },
    #[error("({size}) would be one more than the limit of {limit} open documents")]
    Count { size: Size, limit: usize },
}

impl OverBudget {
    /// The stable name of this kind of refusal.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Document { .. } => "lsp_document_too_large",
            Self::AllDocuments { .. } => "lsp_open_documents_too_large",
            Self::Count { .. } => "lsp_too_many_documents",
        }
    }

    /// The flag that raises the limit.
    pub fn flag(&self) -> &'static str {
        match self {
            Self::Document { .. } => "--max-document-bytes",
            Self::AllDocuments { .. } => "--max-open-document-bytes",
            Self::Count { .. } => "--max-open-documents",
        }
    }
}

/// What the open documents use.
#[derive(Clone, Debug)]
pub struct DocumentBudget {
    limits: Limits,
    documents: usize,
    bytes: usize,
}

impl DocumentBudget {
    /// A budget with nothing in use.
    pub fn new(limits: &Limits) -> Self {
        DocumentBudget { limits: limits.clone(), documents: 0, bytes: 0 }
    }

    /// The documents that are counted.
    pub fn documents(&self) -> usize {
        self.documents
    }

    /// The bytes of their text.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Checks that a document of `bytes` is not too large by itself.
    ///
    /// # Errors
    /// With the limit for one document.
    pub fn check_size(&self, bytes: usize) -> Result<(), OverBudget> {
        let (size, limit) = (Size::of(bytes), Size::of(self.limits.max_document_bytes));
        if size.0 > limit.0 { Err(OverBudget::Document { size, limit }) } else { Ok(()) }
    }

    /// Checks that a document of `new` bytes fits. `old` is the size of the text that it replaces,
    /// if any.
    ///
    /// # Errors
    /// With the limit that it would cross.
    pub fn check(&self, old: Option<usize>, new: usize) -> Result<(), OverBudget> {
        let Limits { max_document_bytes, max_open_document_bytes, max_open_documents, .. } =
            self.limits;
        let size = Size::of(new);
        // If both limits are exceeded, report the smaller one.
        if max_document_bytes <= max_open_document_bytes {
            self.check_size(new)?;
        }
        if new > max_open_document_bytes - (self.bytes - old.unwrap_or(0)) {
            Err(OverBudget::AllDocuments { size, limit: Size::of(max_open_document_bytes) })
        } else if old.is_none() && self.documents >= max_open_documents {
            Err(OverBudget::Count { size, limit: max_open_documents })
        } else {
            Ok(())
        }
    }

    /// Counts a document that went from `old` bytes to `new`, where `None` means not open.
    pub fn record(&mut self, old: Option<usize>, new: Option<usize>) {
        self.documents = self.documents + usize::from(new.is_some()) - usize::from(old.is_some());
        self.bytes = self.bytes + new.unwrap_or(0) - old.unwrap_or(0);
    }
}
