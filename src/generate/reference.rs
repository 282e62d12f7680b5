//! `docs/commands.md`.

use clap::Command;

const OPENING: &str = "# Commands\n\nEach command's `--help`. `cargo xtask generate` writes this page.\n";
const COLUMNS: usize = 116;
/// Every tool has these two, and `docs/protocol.md` describes them.
const LEFT_OUT: [&str; 3] = ["manifest", "hook", "help"];

pub fn markdown(commands: impl IntoIterator<Item = Command>) -> String {
    let mut page = OPENING.to_owned();
    for command in commands {
        let mut command = command.term_width(COLUMNS);
        command.build();
        add(&mut page, &mut command, "##");
    }
    page
}

fn add(page: &mut String, command: &mut Command, heading: &str) {
    let help = command.render_help().to_string();
    let help: Vec<_> = help.lines().map(str::trim_end).collect();
    let name = command.get_bin_name().unwrap_or(command.get_name());
    *page += &format!("\n{heading} {name}\n\n```text\n{}\n```\n", help.join("\n"));
    let is_shown = |inner: &&mut Command| !inner.is_hide_set() && !LEFT_OUT.contains(&inner.get_name());
    command.get_subcommands_mut().filter(is_shown).for_each(|inner| add(page, inner, "###"));
}
