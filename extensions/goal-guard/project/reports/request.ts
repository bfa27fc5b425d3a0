// Has the test runners under a command write reports, however deep in scripts they are started. pytest takes a
// variable. For the others we add flags as they start: a reporter in NODE_OPTIONS would clash with a project's own.

import { mkdirSync, readdirSync, renameSync, rmSync, watch, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { orNothing } from "../../errors.ts";
import { textIn } from "../../files.ts";
import type { TestCase } from "./case.ts";
import { readJest } from "./jest.ts";
import { readJunit } from "./junit.ts";
import { readTap } from "./tap.ts";

/** Every Node process loads this, and it knows a runner by its script. */
const PRELOAD = String.raw`
const report = (ending) => __dirname + "/reports/" + process.pid + ending;
const [, runner] = /[\\/](vitest|jest|_?mocha)(\.[cm]?js)?$/.exec(process.argv[1] || "") || [];
const flags = {
  vitest: ["--reporter=default", "--reporter=json", "--outputFile.json=" + report(".json")],
  jest: ["--json", "--outputFile=" + report(".json")],
  mocha: ["--reporter=xunit", "--reporter-option=output=" + report(".xml")],
}[runner && runner.replace("_", "")];
const end = process.argv.indexOf("--");
if (flags) process.argv.splice(end < 0 ? process.argv.length : end, 0, ...flags);
`;

/** Stands before node on the PATH: node reads the flags of its own runner before it loads anything. */
const NODE = `#!/bin/sh
bin=\${0%/node}
node=$(PATH=\${PATH#*"$bin":} command -v node)
case " $* $NODE_OPTIONS " in
  *--test-reporter*) ;;
  *" --test "*) set -- --test-reporter=spec --test-reporter-destination=stdout \\
    --test-reporter=junit --test-reporter-destination="$bin/../reports/$$.xml" "$@" ;;
esac
exec "$node" "$@"
`;

const reportsIn = (folder: string): string => join(folder, "reports");

interface Request {
  env: Record<string, string>;
  /** Goes before the rest of PATH. */
  bin: string;
  /** Call when the command has ended. */
  end(): void;
}

/** `folder` is ours to write in. Reports of an earlier command are removed. */
export function requestReports(folder: string): Request {
  const [reports, bin, preload] = [reportsIn(folder), join(folder, "bin"), join(folder, "reporters.cjs")];
  rmSync(reports, { recursive: true, force: true });
  for (const each of [reports, bin]) mkdirSync(each, { recursive: true });
  writeFileSync(preload, PRELOAD);
  writeFileSync(join(bin, "node"), NODE, { mode: 0o755 });
  const adding = (name: string, more: string) => `${process.env[name] ?? ""} ${more}`.trim();
  const xml = join(reports, "pytest.xml");
  const pytest = `--continue-on-collection-errors --junitxml=${JSON.stringify(xml)}`;
  const node = `--require ${JSON.stringify(preload)}`;
  const env = { NODE_OPTIONS: adding("NODE_OPTIONS", node), PYTEST_ADDOPTS: adding("PYTEST_ADDOPTS", pytest) };
  return { env, bin, end: keepEach(xml) };
}

/** Every pytest of a command writes to the one name that it is given, so each report is moved aside as it appears. */
function keepEach(file: string): () => void {
  let count = 0;
  const moveAside = (): void => orNothing(() => renameSync(file, `${file}.${count++}`));
  const watcher = orNothing(() => watch(dirname(file), { persistent: false }, moveAside).on("error", () => {}));
  return () => watcher?.close();
}

interface Traces {
  /** The folder that `requestReports` was given, if it was called. */
  folder?: string;
  /** The files that the command wrote in the project. */
  written: string[];
  /** All that it printed, unless that was too much to keep. */
  output?: string;
  shorten(file: string): string;
}

/** The tests that a command ran, from the reports that we asked for or else from those that came unasked. */
export function casesIn({ folder, written, output, shorten }: Traces): TestCase[] | undefined {
  const read = (files: string[]): TestCase[] | undefined => {
    const reports = files.map((file) => {
      const text = textIn(file) ?? "";
      return file.endsWith(".json") ? readJest(text, shorten) : readJunit(text);
    });
    return reports.some(Boolean) ? reports.flatMap((cases) => cases ?? []) : undefined;
  };
  const asked = folder ? readdirSync(reportsIn(folder)).map((name) => join(reportsIn(folder), name)) : [];
  return read(asked) ?? read(written.filter((file) => file.endsWith(".xml"))) ?? readTap(output ?? "");
}
