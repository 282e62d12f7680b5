//! The archive for people without cargo or npm, laid out to be unpacked over a prefix such as `~/.local`.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{COMMANDS, VERSION, copy_binaries, copy_from_repository};
use crate::process::{command, execute};

/// Where each shell looks, with `{}` for the command.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/{}"),
    ("zsh", "share/zsh/site-functions/_{}"),
    ("fish", "share/fish/vendor_completions.d/{}.fish"),
];

pub fn pack(binaries: &Path, staging: &Path, out: &Path) -> Result<()> {
    let name = format!("ctxbelt-{VERSION}-{ARCH}-{OS}");
    let root = staging.join(&name);
    copy_binaries(binaries, &root.join("bin"))?;
    let manual = ["README.md", "ARCHITECTURE.md", "CHANGELOG.md", "LICENSE", "docs"];
    copy_from_repository(&manual, &root.join("share/doc/ctxbelt"))?;

    let generate = || {
        let mut command = Command::new(binaries.join("ctxbelt"));
        command.arg("generate");
        command
    };
    execute(generate().arg("man").arg(root.join("share/man/man1")))?;
    for (shell, place) in COMPLETIONS {
        for program in COMMANDS {
            let path = root.join(place.replace("{}", program));
            path.parent().map(fs::create_dir_all).transpose()?;
            execute(generate().args(["completions", shell, program]).stdout(File::create(path)?))?;
        }
    }
    execute(command("tar -czf").arg(out.join(format!("{name}.tar.gz"))).arg("-C").arg(staging).arg(name))
}
