// A tool's word that its reply stays the same while a list grows in certain ways, which spares the next calls.

/** @import { LeaseTerms, Payload } from "../protocol.js" */

export class Lease {
  #terms;
  #others;
  /** The list's JSON when the tool saw it, left open for more. */
  #start;
  #length;

  /**
   * @param {LeaseTerms} terms
   * @param {Payload} payload As it was sent, before any patches.
   */
  constructor(terms, payload) {
    this.#terms = terms;
    const { [terms.list]: list, ...others } = payload;
    if (!Array.isArray(list)) throw new Error(`its lease is on "${terms.list}", which is not a list`);
    this.#others = JSON.stringify(others);
    this.#start = JSON.stringify(list).slice(0, -1);
    this.#length = list.length;
  }

  /** @param {Payload} payload */
  covers(payload) {
    const { [this.#terms.list]: list, ...others } = payload;
    if (JSON.stringify(others) !== this.#others) return false;
    const whole = JSON.stringify(list);
    if (!whole.startsWith(this.#start)) return false;

    const { atMost = {}, distinct = [], distinctIn = "" } = this.#terms;
    const added = whole.slice(this.#start.length);
    if (Object.entries(atMost).some(([text, most]) => added.split(text).length - 1 > most)) return false;
    let end = this.#start.length;
    for (const item of list.slice(this.#length)) {
      const json = JSON.stringify(item) ?? "null";
      const start = whole.indexOf(json, end);
      end = start + json.length;
      if (json.includes(distinctIn) && distinct.some((key) => repeatsValue(whole.slice(0, end), key, start)))
        return false;
    }
    return true;
  }
}

/**
 * Whether a string under `key`, from `from` on, is also anywhere before it.
 * @param {string} json
 * @param {string} key
 * @param {number} from
 */
function repeatsValue(json, key, from) {
  const label = `"${key}":"`;
  for (let at = json.indexOf(label, from); at >= 0; at = json.indexOf(label, at + 1)) {
    const opening = at + label.length - 1;
    // An escaped quote ends it early, which can only find more.
    if (json.indexOf(json.slice(opening, json.indexOf('"', opening + 1) + 1)) < opening) return true;
  }
  return false;
}
