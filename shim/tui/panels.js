// Keeps each panel's rows, and asks its tool for new ones when it comes into view or the tool says so.

import { createEffect, createSignal, onCleanup } from "solid-js";
import { drawRows, element } from "./rows.js";

/**
 * @import { Span, Tone, Tool } from "../protocol.js"
 * @import { Toolbox } from "../tools/toolbox.js"
 */

export class Panels {
  /** @type {Set<{tool: string, load: () => void}>} */
  #visible = new Set();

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
        .map((panel) => drawRows(this.#rows(tool, panel.id, session), colour)),
    );
    return views.length > 0 ? element("box", layout, views) : undefined;
  }

  /**
   * The rows follow the session, and are let go with the view.
   * @param {Tool} tool
   * @param {string} panel
   * @param {() => string | undefined} session
   * @returns {() => Span[][]}
   */
  #rows(tool, panel, session) {
    const [rows, setRows] = createSignal(/** @type {Span[][]} */ ([]));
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
        if (asked === session()) setRows((reply?.rows ?? []).filter(Array.isArray));
      }
      loading = false;
    };

    const view = { tool: tool.name, load };
    this.#visible.add(view);
    onCleanup(() => this.#visible.delete(view));
    createEffect(() => {
      session();
      setRows([]);
      void load();
    });
    return rows;
  }

  /** @param {string | undefined} tool */
  refresh(tool) {
    for (const view of this.#visible) if (view.tool === tool) view.load();
  }
}
