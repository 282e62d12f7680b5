//! The binaries in a sandbox, with no OpenCode.

pub mod advise;
pub mod doctor;
mod fixed_cost;
pub mod likecodex_arrival;
mod mcp;
mod mdtracker;
mod micromanager;
mod preview;
pub mod setup;
mod toggle;
mod usage_history;
mod usage_store;
