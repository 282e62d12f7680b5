// The shim's own files: how each hook fared, for `ctxbelt doctor`, and what must outlast a tool's failure.

import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

const STATE_DIR = join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "ctxbelt");
const SUCCESS_INTERVAL_MS = 10_000;

/** Each record is a file of its own, replaced whole, so processes need no lock between them. */
export class Records {
  /** @type {Map<string, number>} */
  #lastSuccess = new Map();
  #writing = Promise.resolve();

  /** @param {string} directory */
  constructor(directory) {
    this.directory = directory;
    this.key = createHash("sha256").update(directory).digest("hex").slice(0, 24);
  }

  /**
   * @param {string} tool
   * @param {string} hook
   * @param {string} [error]
   */
  noteRun(tool, hook, error) {
    const name = encodeURIComponent(`${tool}.${hook}`);
    const at = Date.now();
    if (error) this.#lastSuccess.delete(name);
    else if (at - (this.#lastSuccess.get(name) ?? 0) < SUCCESS_INTERVAL_MS) return;
    else this.#lastSuccess.set(name, at);
    this.#write(join("health", `${name}.${error ? "error" : "ok"}.json`), {
      tool,
      hook,
      at,
      error,
      directory: this.directory,
    });
  }

  /**
   * @param {string} topic
   * @returns {Promise<any>} What `keep` was last given for this directory, if anything.
   */
  recall(topic) {
    return readFile(join(STATE_DIR, topic, `${this.key}.json`), "utf8")
      .then(JSON.parse)
      .catch(() => undefined);
  }

  /**
   * @param {string} topic
   * @param {unknown} value
   */
  keep(topic, value) {
    this.#write(join(topic, `${this.key}.json`), value);
  }

  flushed() {
    return this.#writing;
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  #write(name, value) {
    const path = join(STATE_DIR, name);
    const draft = `${path}.${randomUUID()}.tmp`;
    const write = async () => {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFile(draft, JSON.stringify(value), { mode: 0o600 });
      await rename(draft, path);
    };
    // Bookkeeping must not fail a request; `ctxbelt doctor` notices a folder that cannot be written.
    this.#writing = this.#writing.then(write).catch(() => {});
  }
}
