// Asks the test runners under a command for their reports. All of it is said in the shell, so that it holds in any site.

import { copyFileSync, existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";
import { orNothing } from "../../errors.ts";
import { shellWord } from "../../text/escape.ts";
import { BY_PATH, HOOKS, PROGRAMS } from "./hooks.ts";

/** The runs that nobody holds back write their reports here, below `runs/`. */
export const LOOSE = { pytest: "pytest", googletest: "googletest" };

/** A part of a suite. Paths are relative to where the command runs. */
export interface Selection {
  files: string[];
  /** The other test files. */
  skipped: string[];
  /** The names of the tests in each of `files` that is Go's, whose runner selects by name. */
  goTests: Record<string, string[]>;
}

/** Has the runners under the next command leave out what is not selected, where their hooks can. */
export function requestSelection(folder: string, { skipped, goTests }: Selection): void {
  writeFileSync(join(folder, "skipped.json"), JSON.stringify(skipped));
  writeFileSync(join(folder, "go-tests"), `^(${Object.values(goTests).flat().join("|")})$`);
}

/** Whether any runner has taken up the selection. */
export const wasSelected = (folder: string): boolean => existsSync(join(folder, "selected"));

/** Well under the time that pytest takes to start. A file watcher would not do: on macOS its events come late. */
const MOVE_ASIDE_MS = 20;

/** Writes the hooks into `folder`, and gives the command that uses them. Call `end` when that has ended. */
export function requestReports(folder: string, command: string): { command: string; end(): void } {
  for (const [path, text] of Object.entries(HOOKS)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode: 0o755 });
  }
  const run = join(folder, "bin", "run");
  for (const name of PROGRAMS) copyFileSync(run, join(folder, "bin", name));
  const pytest = join(folder, "runs", LOOSE.pytest);
  mkdirSync(pytest, { recursive: true });
  const xml = join(pytest, "report");

  const append = (name: string, more: string): string => `${name}="$${name} "${shellWord(more)}`;
  const prepend = (name: string, path: string): string =>
    `${name}=${shellWord(join(folder, path))}"\${${name}:+${delimiter}$${name}}"`;
  const variables = [
    `PATH="$(cd ${shellWord(join(folder, "bin"))} && pwd):$PATH"`,
    append("NODE_OPTIONS", `--require ${JSON.stringify(join(folder, "preload.cjs"))}`),
    append("PYTEST_ADDOPTS", `--continue-on-collection-errors --maxfail=0 --junitxml=${JSON.stringify(xml)}`),
    append("SPEC_OPTS", `--no-fail-fast --require ${JSON.stringify(join(folder, "ruby", "goal_guard_rspec.rb"))}`),
    prepend("PYTHONPATH", "python"),
    prepend("RUBYLIB", "ruby"),
    `GTEST_OUTPUT=${shellWord(`xml:${join(folder, "runs", LOOSE.googletest)}/`)}`,
    `TOX_OVERRIDE="\${TOX_OVERRIDE:+$TOX_OVERRIDE;}testenv.pass_env+=PYTEST_ADDOPTS,PYTHONPATH"`,
  ];
  // A script that looks for a program must not find our stand-in in its place.
  const dropUnused = `for goal_guard in ${PROGRAMS.join(" ")}; do command -v $goal_guard >/dev/null || echo $goal_guard; done | (cd ${shellWord(join(folder, "bin"))} && xargs rm -f)`;

  // A pytest that our hook does not reach writes to the one name that it is given, so each report is moved aside.
  let count = 0;
  const moveAside = (): void => orNothing(() => renameSync(xml, `${xml}.${count++}.xml`));
  const timer = setInterval(moveAside, MOVE_ASIDE_MS).unref();
  return {
    command: `${dropUnused}; export ${variables.join(" ")}; ${withStandIns(command, run)}`,
    end() {
      clearInterval(timer);
      moveAside();
    },
  };
}

function withStandIns(command: string, run: string): string {
  const places: number[] = [];
  function visit(node: SyntaxNode): void {
    if (node.type !== "Command") forEachChild(node, visit);
    else if (node.name && BY_PATH.test(node.name.value)) places.push(node.name.pos);
  }
  visit(parse(command));
  return places.reduceRight((text, at) => `${text.slice(0, at)}${shellWord(run)} ${text.slice(at)}`, command);
}

/** Goes before a command. The pause lets the file system's clock move on. */
export function markStart(folder: string): string {
  const path = (name: string): string => shellWord(join(folder, name));
  return `pwd -P >${path("cwd")}; sleep 0.02;`;
}

/** A command that copies the JUnit XML which was written in the project since `markStart` to `written/`. */
export function collectWritten(folder: string): string {
  mkdirSync(join(folder, "written"));
  const skipped = ["node_modules", ".git", ".venv", "venv", "vendor"].map((name) => `-name ${name}`).join(" -o ");
  const copy = `for file; do n=$((n + 1)); ! head -c 2000 "$file" | grep -q "<testsuite" || cp "$file" "$0/$$.$n.xml"; done`;
  const isNew = `-type f -name '*.xml' -newer ${shellWord(join(folder, "cwd"))}`;
  return `find . \\( ${skipped} \\) -prune -o ${isNew} -exec sh -c ${shellWord(copy)} ${shellWord(join(folder, "written"))} {} +`;
}
