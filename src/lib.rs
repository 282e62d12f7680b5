//! The `ctxbelt` command: setup, doctor and uninstall.
