//! `token-usage`: what sessions have used and cost, live and over all of history.

pub mod render;
pub mod report;
pub mod spend;
