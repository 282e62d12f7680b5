// A map that keeps only its latest entries, since a server can run for weeks.

const LIMIT = 256;

/**
 * @template T
 * @extends {Map<string, T>}
 */
export class Recent extends Map {
  /**
   * @param {string} key
   * @param {T} value
   * @override
   */
  set(key, value) {
    this.delete(key);
    if (this.size >= LIMIT) this.delete(this.keys().next().value ?? key);
    return super.set(key, value);
  }
}
