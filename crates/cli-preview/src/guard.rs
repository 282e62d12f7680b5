//! Keeps a skill that is off from being loaded, and an MCP tool from being called, from the moment it is switched off.

use anyhow::Result;
use ctxbelt_core::hooks::{Route, SkillUse};
use ctxbelt_core::host::Host;
use ctxbelt_core::protocol::{Call, Effect, Reply, Variant};
use ctxbelt_core::{Context, spelling};

use crate::mcp::rules;
use crate::survey::Survey;
use crate::switches::{Switch, Switches};

pub fn check(call: &Call, context: &Context, host: Host) -> Result<Reply> {
    let mut reply = Reply::default();
    let stored = Switches::store(context).read()?;
    if let Some(reason) = rules::refusal(call, context, host, &stored)? {
        return Ok(Reply::refusing(reason));
    }
    let uses = SkillUse::decode(call)?;
    if stored.all_on() || uses.is_empty() {
        return Ok(reply);
    }
    // Config that has been broken since the host read it must not open the guard.
    let survey = Survey::take(context, host).ok();
    let switches = survey.as_ref().map_or(&stored, |survey| &survey.switches);

    for SkillUse { name, route } in uses {
        let how_back = format!("`/skill-toggle on {name}` brings it back.");
        match (switches.get(&name), route) {
            (Switch::Off, Route::Tool) => {
                return Ok(Reply::refusing(format!(
                    "The user has switched the skill \"{name}\" off. Go on without it."
                )));
            }
            (Switch::Off, Route::Command) => {
                return Ok(Reply::refusing(format!("The skill \"{name}\" is off. {how_back}")));
            }
            (Switch::Off, Route::Mention { detach }) => {
                reply.patches.push(detach);
                let message = format!("The skill \"{name}\" is off, so the prompt went without it. {how_back}");
                reply.effects.push(Effect::toast(Variant::Warning, "skill-toggle", message));
            }
            // OpenCode 1 answers an unknown name with the names of all skills, hidden ones too.
            (Switch::On, Route::Tool) => {
                if let Some(survey) = survey.as_ref().filter(|survey| is_unknown(&name, survey)) {
                    let hint = spelling::suggestion(&name, survey.offered().map(|skill| skill.name.as_str()));
                    return Ok(Reply::refusing(format!("There is no skill called \"{name}\".{hint}")));
                }
            }
            _ => {}
        }
    }
    Ok(reply)
}

/// Only once a request has been seen is the survey known to hold every skill that the model was told about.
fn is_unknown(name: &str, survey: &Survey) -> bool {
    survey.host.generation.names_all_skills_on_a_miss() && survey.reconciled_at.is_some() && survey.find(name).is_none()
}
