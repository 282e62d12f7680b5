//! What `ctxbelt generate` makes, and the copies of it under `docs/`.

use ctxbelt_lab::Sandbox;

#[test]
fn the_manuals_copies_are_current() {
    let sandbox = Sandbox::default();
    let copies = [
        ("reference", include_str!("../../docs/commands.md")),
        ("schema", include_str!("../../docs/ctxbelt.schema.json")),
    ];
    for (product, copy) in copies {
        let current = sandbox.command("ctxbelt", &["generate", product]).success().stdout;
        assert!(current == copy, "the {product} is out of date; run `cargo xtask generate`");
    }
}

#[test]
fn bash_completes_a_subcommand_and_a_flag_of_another_command() {
    let script = r#"source <(ctxbelt generate completions bash)
        try() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); $(complete -p "$1" | grep -o ' _[a-z_-]*') "$1" "${!#}" "${@: -2:1}"; echo "${COMPREPLY[*]}"; }
        try token-usage dai; try token-usage daily --si; try skill-toggle of; try ctxbelt s"#;
    assert_eq!(Sandbox::default().command("bash", &["-c", script]).success().stdout, "daily\n--since\noff\nsetup\n");
}

#[test]
fn each_subcommand_has_a_man_page() {
    let sandbox = Sandbox::default();
    sandbox.command("ctxbelt", &["generate", "man", "man1"]).success();
    assert!(sandbox.read("man1/token-usage-daily.1").contains(r"\-\-timezone"));
    assert!(sandbox.read("man1/skill-toggle.1").contains(".TH skill-toggle 1"));
}
