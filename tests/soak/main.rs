//! Random operations against a model.

#![cfg(feature = "cli")]
