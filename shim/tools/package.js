// Finds our binaries when the shim is in an npm package, whose platform has a package of its own.

import { createRequire } from "node:module";

/** @param {string} name */
export function packagedBinary(name) {
  const { platform, arch } = process;
  const holder = `ctxbelt-${platform}-${arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${holder}/bin/${name}${platform === "win32" ? ".exe" : ""}`);
  } catch {
    throw new Error(`the package ${holder} is not installed beside ctxbelt; npm leaves it out under --omit=optional`);
  }
}
