//! What likecodex will make of a history, for showing it before it is sent. Nothing is saved.

use ctxbelt_core::Context;
use ctxbelt_core::conversation::{Message, ModelId, Part};
use ctxbelt_core::history::Database;
use ctxbelt_core::models::Models;
use ctxbelt_core::options::Options;
use serde_json::value::RawValue;

use crate::TOOL;
use crate::history::items::What;
use crate::history::{self, Planner, Policy};
use crate::options::LikecodexOptions;
use crate::rules::{Cache, price_of};
use crate::vault::{Copy, Vault};

/// Shortens `messages` as the request that follows them will have them.
pub fn rehearse(messages: &mut [Message], model: &ModelId, options: &Options, database: &Database, context: &Context) {
    if !options.is_enabled(TOOL.name).unwrap_or(true) {
        return;
    }
    let options: LikecodexOptions = options.for_tool(TOOL.name).unwrap_or_default();
    let price = price_of(model, &Models::load(context, Some(database)));
    let vault = Vault::new(context);
    let policy = Policy::new(&options, model, Cache::of(price.as_ref()), &vault);
    if policy.binds_thinking && crate::controls::were_begun_without_us(messages, context) {
        return;
    }
    let planner = Planner::through(messages, &policy);
    for item in planner.items().iter().filter(|item| item.is_shortened || !item.repeats.is_empty()) {
        let shown = history::shown(item, messages, &policy, &mut |text| Some(vault.path_for(text, Copy::Spare)));
        match &mut messages[item.message].parts[item.part] {
            Part::Tool(call) if item.what == What::Arguments => {
                if let Ok(input) = RawValue::from_string(shown) {
                    call.input = input;
                }
            }
            Part::Tool(call) => {
                call.result.truncate(1);
                if let Some(text) = call.result.first_mut() {
                    text.content = shown;
                }
            }
            Part::Text(text) | Part::Reasoning { text, .. } => text.content = shown,
            Part::Attachment { .. } | Part::Media { .. } => {}
        }
    }
    for message in messages.iter_mut().filter(|_| !policy.binds_thinking) {
        for index in crate::controls::unwanted_parts(message, &options).into_iter().rev() {
            message.parts.remove(index);
        }
    }
}
