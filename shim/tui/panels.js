// Keeps each panel's rows, and asks its tool for new ones when it comes into view or the tool says so.

import { createEffect, createSignal, onCleanup } from "solid-js";
import { drawRows, element, wellFormed } from "./rows.js";

/**
 * @import { Reply, Tone, Tool } from "../protocol.js"
 * @import { Toolbox } from "../tools/toolbox.js"
 */

export class Panels {
  /** @type {Set<{tool: string, load: () => void}>} */
  #visible = new Set();
  /** Whether the user has collapsed or opened a panel, by session. It outlasts the views, which the hosts remake. */
  #choices = createSignal(/** @type {Record<string, boolean>} */ ({}));

  /** @param {Toolbox} toolbox */
  constructor(toolbox) {
    this.toolbox = toolbox;
  }

  /**
   * Every tool's panels for one place, top to bottom.
   * @param {Tool[]} tools
   * @param {"home" | "sidebar"} place
   * @param {() => string | undefined} session
   * @param {(tone: Tone) => unknown} colour
   * @param {Record<string, unknown>} layout
   */
  draw(tools, place, session, colour, layout) {
    const views = tools.flatMap((tool) =>
      (tool.manifest.panels ?? [])
        .filter((panel) => panel.place === place)
        .map((panel) => this.#drawPanel(tool, panel.id, session, colour)),
    );
    return views.length > 0 ? element("box", layout, views) : undefined;
  }

  /**
   * @param {Tool} tool
   * @param {string} panel
   * @param {() => string | undefined} session
   * @param {(tone: Tone) => unknown} colour
   */
  #drawPanel(tool, panel, session, colour) {
    const reply = this.#reply(tool, panel, session);
    const [choices, setChoices] = this.#choices;
    const key = () => JSON.stringify([tool.name, panel, session()]);
    const isCollapsed = () => choices()[key()] ?? reply().collapsed?.byDefault === true;
    const rows = () => {
      const { rows: open, collapsed } = reply();
      if (!collapsed) return wellFormed(open);
      const [heading = [], ...rest] = wellFormed(isCollapsed() ? collapsed.rows : open);
      return [[{ text: isCollapsed() ? "▶ " : "▼ " }, ...heading], ...rest];
    };
    return drawRows(rows, colour, () => {
      if (reply().collapsed) setChoices({ ...choices(), [key()]: !isCollapsed() });
    });
  }

  /**
   * The reply follows the session, and is let go with the view.
   * @param {Tool} tool
   * @param {string} panel
   * @param {() => string | undefined} session
   * @returns {() => Reply}
   */
  #reply(tool, panel, session) {
    const [latest, setLatest] = createSignal(/** @type {Reply} */ ({}));
    let loading = false;
    let stale = false;
    // One call at a time: a burst of refreshes costs two, and an old answer never lands on a newer one.
    const load = async () => {
      stale = true;
      if (loading) return;
      loading = true;
      while (stale) {
        stale = false;
        const asked = session();
        const reply = await this.toolbox
          .ask(tool, { hook: "panel", session: asked, payload: { panel } })
          .catch(() => undefined);
        if (asked === session()) setLatest(reply ?? {});
      }
      loading = false;
    };

    const view = { tool: tool.name, load };
    this.#visible.add(view);
    onCleanup(() => this.#visible.delete(view));
    createEffect(() => {
      session();
      setLatest({});
      void load();
    });
    return latest;
  }

  /** @param {string | undefined} tool */
  refresh(tool) {
    for (const view of this.#visible) if (view.tool === tool) view.load();
  }
}
