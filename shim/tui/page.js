// Draws a tool's page: a title, rows that scroll, and the keys that the tool offers.

import { onCleanup } from "solid-js";
import { drawRows, element, wellFormed } from "./rows.js";

/**
 * @import { CliRenderer, KeyEvent } from "@opentui/core"
 * @import { Page, Span, Tone } from "../protocol.js"
 */

/** Both hosts' large dialog is 88 wide, and starts a quarter of the way down the screen. */
const DIALOG_COLUMNS = 88;
const FRAME_COLUMNS = 7;
const FRAME_ROWS = 7;

/** @param {CliRenderer} renderer */
export function pageColumns(renderer) {
  return Math.min(DIALOG_COLUMNS, renderer.width - 2) - FRAME_COLUMNS;
}

/**
 * @param {() => Page} page
 * @param {(key: string) => void} press
 * @param {CliRenderer} renderer
 * @param {(tone: Tone) => unknown} colour
 */
export function drawPage(page, press, renderer, colour) {
  const rows = () => wellFormed(page().rows);
  const keys = () => (Array.isArray(page().keys) ? (page().keys ?? []) : []);
  const height = Math.max(3, Math.min(rows().length, Math.floor(renderer.height * 0.75) - FRAME_ROWS));
  const body = element("scrollbox", { height }, drawRows(rows, colour));

  /** @param {KeyEvent} key */
  const onKey = ({ name }) => {
    const distance = { up: -1, down: 1, pageup: -height, pagedown: height, space: height, home: -1e6, end: 1e6 }[name];
    if (distance) body.scrollBy(distance);
    else if (keys().some((offered) => offered?.key === name)) press(name);
  };
  renderer.keyInput.prependListener("keypress", onKey);
  onCleanup(() => renderer.keyInput.off("keypress", onKey));

  /** @type {(span: () => Span) => unknown} */
  const line = (span) => drawRows(() => wellFormed([[span()]]), colour);
  const hints = () => ["↑↓ scroll", ...keys().map(({ key, title }) => `${key} ${title}`), "esc close"].join(" · ");
  return element("box", { paddingLeft: 2, paddingRight: 2, paddingBottom: 1, gap: 1 }, [
    line(() => ({ text: page().title, bold: true })),
    body,
    line(() => ({ text: hints(), tone: "muted" })),
  ]);
}
