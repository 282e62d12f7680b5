//! `context-preview` and `skill-toggle`.
