// Bundles what pi runs into one file, dist/pi/<hash of the source>.js. pi's own loader takes half a second for the source
// at every start, and several seconds the first time. Installing makes the bundle, and so does a first use after an edit.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const SOURCE = join(ROOT, "extensions", "goal-guard");
const BUNDLES = join(ROOT, "dist", "pi");

/** Of `{ z }` esbuild keeps everything, with every language's messages. Of `* as z` it keeps what is used. */
export const shakeZod = {
  name: "shake-zod",
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      loader: "ts",
      contents: readFileSync(path, "utf8").replace('import { z } from "zod"', 'import * as z from "zod"'),
    }));
  },
};

/** Of contents, since packing and unpacking change the times of files. */
export function hashSource() {
  const names = readdirSync(SOURCE, { recursive: true }).filter((name) => name.endsWith(".ts"));
  const files = [
    join(ROOT, "package.json"),
    fileURLToPath(import.meta.url),
    ...names.sort().map((name) => join(SOURCE, name)),
  ];
  const hash = createHash("sha1");
  for (const file of files) hash.update(readFileSync(file));
  return hash.digest("hex");
}

/** Resolves to the bundle's path. Its text is a function of `require` and its own URL, which returns its exports. */
export async function ensureBundle() {
  const hash = hashSource();
  const file = join(BUNDLES, `${hash}.js`);
  if (existsSync(file)) return file;
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    entryPoints: [join(SOURCE, "hosts", "pi", "parts.ts")],
    absWorkingDir: ROOT,
    bundle: true,
    write: false,
    platform: "node",
    target: "node20.6",
    format: "cjs",
    external: ["@mariozechner/*"],
    plugins: [shakeZod],
    minifyWhitespace: true,
    lineLimit: 200,
    logLevel: "silent",
    define: { "import.meta.url": "bundleUrl" },
    banner: { js: '(function (require, bundleUrl) { "use strict"; const module = {};' },
    footer: { js: "return module.exports; })" },
  });
  mkdirSync(BUNDLES, { recursive: true });
  const outdated = readdirSync(BUNDLES).filter((name) => !name.startsWith(hash));
  for (const name of outdated) rmSync(join(BUNDLES, name), { force: true });
  writeWhole(file, outputFiles[0].contents);
  return file;
}

/** Several pi processes may write the same file at once. */
export function writeWhole(file, bytes) {
  writeFileSync(`${file}.${process.pid}`, bytes);
  renameSync(`${file}.${process.pid}`, file);
}
