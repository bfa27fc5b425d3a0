// Builds dist/: the command and the API, which plain Node runs, and the bundle that pi loads.
// `node scripts/build.js --no-types` leaves out the declarations.

import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { ensureBundle, shakeZod } from "./bundle.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const outdir = "dist/js";

// npm also runs us for the `npm ci` of setup.js, where no build is wanted.
if (process.env.npm_command === "ci") process.exit(0);

/** Slow to load, and of no use to a command that only reads a ledger. Each gets a file of its own. */
const LAZY = [
  "execa",
  "jschardet",
  "marked",
  "package-manager-detector/detect",
  "smol-toml",
  "string-width",
  "unbash",
  "yaml",
];

/** Stands in for such a library, and loads it when it is first used. A default import must be a function. */
const lazyLibraries = {
  name: "lazy-libraries",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: new RegExp(`^(${LAZY.join("|")})$`) }, ({ path }) => ({ path, namespace: "lazy" }));
    onLoad({ filter: /./, namespace: "lazy" }, async ({ path }) => ({
      contents: `
        let library;
        const load = () => (library ??= require("./${path}.cjs"));
        module.exports = (...args) => load().default(...args);
        for (const name of ${JSON.stringify(Object.keys(await import(path)))})
          Object.defineProperty(module.exports, name, { get: () => load()[name] });`,
    }));
  },
};

rmSync(outdir, { recursive: true, force: true });
await ensureBundle();
// The dependencies are bundled too: loading their hundreds of files would take most of a short command's time.
const options = {
  ...{ outdir, bundle: true, metafile: true, logLevel: "warning" },
  ...{ platform: "node", target: "node20.6", minifyWhitespace: true },
};
const builds = await Promise.all([
  build({
    entryPoints: { "goal-guard": "extensions/goal-guard/hosts/cli/bin.ts", index: "extensions/goal-guard/index.ts" },
    ...{ ...options, format: "esm", splitting: true, plugins: [lazyLibraries, shakeZod], external: ["*.cjs"] },
    banner: {
      js: 'import { createRequire as requireAt } from "node:module"; const require = requireAt(import.meta.url);',
    },
  }),
  build({
    entryPoints: Object.fromEntries(LAZY.map((name) => [name, name])),
    ...{ ...options, format: "cjs", outExtension: { ".js": ".cjs" } },
  }),
]);

const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const bundled = new Set(inputs.flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const licenses = [...bundled].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(join(folder, name), "utf8")}`),
);
writeFileSync(join(outdir, "LICENSES.txt"), licenses.join("\n\n"));

const DECLARATIONS = [
  ...[
    "--declaration",
    "--emitDeclarationOnly",
    "--noCheck",
    "--outDir",
    "dist/types",
    "--rootDir",
    "extensions/goal-guard",
  ],
  ...["--strict", "--module", "nodenext", "--target", "es2023", "--types", "node", "extensions/goal-guard/index.ts"],
];
const TSC = "node_modules/typescript/bin/tsc";
rmSync("dist/types", { recursive: true, force: true });
// pi installs us without the development dependencies, and needs no types.
if (existsSync(TSC) && !process.argv.includes("--no-types"))
  execFileSync(process.execPath, [TSC, ...DECLARATIONS], { stdio: ["ignore", 2, 2] });
