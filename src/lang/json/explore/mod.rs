//! Reading a document by JSON Pointer, a page at a time.
