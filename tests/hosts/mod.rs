//! Tests that start the real OpenCode 1 and 2.

mod setup;
mod stock;
