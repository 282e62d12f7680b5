// Records how each call went, and tells the user of a fault once.

import { causeOf } from "./process.js";

/**
 * @import { Toast } from "../protocol.js"
 * @import { Records } from "./records.js"
 */

export class Reporter {
  /** @type {Set<string>} */
  #told = new Set();

  /**
   * @param {Records} records
   * @param {(toast: Toast, topic: string) => void} tell Toasts with the same topic are the same news.
   */
  constructor(records, tell) {
    this.records = records;
    this.tell = tell;
  }

  /**
   * @param {string} tool
   * @param {string} hook
   * @param {string} remarks What it said on stderr.
   */
  succeeded(tool, hook, remarks) {
    this.records.noteRun(tool, hook);
    // Several hooks, and several tools, may say the same.
    const news = new Set(remarks.split("\n").filter((line) => line && !this.#told.has(line)));
    const message = [...news].join("\n");
    if (message) this.#once(message, tool, message);
    for (const line of news) this.#told.add(line);
  }

  /**
   * @param {string} tool
   * @param {string} hook
   * @param {unknown} error
   */
  failed(tool, hook, error) {
    const cause = causeOf(error);
    this.records.noteRun(tool, hook, cause);
    this.#once(`${tool} failed`, `${tool} failed`, `${cause}\nRun \`ctxbelt doctor\` for more.`);
  }

  /**
   * @param {string} topic
   * @param {string} title
   * @param {string} message
   */
  #once(topic, title, message) {
    if (this.#told.has(topic)) return;
    this.#told.add(topic);
    this.tell({ type: "toast", variant: "warning", title, message, durationMs: 12_000 }, topic);
  }
}
