//! Where a project's state is kept. The folder and the names are those of the original plugin.

use std::path::{Path, PathBuf};

use ctxbelt_core::Context;
use sha2::{Digest, Sha256};

/// `<hash of root>.<extension>` in the cache folder.
pub fn state_file(context: &Context, root: &Path, extension: &str) -> PathBuf {
    state_folder(context).join(format!("{}.{extension}", short_hash(root.as_os_str().as_encoded_bytes())))
}

pub fn state_folder(context: &Context) -> PathBuf {
    match context.variable("OPENCODE_CONTEXT_PREVIEW_CACHE_DIR") {
        Some(chosen) => context.resolve(&context.directory, chosen),
        None => context.cache_home.join("opencode/context-preview"),
    }
}

/// The first 24 hex digits of the SHA-256.
pub fn short_hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_hash_is_the_start_of_sha256() {
        assert_eq!(super::short_hash(b"abc"), "ba7816bf8f01cfea414140de");
    }
}
