// Every setting is an environment variable, read once when a run starts or resumes.

import { readFileSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { z } from "zod";
import { messageOf, UserError } from "./errors.ts";
import { expandHome } from "./files.ts";
import { decodeText } from "./text/decode.ts";

const SWITCHES = [
  "dangerous",
  "protect",
  "privacy",
  "ignore",
  "size",
  "context",
  "notify",
  "wait",
  "probe",
  "fence",
] as const;
type Switch = (typeof SWITCHES)[number];

export interface Settings {
  judgeModel?: string;
  secondJudgeModel?: string;
  fallbackJudgeModel?: string;
  judgeExtensions: string[];
  /** The text of the user's own rubric. */
  rubric?: string;
  piBin?: string;
  webhook?: string;
  /** Absolute paths that the fence leaves open. */
  writable: string[];
  /** The names of variables that nothing inside the fence gets. */
  withheld: string[];
  /** A command that the worker has drafted runs only once the user has said yes. */
  confirmsCommands: boolean;
  disabled: ReadonlySet<Switch>;
}

const Webhook = z.url({ protocol: /^https?$/ });

export function readSettings(env: NodeJS.ProcessEnv, cwd: string): Settings {
  const value = (name: string): string | undefined => env[`WIGGUM_${name}`]?.trim() || undefined;
  const list = (name: string, separator: RegExp): string[] =>
    (value(name) ?? "").split(separator).flatMap((item) => item.trim() || []);
  const rubric = value("JUDGE_PROMPT");
  const piBin = value("PI_BIN");
  const webhook = value("NOTIFY_WEBHOOK");
  if (webhook && !Webhook.safeParse(webhook).success) {
    throw new UserError("WIGGUM_NOTIFY_WEBHOOK is not a URL. Give one that starts with https://, or unset it.");
  }
  return {
    judgeModel: value("JUDGE_MODEL"),
    secondJudgeModel: value("SECOND_JUDGE_MODEL"),
    fallbackJudgeModel: value("FALLBACK_JUDGE_MODEL"),
    // The judge runs in a folder of its own, so paths are made absolute here.
    judgeExtensions: list(
      "JUDGE_EXTENSIONS",
      delimiter === ":" ? /,|(?<!\bnpm|\bgit|\bbuiltin|\bhttps?):/ : /[,;]/,
    ).map((source) => (/^(npm|git|builtin|https?):/.test(source) ? source : resolve(cwd, source))),
    rubric: rubric && readRubric(resolve(cwd, rubric)),
    piBin: piBin && /[\\/]/.test(piBin) ? resolve(cwd, piBin) : piBin,
    webhook,
    writable: list("WRITABLE", RegExp(delimiter)).map((path) => resolve(cwd, expandHome(path))),
    withheld: list("WITHHOLD", /[,\s]/).map(readVariableName),
    confirmsCommands: !/^(0|false|no|off)$/i.test(value("CONFIRM_COMMANDS") ?? "0"),
    disabled: new Set(list("DISABLE", /,/).map(readSwitch)),
  };
}

function readSwitch(name: string): Switch {
  const known = SWITCHES.find((each) => each === name.toLowerCase());
  if (known) return known;
  throw new UserError(`WIGGUM_DISABLE names "${name}", which is no switch. Choose from: ${SWITCHES.join(", ")}.`);
}

function readVariableName(name: string): string {
  if (/^[a-z_]\w*$/i.test(name)) return name;
  throw new UserError("WIGGUM_WITHHOLD takes the names of variables, with commas between them, and no values.");
}

function readRubric(path: string): string {
  try {
    const text = decodeText(readFileSync(path), "rubric").trim();
    if (!text) throw new Error(`${path} is empty`);
    return text;
  } catch (error) {
    throw new UserError(`WIGGUM_JUDGE_PROMPT must name a text file that holds the rubric: ${messageOf(error)}`);
  }
}
