// The goal-guard command: from the words of a command line to its help, or to an exit code.

import { listFlags, listOperands } from "../../commands/command.ts";
import { LEDGER_TOOLS } from "../../commands/help.ts";
import { COMMANDS } from "../../commands/index.ts";
import { readTextFile } from "../../files.ts";
import { RUN_FLAGS } from "../../goal/request/request.ts";
import type { Flag } from "../../goal/request/words.ts";
import { inPackage } from "../../package.ts";
import { needsPi, runCommandLine } from "./host.ts";
import { createTerminalOutlet, rewordForShell } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const split = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const given = argv.slice(0, split);
  const piFlags = argv.slice(split + 1);
  const outlet = createTerminalOutlet(given);
  const [name = "help"] = given;
  if (name === "--version") outlet.print(JSON.parse(readTextFile(inPackage("package.json")) ?? "").version);
  else if (name === "help" && !given.includes("--json")) outlet.print(rewordForShell(formatHelp(given[1])));
  else if (given.includes("--help") || given.includes("-h")) outlet.print(rewordForShell(formatHelp(name)));
  else return runCommandLine(given, { cwd: process.cwd(), outlet, piFlags, signal: listenForSignals() });
  return 0;
}

/** The first signal pauses, and a second exits at once. The listeners stay: execa re-raises a signal that nobody else hears. */
function listenForSignals(): AbortSignal {
  const controller = new AbortController();
  for (const [name, cause] of Object.entries({ SIGINT: "Ctrl+C", SIGTERM: "SIGTERM", SIGHUP: "SIGHUP" })) {
    process.on(name, () => {
      if (controller.signal.aborted && name === "SIGINT") process.exit(130);
      controller.abort(`Interrupted by ${cause}.`);
    });
  }
  return controller.signal;
}

const RUN = { name: "run", description: "Draft a goal, and work until it is proved", operands: ['"GOAL"'] };
/** `edit` needs the editor in pi. */
const UNLISTED = ["edit", "help"];

const ENTRIES: (typeof RUN & { flags: Record<string, Flag>; aliases?: string[] })[] = [
  { ...RUN, flags: { ...RUN_FLAGS, json: { description: "Print one JSON document" } } },
  ...COMMANDS.filter(({ name }) => !UNLISTED.includes(name)).map((each) => ({
    ...each,
    operands: listOperands(each),
    flags: listFlags(each),
  })),
  {
    ...{ name: "hook", description: "The Stop hook for Claude Code and Codex", operands: [] },
    flags: { timeout: { value: "SECONDS", description: "The timeout that the hook has; 600 by default" } },
  },
];

const formatRow = (label: string, text: string): string => `  ${label.padEnd(22)} ${text}`;

const EVERYDAY_COMMANDS = [
  "run",
  "status",
  "diff",
  "report",
  "land",
  "undo",
  "resume",
  "pause",
  "stop",
  "amend",
  "check",
];
const OTHER_COMMANDS = ENTRIES.map(({ name }) => name).filter(
  (name) => ![...EVERYDAY_COMMANDS, ...LEDGER_TOOLS].includes(name),
);

const OVERVIEW = [
  "Usage: goal-guard COMMAND [flags]\n",
  ...EVERYDAY_COMMANDS.flatMap((name) => ENTRIES.filter((entry) => entry.name === name)).map(
    ({ name, operands, description }) => formatRow([name, ...operands].join(" "), description),
  ),
  `\nMore: ${OTHER_COMMANDS.join(", ")}`,
  `The ledger's tools:\n  ${LEDGER_TOOLS.join(", ")}`,
  "\ngoal-guard COMMAND --help lists its flags. Ctrl+C pauses a run.",
  "Exit codes: 0 done, 1 error, 2 blocked, 3 a limit, 4 paused, stopped or not met.",
];

/** The help for one subcommand, made from its definition, or else the overview. */
function formatHelp(name: string | undefined): string {
  const entry = ENTRIES.find((each) => [each.name, ...(each.aliases ?? [])].some((word) => word === name));
  if (!entry) return OVERVIEW.join("\n");
  const flags = Object.entries(entry.flags);
  return [
    `Usage: goal-guard ${[name, ...entry.operands].join(" ")} [flags]`,
    `${entry.description}.\n`,
    ...flags.map(([flag, { value = "", description }]) => formatRow(`--${flag} ${value}`, description)),
    ...(needsPi(name, process.cwd())
      ? [formatRow("-- FLAGS", "Pass the rest to pi, such as: -- --model provider/id")]
      : []),
  ].join("\n");
}
