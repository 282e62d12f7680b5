// Draws the rows that a tool gives for a panel. No JSX: the hosts do not compile it inside an installed package.

import { createElement, effect, insert, setProp } from "@opentui/solid";
import { createComponent, ErrorBoundary } from "solid-js";

/** @import { Span, Tone } from "../protocol.js" */

/**
 * @param {() => Span[][]} rows
 * @param {(tone: Tone) => unknown} colour Read again when the theme changes.
 * @param {() => void} [onHeadingClick]
 * @returns {any}
 */
export function drawRows(rows, colour, onHeadingClick) {
  /** @param {Span} span */
  const drawSpan = ({ text, tone = "text", bold }) => {
    const node = element("span", {}, bold ? element("b", {}, printable(text)) : printable(text));
    effect(() => setProp(node, "style", { fg: colour(tone) ?? colour("text") }));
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
  return String(text ?? "").replace(/[^\P{Cc}\n]/gu, " ");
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
