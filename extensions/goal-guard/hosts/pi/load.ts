// Runs the bundle that scripts/bundle.js makes. pi's loader reads this file, and so can hand it pi's own modules.

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { Script } from "node:vm";
import * as ai from "@mariozechner/pi-ai";
import * as agent from "@mariozechner/pi-coding-agent";
import * as tui from "@mariozechner/pi-tui";
import { ensureBundle, writeWhole } from "../../../../scripts/bundle.js";
import type { PARTS } from "./parts.ts";

export type Parts = typeof PARTS;

const PI_MODULES: Record<string, unknown> = {
  "@mariozechner/pi-ai": ai,
  "@mariozechner/pi-coding-agent": agent,
  "@mariozechner/pi-tui": tui,
};

/** Each call gives modules with fresh state, as pi's loader does after /reload. */
export async function loadParts(): Promise<Parts> {
  const filename = await ensureBundle();
  const cache = `${filename}.${process.versions.v8}`;
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });
  // At the exit, V8's code also holds the functions that were compiled at their first call.
  if (!cachedData) process.once("exit", () => saveCode(script, cache));
  const requireOwn = createRequire(filename);
  const requireModule = (name: string): unknown => PI_MODULES[name] ?? requireOwn(name);
  return script.runInThisContext()(requireModule, pathToFileURL(filename).href).PARTS;
}

function saveCode(script: Script, file: string): void {
  try {
    writeWhole(file, script.createCachedData());
  } catch {
    // The package may be read-only, and then only starts a little slower.
  }
}
