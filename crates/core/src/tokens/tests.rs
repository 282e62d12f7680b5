//! Holds the counter to tiktoken-rs.

use clap::ValueEnum;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tiktoken_rs::CoreBPE;

use super::*;

const ENCODINGS: [Encoding; 2] = [Encoding::Cl100k, Encoding::O200k];

const WHITESPACE: &[&str] =
    &[" ", " ", "  ", "\t", "\n", "\n\n", "\r", "\r\n", "\x0b", "\u{85}", "\u{a0}", "\u{2028}", "\u{3000}"];
// `ſ` is an `s` to a pattern that ignores case.
const CONTRACTIONS: &[&str] = &["'", "'s", "'S", "'ſ", "'t", "'d", "'M", "'ll", "'lL", "'l", "'ve", "'RE", "'r", "’s"];
const LETTERS: &[&str] =
    &["a", "e", "s", "I", "the", "The", "HTTP", "é", "É", "ß", "ǅ", "ʰ", "Я", "да", "中", "の", "क", "ก"];
const MARKS: &[&str] = &["\u{301}", "\u{93f}", "\u{e31}", "\u{20e3}", "\u{fe0f}"];
const DIGITS: &[&str] = &["0", "7", "42", "2048", "٣", "½", "Ⅷ", "１"];
const PUNCTUATION: &[&str] = &[".", ",", "/", "//", "-", "=", "_", "\"", "(", "});", "。", "\0", "\x1b[", "\u{feff}"];
const EMOJI: &[&str] = &["🙂", "👩‍👩‍👧", "👍🏽", "🇳🇿", "✓"];
const SPECIAL_TOKENS: &[&str] = &["<|endoftext|>", "<|endofprompt|>", "<|fim_prefix|>"];
const EVERYTHING: &[&[&str]] = &[WHITESPACE, CONTRACTIONS, LETTERS, MARKS, DIGITS, PUNCTUATION, EMOJI, SPECIAL_TOKENS];

fn tiktoken(encoding: Encoding) -> &'static CoreBPE {
    match encoding {
        Encoding::Cl100k => tiktoken_rs::cl100k_base_singleton(),
        Encoding::O200k => tiktoken_rs::o200k_base_singleton(),
    }
}

fn assert_counts_agree(cases: u32, texts: impl Strategy<Value = String>) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&texts, |text| {
        for encoding in ENCODINGS {
            prop_assert_eq!(encoding.count(&text), tiktoken(encoding).encode_ordinary(&text).len(), "{}", encoding);
        }
        Ok(())
    });
    outcome.unwrap();
}

fn mixtures(kinds: &[&[&'static str]], most: usize) -> impl Strategy<Value = String> + use<> {
    vec(select(kinds.concat()), 0..=most).prop_map(|fragments| fragments.concat())
}

#[test]
fn agrees_on_whitespace_before_anything_or_nothing() {
    assert_counts_agree(2000, mixtures(&[WHITESPACE, &["a", "1", ".", "/"]], 10));
}

#[test]
fn agrees_on_contractions_case_changes_and_marks() {
    assert_counts_agree(2000, mixtures(&[CONTRACTIONS, LETTERS, MARKS, &[" "]], 10));
}

#[test]
fn agrees_on_mixed_text() {
    assert_counts_agree(2000, mixtures(EVERYTHING, 30));
}

#[test]
fn agrees_on_arbitrary_characters() {
    assert_counts_agree(1000, vec(any::<char>(), 0..30).prop_map(String::from_iter));
}

#[test]
fn agrees_on_long_pieces() {
    let alphabets =
        select(vec![&["a", "b"], LETTERS, &["a", "n", "in", "ter", "s"], &["-", "=", "*"], WHITESPACE, EMOJI]);
    assert_counts_agree(30, alphabets.prop_flat_map(|alphabet| mixtures(&[alphabet], 3000)));
}

#[test]
fn agrees_on_long_runs() {
    let run = (select(EVERYTHING.concat()), 1..3000_usize).prop_map(|(unit, bytes)| unit.repeat(bytes / unit.len()));
    assert_counts_agree(60, vec(run, 1..3).prop_map(|runs| runs.concat()));
}

#[test]
fn finds_every_token_in_order_of_rank() {
    for (encoding, size) in [(Encoding::Cl100k, 100_256), (Encoding::O200k, 199_998)] {
        let (_, vocabulary) = encoding.tables();
        let tokens = (0..size).map(|rank| tiktoken(encoding).decode_bytes(&[rank]).unwrap());
        let ranks: Vec<_> = tokens.map(|token| vocabulary.rank(&token, token.len()).unwrap()).collect();
        assert!(ranks.is_sorted_by(|a, b| a < b), "{encoding}");
    }
}

#[test]
fn counts_a_million_spaces() {
    // tiktoken-rs panics on these, so the count comes from a shorter run with the same remainder.
    let (long, short) = (1_000_000, 1_000_000 % 1024);
    let encoding = Encoding::default();
    let count = |spaces| tiktoken(encoding).encode_ordinary(&(" ".repeat(spaces) + "x")).len();
    let expected = count(short) + long / 1024 * (count(short + 1024) - count(short));
    assert_eq!(encoding.count(&(" ".repeat(long) + "x")), expected);
}

#[test]
fn picks_the_encoding_of_a_model() {
    let current = "gpt-4o gpt-4o-mini-2024-07-18 chatgpt-4o-latest gpt-4.1 gpt-4.5-preview gpt-5 GPT-5.2-Codex gpt-6 \
                   gpt-10 o1 o3-pro o4-mini codex-mini-latest gpt-oss:20b openai/gpt-5 openrouter/openai/o3 openai-o3 \
                   openai.gpt-oss-120b-1:0 databricks-gpt-5 gpt-4.1@eu ~openai/gpt-mini-latest gpt-latest";
    for id in current.split(' ') {
        assert_eq!(Encoding::for_model(id), Encoding::O200k, "{id}");
    }
    let others = "gpt-4 gpt-4-turbo gpt-4-1106-preview gpt-3.5-turbo azure/gpt-35-turbo anthropic/claude-sonnet-4-5 \
                  gemini-2.5-pro olmo-2 marco-o1 gpt-j-6b codex/kimi-k2 openai/ o";
    for id in others.split(' ').chain([""]) {
        assert_eq!(Encoding::for_model(id), Encoding::Cl100k, "{id}");
    }
}

#[test]
fn has_one_name_everywhere_and_a_short_one_for_the_command_line() {
    for (encoding, short) in ENCODINGS.into_iter().zip(["cl100k", "o200k"]) {
        let name = format!("{short}_base");
        assert_eq!(encoding.to_string(), name);
        assert_eq!(serde_json::to_value(encoding).unwrap(), name);
        assert_eq!(Encoding::from_str(&name, false), Ok(encoding));
        assert_eq!(Encoding::from_str(short, false), Ok(encoding));
    }
}
