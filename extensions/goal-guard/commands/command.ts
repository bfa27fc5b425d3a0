// What a subcommand is. To add one, write a file beside this and list it in index.ts.

import type { z } from "zod";
import type { Flag, Given } from "../goal/request/words.ts";
import { Switch, scalar, words } from "../goal/values.ts";
import type { Ticket } from "../queue/ticket.ts";
import type { Card } from "../text/card.ts";
import type { Host, Session } from "./session.ts";

export const EXIT = { done: 0, error: 1, blocked: 2, limit: 3, stopped: 4, paused: 4 } as const;

export interface Reply {
  card?: Card;
  /** Printed in place of the card under `--json`. Give it `version: 1`. For a run's record, see `replyWithAttempts` in records.ts. */
  json?: unknown;
  /** Printed as it is, such as TSV. */
  raw?: string;
  exitCode?: number;
}

/** A reply whose card is made only if it is shown. Measuring text and formatting numbers are slow to start. */
export const jsonOrCard = (json: unknown, makeCard: () => Card): Reply => ({
  json,
  get card() {
    return makeCard();
  },
});

export interface Caller {
  host: Host;
  session: Session;
}

type Positionals = Record<string, z.ZodType>;
type Flags = Record<string, Flag & { schema: z.ZodType }>;
type Args<P extends Positionals, F extends Flags> = { [K in keyof P]: z.output<P[K]> } & {
  [K in keyof F]: z.output<F[K]["schema"]>;
};

export interface Command<P extends Positionals = Positionals, F extends Flags = Flags> {
  name: string;
  aliases?: string[];
  /** Shown in the menu of completions. */
  description: string;
  /** It may set a worker going, if only that of the next goal in the queue. So the `goal-guard` command hands it to pi. */
  needsPi?: boolean | ((cwd: string) => boolean);
  /** It reads only the records, so `--run` may name a goal whose worktree is gone. */
  readsRecords?: boolean;
  /** Its positional arguments, in order. Each is read from one word. */
  positional?: P;
  /** Its one positional argument is all the rest of the line. */
  takesText?: boolean;
  /** Its own flags. Every subcommand also takes `--json`. */
  flags?: F;
  /** What is wrong with giving just these arguments, if anything. */
  misuse?(given: Given): string | undefined;
  /** The types of what it prints under `--json`, by the names of their files in docs/schemas/. */
  json?: Record<string, z.ZodType>;
  /** In place of `run`, when `--run` names a goal that was handed over. Without it, `run` is done in that goal's folder. */
  onTicket?(ticket: Ticket, args: Args<P, F>, caller: Caller): Promise<Reply>;
  /** In place of both, when that goal has landed. */
  onLanded?(ticket: Ticket, caller: Caller): Promise<Reply>;
  /** A thrown error is shown to the user, and exits with 1. */
  run(args: Args<P, F>, caller: Caller): Promise<Reply>;
}

/** `J` keeps the types of its JSON, for the API. */
export const command = <P extends Positionals, F extends Flags, J extends Command["json"]>(
  definition: Command<P, F> & { json?: J },
): Command<P, F> & { json?: J } => definition;

export const switchFlag = (description: string) => ({ description, schema: Switch.default(false) });
export const FILE = words("a file").optional();
export const ATTEMPT = scalar("an attempt number from /goal history", (text) =>
  /^#?\d{1,9}$/.test(text) ? Number(text.replace("#", "")) : undefined,
);
export const RUN = {
  value: "ID",
  description: "Act on this run, not the latest",
  schema: words("a run id").optional(),
};
export const GOAL = {
  value: "FILE",
  description: "Take the current evaluator and policy from this goal file",
  schema: FILE,
};

export const listFlags = ({ flags }: Command): Flags => ({ json: switchFlag("Print one JSON document"), ...flags });

/** Its positional arguments as help shows them, such as `A B` or `[FILE]`. */
export function listOperands({ positional = {} }: Command): string[] {
  return Object.entries(positional).map(([name, schema]) => {
    const label = name === "attempt" ? "N" : name.toUpperCase();
    return schema.safeParse(undefined).success ? `[${label}]` : label;
  });
}
