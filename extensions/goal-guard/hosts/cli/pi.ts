// The user's installed pi, seen from outside: where it is, the judges that it can run, and running a command line in it.

import { randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { EXIT } from "../../commands/command.ts";
import { formatErrorJson } from "../../commands/execute.ts";
import { parseWords } from "../../commands/parse.ts";
import { messageOf, UserError } from "../../errors.ts";
import { readTextFile } from "../../files.ts";
import type { Judge } from "../../judge/judge.ts";
import { PI_ENTRY } from "../../package.ts";
import { findPrograms } from "../../process/windows.ts";
import { readSettings, type Settings } from "../../settings.ts";
import { safeCard } from "../../text/card.ts";
import { parseJson } from "../../text/json.ts";
import { matchModel, openJudges } from "../pi/judge/lineup.ts";
import { buildPiCommand, createPiJudge, listModels } from "../pi/judge/process.ts";
import { ALL_THINKING_LEVELS } from "../pi/judge/protocol.ts";
import { decodeRelayed, type Outlet, WORDS_COMMAND, WORDS_VARIABLE } from "../pi/relay.ts";

export interface CallOptions {
  cwd: string;
  outlet: Outlet;
  piFlags?: string[];
  /** Aborting it pauses the run. A reason that is text is recorded. */
  signal?: AbortSignal;
}

const PiSettings = z.object({ defaultProvider: z.string(), defaultModel: z.string() });

export function findInstalledPi({ piBin = "pi" }: Pick<Settings, "piBin">): string {
  const [found] = findPrograms(piBin);
  if (found) return found;
  throw new UserError(
    `This needs pi, and ${piBin} was not found. Get it with \`npm install --global @earendil-works/pi-coding-agent\` ` +
      "(on Node 20, @mariozechner/pi-coding-agent), or set WIGGUM_PI_BIN to its path.",
  );
}

/** With no judge named or remembered, the model that the user has made pi's default is the judge. */
export async function openInstalledJudges(settings: Settings, agentDir: string, cwd: string): Promise<Judge[]> {
  const launch = { piBin: findInstalledPi(settings), extensions: settings.judgeExtensions };
  const offers = await listModels(launch);
  const find = (name: string) => matchModel(name, offers, ALL_THINKING_LEVELS);
  return openJudges(settings, {
    ...{ offers, find, agentDir, cwd },
    open: async (model) => createPiJudge(model, launch, false),
    async pick() {
      const chosen = PiSettings.safeParse(parseJson(readTextFile(join(agentDir, "settings.json")) ?? "")).data;
      const model = chosen && find(`${chosen.defaultProvider}/${chosen.defaultModel}`);
      if (model) return model;
      throw new UserError("No judge is named. Set WIGGUM_JUDGE_MODEL to a provider/id from `pi --list-models`.");
    },
  });
}

/** Has the user's pi carry out a command line, with this very copy of the extension, and passes on what it says. */
export async function runInPi(words: string[], options: CallOptions, platform = process.platform): Promise<number> {
  const { outlet } = options;
  try {
    // Parsed here too, so that a mistyped command fails before pi has started.
    parseWords(words);
    return await relayCommand(words, options, platform);
  } catch (error) {
    if (words.includes("--json")) outlet.print(formatErrorJson(error));
    outlet.show(safeCard({ tone: "bad", title: messageOf(error) }));
    return EXIT.error;
  }
}

async function relayCommand(words: string[], options: CallOptions, platform: NodeJS.Platform): Promise<number> {
  const { cwd, outlet, piFlags = [], signal } = options;
  // On Windows any signal kills a process outright, so there pi watches for this file.
  const pauseFile = platform === "win32" ? join(tmpdir(), `goal-guard-pause-${randomUUID()}`) : undefined;
  const [file, ...args] = buildPiCommand(findInstalledPi(readSettings(process.env, cwd)));
  const child = execa(file, [...args, "-e", PI_ENTRY, ...piFlags, "-p", WORDS_COMMAND], {
    cwd,
    env: { [WORDS_VARIABLE]: JSON.stringify({ words, parent: process.pid, pauseFile }) },
    stdin: "ignore",
    buffer: { stdout: false },
    // In our process group, pi would get Ctrl+C twice: from the terminal and from us. It pauses by itself if we die.
    detached: true,
    windowsHide: true,
    reject: false,
  });
  const pause = (): unknown => (pauseFile ? writeFileSync(pauseFile, "") : child.kill("SIGINT"));
  signal?.addEventListener("abort", pause);
  if (signal?.aborted) pause();
  let exitCode: number | undefined;
  for await (const line of child.iterable()) {
    const relayed = decodeRelayed(line);
    if (relayed?.kind === "show") outlet.show(relayed.card);
    else if (relayed?.kind === "emit") outlet.emit(relayed.event);
    else if (relayed?.kind === "exit") exitCode = relayed.code;
    else if (relayed) outlet[relayed.kind](relayed.text);
  }
  const { stderr, shortMessage } = await child;
  signal?.removeEventListener("abort", pause);
  if (pauseFile) rmSync(pauseFile, { force: true });
  if (exitCode !== undefined || signal?.aborted) return exitCode ?? EXIT.paused;
  throw new UserError(`pi ended before the command did. ${stderr.trim().slice(-1000) || shortMessage || ""}`.trim());
}
