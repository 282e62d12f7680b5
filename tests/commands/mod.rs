//! The binaries in a sandbox, with no OpenCode.

pub mod doctor;
pub mod setup;
