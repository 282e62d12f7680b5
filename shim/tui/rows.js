// Draws the rows that a tool gives for a panel. No JSX: the hosts do not compile it inside an installed package.

import { createElement, effect, insert, setProp } from "@opentui/solid";
import { createComponent, ErrorBoundary } from "solid-js";

/** @import { Span, Tone } from "../protocol.js" */

/** Far more than a screen shows, and few enough to draw at once. */
const MOST = { rows: 2000, spans: 50, characters: 4000 };
/** @type {Tone[]} */
const TONES = ["text", "muted", "success", "warning", "error"];

/**
 * Whatever a tool gave for rows, as rows that can be drawn.
 * @param {unknown} rows
 * @returns {Span[][]}
 */
export function wellFormed(rows) {
  /** @param {Partial<Span> | null} span */
  const sound = (span) => ({
    text: printable(span?.text).slice(0, MOST.characters),
    tone: TONES.find((tone) => tone === span?.tone),
    bold: span?.bold === true,
  });
  const lists = Array.isArray(rows) ? rows.filter(Array.isArray) : [];
  return lists.slice(0, MOST.rows).map((row) => row.slice(0, MOST.spans).map(sound));
}

/**
 * @param {() => Span[][]} rows
 * @param {(tone: Tone) => unknown} colour Read again when the theme changes.
 * @param {() => void} [onHeadingClick]
 * @returns {any}
 */
export function drawRows(rows, colour, onHeadingClick) {
  /** @param {Span} span */
  const drawSpan = ({ text, tone = "text", bold }) => {
    const node = element("span", {}, bold ? element("b", {}, text) : text);
    effect(() => setProp(node, "style", { fg: colour(tone) }));
    return node;
  };
  /** @type {(row: Span[], index: number) => unknown} */
  const drawRow = (row, index) => {
    const heading = index === 0 && onHeadingClick && { onMouseDown: onHeadingClick, selectable: false };
    return element("text", { wrapMode: "none", ...heading }, row.map(drawSpan));
  };
  // A throw while updating would take the whole TUI down.
  return createComponent(ErrorBoundary, {
    fallback: undefined,
    get children() {
      return element("box", {}, () => rows().map(drawRow));
    },
  });
}

/**
 * Text with nothing in it that a terminal would obey.
 * @param {unknown} text
 */
export function printable(text) {
  return (typeof text === "object" ? "" : String(text ?? "")).replace(/[^\P{Cc}\n]/gu, " ");
}

/**
 * @param {string} tag
 * @param {Record<string, unknown>} properties
 * @param {unknown} children
 * @returns {any}
 */
export function element(tag, properties, children) {
  const node = createElement(tag);
  for (const [name, value] of Object.entries(properties)) setProp(node, name, value);
  insert(node, children);
  return node;
}
