//! Finding the schemas that apply to a document, and loading them.
