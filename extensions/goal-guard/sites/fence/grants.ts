// What the user allows a run beyond the fence's defaults, and how the run is fenced as it starts or resumes.

import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { UserError } from "../../errors.ts";
import { expandHome, tryLstat } from "../../files.ts";
import type { Widening } from "../../goal/goal.ts";
import type { Fencing } from "../../ledger/events.ts";
import type { LiveRun, Observer } from "../../live-run.ts";
import { UNFENCED } from "../../report/fence.ts";
import type { Settings } from "../../settings.ts";
import { findAbility } from "./fence.ts";
import type { Grants } from "./policy.ts";

/** Checks what the flags gave, and makes its paths absolute. */
export function resolveWidening({ writable = [], share = [] }: Widening, cwd: string): Widening {
  const folders = writable.map((path) => requireExisting(path, cwd, "--writable"));
  const services = share.map((given) => (/^\d+$/.test(given) ? requirePort(given) : requireSocket(given, cwd)));
  return { ...(folders.length > 0 && { writable: folders }), ...(services.length > 0 && { share: services }) };
}

function requireExisting(given: string, cwd: string, source: string): string {
  const path = resolve(cwd, expandHome(given));
  if (existsSync(path)) return realpathSync(path);
  throw new UserError(`${source} names ${path}, which does not exist. Create it, or name the folder above it.`);
}

function requirePort(given: string): string {
  if (Number(given) >= 1 && Number(given) <= 65_535) return String(Number(given));
  throw new UserError(`--share ${given} is no port. Give a number from 1 to 65535, or the path of a socket.`);
}

function requireSocket(given: string, cwd: string): string {
  const path = resolve(cwd, expandHome(given));
  if (existsSync(path) && tryLstat(realpathSync(path))?.isSocket()) return realpathSync(path);
  throw new UserError(`--share ${given} is neither a port nor a socket. Give one such as 5432 or /run/docker.sock.`);
}

export function joinWidenings(...widenings: Widening[]): Required<Widening> {
  const all = (name: keyof Widening): string[] => [...new Set(widenings.flatMap((each) => each[name] ?? []))];
  return { writable: all("writable"), share: all("share") };
}

/** For the ledger, so that a landing or a resume in another shell is allowed what the run was. */
export async function decideFencing(settings: Settings, widening: Widening): Promise<Fencing> {
  const writable = settings.writable.map((path) => requireExisting(path, ".", "WIGGUM_WRITABLE"));
  const ability = settings.disabled.has("fence") ? ({ method: "lifted" } as const) : await findAbility();
  return { ...ability, ...joinWidenings(widening, { writable }) };
}

export function warnIfUnfenced(observer: Pick<Observer, "show">, fencing: Fencing): void {
  if (fencing.method === "none") observer.show({ tone: "warning", title: UNFENCED, body: fencing.cure });
}

export function findGrants({ state, settings }: Pick<LiveRun, "state" | "settings">): Grants {
  const { fencing, started, judges } = state;
  return {
    ...joinWidenings(fencing ?? {}, { writable: settings.writable }),
    withholdsLogins: Boolean(state.started.request.pr || state.started.request.issue),
    isLifted: fencing?.method === "lifted" || settings.disabled.has("fence"),
    withheld: [...settings.withheld, ...(started.request.gate ? judges.flatMap(listKeysOf) : [])],
  };
}

/** A gate runs somebody else's code, which must not get the judge's key. pi names those variables after the provider. */
function listKeysOf(model: string): string[] {
  const provider = (/^[a-z\d]+/i.exec(model)?.[0] ?? "").toUpperCase();
  const prefixes = provider === "GOOGLE" ? [provider, "GEMINI"] : [provider];
  return Object.keys(process.env).filter(
    (name) => /_(KEY|TOKEN)$/.test(name) && prefixes.includes(name.split("_")[0] ?? ""),
  );
}
