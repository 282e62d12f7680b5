//! `/skill-toggle` in the TUI.

use anyhow::{Result, anyhow};
use clap::Parser;
use ctxbelt_core::Context;
use ctxbelt_core::hooks::Slash;
use ctxbelt_core::host::Host;
use ctxbelt_core::protocol::{Command, Effect, Variant};

use super::change::{self, Action};
use super::{Arguments, GRAMMAR, execute, listing, servers};
use crate::survey::Survey;

pub const COMMAND: Command = Command { name: "skill-toggle", description: "Switch skills off and on for this project" };

/// A mistake in what was typed is the user's answer, not a fault of the tool.
pub fn answer(slash: &Slash, context: &Context, host: Host) -> Vec<Effect> {
    let effects = Survey::take(context, host).and_then(|mut survey| match &slash.picked {
        Some(name) => picked(name, &mut survey, context),
        None => typed(&slash.arguments, &mut survey, context),
    });
    effects.unwrap_or_else(|error| vec![toast(Variant::Error, format!("{error:#}"))])
}

fn typed(line: &str, survey: &mut Survey, context: &Context) -> Result<Vec<Effect>> {
    let words = shlex::split(line).ok_or_else(|| anyhow!("a quote is not closed in: {line}"))?;
    let Ok(arguments) = Arguments::try_parse_from([COMMAND.name.to_owned()].into_iter().chain(words)) else {
        let forms: Vec<_> = GRAMMAR.lines().filter_map(|line| Some(format!("/{}", line.split("  ").next()?))).collect();
        return Ok(vec![toast(Variant::Info, forms.join("\n"))]);
    };
    if arguments.unused.wanted {
        return super::unused::in_tui(&arguments, survey, context);
    }
    let outcome = execute(&arguments.words, survey, context)?;
    let message = match &outcome {
        _ if arguments.json => listing::json(survey, outcome.as_ref()).to_string(),
        Some(outcome) => outcome.describe(survey),
        None => return Ok(vec![list(survey, vec![])]),
    };
    Ok(match outcome {
        Some(outcome) if !outcome.changed.is_empty() => {
            vec![Effect::NewSession, Effect::Refresh, toast(Variant::Success, message)]
        }
        _ => vec![toast(Variant::Info, message)],
    })
}

fn picked(name: &str, survey: &mut Survey, context: &Context) -> Result<Vec<Effect>> {
    change::apply(Action::Flip, &[name.to_owned()], survey, context)?;
    let saved: usize = survey.switched_off().map(|skill| skill.tokens).sum();
    let mut summary =
        format!("{}\nSwitches save {}.", listing::heading(survey), ctxbelt_core::terminal::counted(saved, "token"));
    if !survey.servers.is_empty() {
        summary += &format!("\n{}", servers::summary(survey));
    }
    Ok(vec![Effect::Refresh, list(survey, vec![Effect::NewSession, toast(Variant::Success, summary)])])
}

fn list(survey: &Survey, on_close: Vec<Effect>) -> Effect {
    Effect::Pick { title: listing::heading(survey), choices: listing::choices(survey), on_close }
}

pub(super) fn toast(variant: Variant, message: String) -> Effect {
    Effect::toast(variant, COMMAND.name, message)
}
