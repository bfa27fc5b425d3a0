// Asks the test runners under a command for their reports. All of it is said in the shell, so that it holds in any site.

import { copyFileSync, existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";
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

/** The variables by which a language finds our hooks, and the folder of those hooks. */
const SEARCH_PATHS = { PYTHONPATH: "python", RUBYLIB: "ruby" };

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
    ...Object.entries(SEARCH_PATHS).map(([name, hooks]) => prepend(name, hooks)),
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
    command: `${dropUnused}; export ${variables.join(" ")}; ${keepHooksInReach(command, folder)}`,
    end() {
      clearInterval(timer);
      moveAside();
    },
  };
}

/** A command would miss our hooks where it names a program by its path, or sets a search path afresh. */
function keepHooksInReach(command: string, folder: string): string {
  const insertions: [at: number, text: string][] = [];
  function visit(node: SyntaxNode): void {
    if (node.type === "Command") planInsertions(node);
    else forEachChild(node, visit);
  }
  function planInsertions({ name, prefix, args }: Command): void {
    for (const word of name?.value === "export" || name?.value === "env" ? [...prefix, ...args] : prefix) {
      for (const [variable, hooks] of Object.entries(SEARCH_PATHS)) {
        const valueAt = word.pos + `${variable}=`.length;
        if (command.startsWith(`${variable}=`, word.pos) && valueAt < word.end)
          insertions.push([valueAt, shellWord(join(folder, hooks) + delimiter)]);
      }
    }
    if (name && BY_PATH.test(name.value)) insertions.push([name.pos, `${shellWord(join(folder, "bin", "run"))} `]);
  }
  visit(parse(command));
  return insertions.reduceRight((whole, [at, text]) => whole.slice(0, at) + text + whole.slice(at), command);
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
