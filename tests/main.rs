//! The one integration target: the binaries in a sandbox and, with `real-hosts`, inside OpenCode.

mod commands;
#[cfg(feature = "real-hosts")]
mod hosts;
mod properties;
