// Builds dist/ once, before any test, if the source has changed.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { ROOT } from "../../examples/scripted/pi.ts";
import { hashSource } from "../../scripts/bundle.js";

const SCRIPT = join(ROOT, "scripts", "build.js");
const STAMP = join(ROOT, "dist", "js", "built-from");

export async function setup() {
  const stamp = hashSource() + readFileSync(SCRIPT, "utf8");
  if (existsSync(STAMP) && readFileSync(STAMP, "utf8") === stamp) return;
  await execa(process.execPath, [SCRIPT, "--no-types"]);
  writeFileSync(STAMP, stamp);
}
