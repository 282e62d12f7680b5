//! The overview as one page that needs no network and runs no script.

use anyhow::Result;
use askama::Template;
use ctxbelt_core::Context;

use crate::report::Overview;

#[derive(Template)]
#[template(path = "page.html")]
struct Page {
    made: String,
    cost: String,
}

pub fn page(overview: &Overview, context: &Context) -> Result<String> {
    let cost = ctxbelt_core::terminal::dollars(overview.days.totals.usage.cost);
    Ok(Page { made: context.now.strftime("%F").to_string(), cost }.render()?)
}
