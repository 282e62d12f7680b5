// JSON Pointers, and the conditions that filter hooks and guard patches.

/** @import { Condition } from "../protocol.js" */

/** @param {string} pointer */
export function keysOf(pointer) {
  return pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/**
 * Own properties only, so that no path leads into a prototype.
 * @param {any} root
 * @param {string[]} keys
 */
export function valueAt(root, keys) {
  return keys.reduce((value, key) => (isContainer(value) && Object.hasOwn(value, key) ? value[key] : undefined), root);
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
export function isContainer(value) {
  return typeof value === "object" && value !== null;
}

/**
 * @param {Condition} condition
 * @param {unknown} payload
 */
export function holds(condition, payload) {
  return Object.entries(condition).every(([pointer, wanted]) => matches(valueAt(payload, keysOf(pointer)), wanted));
}

/**
 * @param {unknown} value
 * @param {unknown} wanted
 * @returns {boolean}
 */
function matches(value, wanted) {
  if (Array.isArray(wanted)) return wanted.includes(value);
  if (!isContainer(wanted)) return value === wanted;
  if ("exists" in wanted) return (value !== undefined && value !== null) === wanted.exists;
  if ("not" in wanted) return !matches(value, wanted.not);
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  if ("longerThan" in wanted) return text.length > wanted.longerThan;
  return text.toLowerCase().includes(String(wanted.contains).toLowerCase());
}
