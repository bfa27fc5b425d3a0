// One hermetic pi process that answers one question. It starts ahead of need and waits on its stdin.

import { writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { messageOf, UserError } from "../../../errors.ts";
import { writeAtomically } from "../../../files.ts";
import type { Judge } from "../../../judge/judge.ts";
import { inPackage } from "../../../package.ts";
import { makeScratchFolder, removeScratch } from "../../../process/scratch.ts";
import { stopwatch, TICK_MS } from "../../../process/stopwatch.ts";
import { ANSWER_FILE, goAheadFile, SETUP_FILE, type Setup, TOOL_NAMES } from "./protocol.ts";
import { MAX_REQUESTS, type Message, readReply } from "./reply.ts";

export interface JudgeModel {
  provider: string;
  id: string;
  contextWindow: number;
  /** The kinds of input that it takes, by pi's names. */
  input?: string[];
  thinking?: string;
}

/** Which pi to run, and the extensions that register the judge's provider. */
export interface Launch {
  piBin: string;
  extensions: string[];
  /** Hears each reply, with its usage in full. */
  onReply?(reply: { provider: string; model: string; usage: object }): void;
}

const ENTRY = inPackage("extensions/goal-guard/hosts/pi/judge/entry.ts");
export const HERMETIC = ["--no-session", "-ne", "-ns", "-np", "--no-themes", "-nc", "--offline"];
const MODEL_ROW = /^ *(\S+) +(\S+) +([\d.]+)([KM]?) +\S+ +\S+ +(\S+)/gm;
const SILENCE_LIMIT_MS = 20 * 60_000;

export const formatModelName = (model: { provider: string; id: string }): string => `${model.provider}/${model.id}`;

export function createPiJudge(model: JudgeModel, launch: Launch, subscription: boolean): Judge {
  let warm: ReturnType<typeof startJudge> | undefined;
  /** Resolves once every process that has been told to end is gone. */
  let exiting: Promise<unknown> = Promise.resolve();
  return {
    ...{ name: formatModelName(model), contextWindow: model.contextWindow, subscription },
    takesImages: model.input?.includes("image") === true,
    warmUp() {
      warm ??= startJudge(model, launch);
    },
    ask(...asked) {
      const child = warm ?? startJudge(model, launch);
      warm = undefined;
      return child.ask(...asked).finally(() => {
        exiting = Promise.all([exiting, child.end()]).then(() => {});
      });
    },
    async close() {
      await Promise.all([warm?.end(), exiting]);
      warm = undefined;
    },
  };
}

/** `end` resolves once the process and its folder are gone. */
function startJudge(model: JudgeModel, launch: Launch): Pick<Judge, "ask"> & { end(): Promise<void> } {
  // An empty folder: inside the repo, a .pi/ folder that the worker wrote would instruct and configure the judge.
  const cwd = makeScratchFolder("judge");
  const [file, ...args] = buildJudgeCommand(launch);
  args.push("-p", "--mode", "json", "--append-system-prompt", "", "--model", formatModelName(model));
  args.push("-e", ENTRY, "--tools", TOOL_NAMES.join(","), ...(model.thinking ? ["--thinking", model.thinking] : []));
  const child = execa(file, args, {
    cwd,
    env: { WIGGUM_RUN: undefined, WIGGUM_SPEND_DIR: undefined },
    buffer: { stdout: false },
    maxBuffer: { stdout: Number.POSITIVE_INFINITY, stderr: 1_000_000 },
    reject: false,
    forceKillAfterDelay: 1000,
  });
  const gone = child.then(() => removeScratch(cwd)).catch(() => {});
  const lines = child.iterable();
  const end = async (): Promise<void> => {
    // Closing stdin also ends a judge that a wrapper script keeps out of reach of our signal.
    child.stdin.end();
    child.kill();
    await gone;
  };

  return {
    end,
    async ask({ question, run, readImage, onShown, mayGoOn, ...rest }, onUsage, signal) {
      signal.throwIfAborted();
      const setup: Setup = { ...rest, canRun: run !== undefined };
      let waited = stopwatch();
      const timer = setInterval(() => waited() > SILENCE_LIMIT_MS && end(), TICK_MS);
      async function onCall(tool: string, input: unknown): Promise<void> {
        // A probe that builds has a time limit of its own.
        waited = () => 0;
        const answer = JSON.stringify((await (tool === "run" ? run : readImage)?.(input)) ?? []);
        waited = stopwatch();
        // A judge that has died meanwhile has no folder, and its stream says so next.
        await writeAtomically(join(cwd, ANSWER_FILE), answer).catch(() => {});
      }
      function onMessage(message: Message): void {
        onUsage({ tokens: message.usage.totalTokens, cost: message.usage.cost.total, isOnPlan: message.isOnPlan });
        launch.onReply?.(message);
      }
      async function allowNextRequest(replies: number): Promise<boolean> {
        if (replies >= MAX_REQUESTS || mayGoOn?.() === false) return false;
        await writeFile(join(cwd, goAheadFile(replies)), "").catch(() => {});
        return true;
      }
      signal.addEventListener("abort", end);
      try {
        if (child.exitCode === null) writeFileSync(join(cwd, SETUP_FILE), JSON.stringify(setup));
        child.stdin.end(question);
        const reply = await readReply(lines, formatModelName(model), {
          onCall,
          onShown,
          onMessage,
          goOn: allowNextRequest,
        });
        signal.throwIfAborted();
        if (reply) return reply;
        const { stderr, shortMessage } = await child;
        return { fault: "process", message: stderr.trim().slice(-500) || shortMessage || "it gave no reply" };
      } finally {
        clearInterval(timer);
        signal.removeEventListener("abort", end);
      }
    },
  };
}

/** The models with credentials in the judge's pi, which has only the extensions named for it. Spends no tokens. */
export async function listModels(launch: Launch): Promise<JudgeModel[]> {
  const [file, ...args] = buildJudgeCommand(launch);
  const cwd = makeScratchFolder("judge");
  try {
    const { all } = await execa(file, [...args, "--list-models"], { cwd, all: true, stdin: "ignore", timeout: 60_000 });
    return [...all.matchAll(MODEL_ROW)].map(([, provider = "", id = "", size, unit, images]) => {
      const factor = unit === "M" ? 1e6 : unit === "K" ? 1e3 : 1;
      return {
        provider,
        id,
        contextWindow: Math.round(Number(size) * factor),
        input: images === "yes" ? ["image"] : [],
      };
    });
  } catch (error) {
    const cause = messageOf(error).slice(-400);
    throw new UserError(`The judge's pi does not start. Check WIGGUM_PI_BIN and WIGGUM_JUDGE_EXTENSIONS.\n${cause}`);
  } finally {
    removeScratch(cwd);
  }
}

function buildJudgeCommand({ piBin, extensions }: Launch): [string, ...string[]] {
  return [...buildPiCommand(piBin), ...HERMETIC, ...extensions.flatMap((source) => ["-e", source])];
}

export function buildPiCommand(piBin: string): [string, ...string[]] {
  return /\.[cm]?js$/.test(piBin) ? [process.execPath, piBin] : [piBin];
}
