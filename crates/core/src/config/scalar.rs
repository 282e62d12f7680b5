//! What an unquoted YAML value is to OpenCode, whose parser (js-yaml 3) mixes the rules of YAML 1.1 and 1.2.

use super::tree::Value;

pub fn resolve(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Flag(true),
        "false" | "False" | "FALSE" => Value::Flag(false),
        _ if is_number(text) => Value::Number(text.to_owned()),
        _ if is_date(text) => Value::Date,
        _ => Value::Text(text.to_owned()),
    }
}

fn is_number(text: &str) -> bool {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if [".inf", ".Inf", ".INF"].contains(&unsigned) || [".nan", ".NaN", ".NAN"].contains(&text) {
        return true;
    }
    if text.ends_with('_') || !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return false;
    }
    if let Some((first, sixtieths)) = unsigned.split_once(':') {
        return is_base_60(first, sixtieths);
    }
    is_integer(unsigned) || is_decimal(unsigned, unsigned.len() < text.len())
}

fn is_integer(text: &str) -> bool {
    let prefixed = [("0x", 16), ("0b", 2), ("0", 8), ("", 10)];
    let digits = prefixed.into_iter().find_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix)));
    text == "0" || digits.is_some_and(|(digits, radix)| !digits.is_empty() && are_digits(digits, radix))
}

fn is_decimal(text: &str, is_signed: bool) -> bool {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let is_whole_valid = match whole {
        "" => !is_signed && !fraction.is_empty(),
        _ => whole == "0" || !whole.starts_with('0') && are_digits(whole, 10),
    };
    let exponent = exponent.strip_prefix(['-', '+']).unwrap_or(exponent);
    is_whole_valid && are_digits(fraction, 10) && is_digits(exponent, 1, usize::MAX)
}

/// `1:30` is ninety.
fn is_base_60(first: &str, rest: &str) -> bool {
    let (parts, fraction) = rest.split_once('.').map_or((rest, None), |(parts, fraction)| (parts, Some(fraction)));
    are_digits(first, 10)
        && parts.split(':').all(|part| is_digits(part, 1, 1) || is_digits(part, 2, 2) && part < "60")
        && fraction.map_or(!first.starts_with('0'), |fraction| are_digits(fraction, 10))
}

fn is_date(text: &str) -> bool {
    if !text.starts_with(|first: char| first.is_ascii_digit()) {
        return false;
    }
    let Some((date, time)) = text.split_once(['T', 't', ' ', '\t']) else {
        return has_fields(text, '-', &[(4, 4), (2, 2), (2, 2)]);
    };
    let (clock, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
    let (clock, fraction) = clock.trim().split_once('.').unwrap_or((clock.trim(), ""));
    let is_offset = |offset| has_fields(offset, ':', &[(1, 2)]) || has_fields(offset, ':', &[(1, 2), (2, 2)]);
    has_fields(date, '-', &[(4, 4), (1, 2), (1, 2)])
        && has_fields(clock, ':', &[(1, 2), (2, 2), (2, 2)])
        && is_digits(fraction, 0, usize::MAX)
        && zone.strip_prefix(['+', '-']).map_or(["", "Z"].contains(&zone), is_offset)
}

/// Whether the text is runs of digits, each within its range of lengths.
fn has_fields(text: &str, separator: char, lengths: &[(usize, usize)]) -> bool {
    let mut fields = text.split(separator);
    lengths.iter().all(|&(least, most)| fields.next().is_some_and(|field| is_digits(field, least, most)))
        && fields.next().is_none()
}

fn is_digits(text: &str, least: usize, most: usize) -> bool {
    (least..=most).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Digits, with underscores anywhere among them.
fn are_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|character| character == '_' || character.is_digit(radix))
}
