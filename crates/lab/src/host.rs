//! The pinned OpenCode releases and the ripgrep they need: which they are, and where `cargo xtask test` puts them.

use std::env::consts::{ARCH, OS};
use std::path::PathBuf;

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    One,
    Two,
}

impl Host {
    pub const ALL: [Self; 2] = [Self::One, Self::Two];

    /// `"1"` or `"2"`, as `--host` takes it.
    pub fn number(self) -> &'static str {
        self.pick("1", "2")
    }

    /// Whichever value belongs to this host, as in `host.pick("bash", "shell")`.
    pub fn pick<T>(self, one: T, two: T) -> T {
        match self {
            Self::One => one,
            Self::Two => two,
        }
    }

    pub fn pinned_version(self) -> &'static str {
        self.pick("1.19.5", "2.2.5")
    }

    /// The npm package that holds this platform's executable.
    pub fn package(self) -> String {
        let system = if OS == "macos" { "darwin" } else { OS };
        let processor = match ARCH {
            "x86_64" => "x64",
            "aarch64" => "arm64",
            other => other,
        };
        let libc = if cfg!(target_env = "musl") { "-musl" } else { "" };
        format!("{}-{system}-{processor}{libc}", self.pick("opencode", "@opencode/cli"))
    }

    /// The npm prefix of the pinned release.
    pub fn install_dir(self) -> PathBuf {
        cache_dir().join(format!("opencode-{}", self.pinned_version()))
    }

    /// The executable that `CTXBELT_OPENCODE_1` or `CTXBELT_OPENCODE_2` names, or else the pinned one.
    pub fn executable(self) -> PathBuf {
        self.substitute()
            .unwrap_or_else(|| self.install_dir().join("node_modules").join(self.package()).join("bin/opencode"))
    }

    pub fn substitute(self) -> Option<PathBuf> {
        let path = std::env::var_os(format!("CTXBELT_OPENCODE_{}", self.number()))?;
        std::path::absolute(path).ok()
    }
}

/// The hosts' skill, glob and grep tools run it, and would download it if it were not on the `PATH`.
pub struct Ripgrep;

impl Ripgrep {
    /// The root for `cargo install`, on a machine that has no ripgrep.
    pub fn install_dir() -> PathBuf {
        cache_dir().join("ripgrep")
    }

    pub fn find() -> Option<PathBuf> {
        which::which("rg").or_else(|_| which::which(Self::install_dir().join("bin/rg"))).ok()
    }
}

/// Outside `target/`, so that every checkout uses the same half gigabyte.
fn cache_dir() -> PathBuf {
    Xdg::new().expect("cannot find your home directory").cache_dir().join("ctxbelt-lab")
}
