// pi as the host of goals that are handed over: it starts a pi like itself for each, and shows a line for each.

import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync } from "node:fs";
import { join, resolve } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { truncateToWidth } from "@mariozechner/pi-tui";
import type { Host } from "../../commands/session.ts";
import { UserError } from "../../errors.ts";
import { PI_ENTRY } from "../../package.ts";
import { logFile, type Ticket, ticketDir, workFolder } from "../../queue/ticket.ts";
import { readSettings } from "../../settings.ts";
import { printable } from "../../text/format.ts";
import { cacheComponent } from "./cards.ts";
import { findModel, findPi, requireWorkerModel } from "./judge/choose.ts";
import { createUnknownModelError } from "./judge/lineup.ts";
import { buildPiCommand, formatModelName } from "./judge/process.ts";
import { getMode, listTrustFlags, usesKeyFlag } from "./version.ts";

// extensions/goal-guard.ts repeats these two names.
const TICKET_VARIABLE = "WIGGUM_TICKET";
const TICKET_COMMAND = "/goal-ticket";
const MOST_LINES = 6;

/** pi's flags that are about this one session. All others are passed on. */
const OWN_FLAGS = {
  valued:
    /^(--(provider|model|thinking|api-key|mode|session|session-id|session-dir|fork|name|use-theme|tui-mode)|-n)(=|$)/,
  bare: /^(--(print|continue|resume|no-session|approve|no-approve)|-(p|c|r|a|na))$/,
};
const PATH_FLAGS = /^(-e|--(extension|skill|prompt-template|theme|agent-dir|append-system-prompt|system-prompt))$/;
const LIST_FLAGS = /^(-t|-xt|--(tools|exclude-tools|models))$/;
const SWITCHES = /^(-n\w+|--(no-[\w-]+|offline|verbose))$/;

export function createNightHost(pi: ExtensionAPI, ctx: ExtensionContext): Host["night"] {
  const { modelRegistry } = ctx;
  let shown = "";
  return {
    launch: (ticket) => launchPi(ticket, getKeyFlag(ticket, modelRegistry)),
    flagsFor(name) {
      const offers = ctx.modelRegistry.getAvailable();
      const model = name ? findModel(name, offers) : { ...requireWorkerModel(ctx), thinking: undefined };
      if (!model) throw createUnknownModelError("--workers", name ?? "", offers);
      const thinking = model.thinking ?? pi.getThinkingLevel();
      const inherited = selectInheritedFlags(process.argv.slice(2));
      return [...inherited, ...listTrustFlags(ctx), "--model", formatModelName(model), "--thinking", thinking];
    },
    show(all) {
      const rest = all.length > MOST_LINES ? [`… and ${all.length - MOST_LINES + 1} more; /goal queue lists them`] : [];
      const lines = [...all.slice(0, MOST_LINES - rest.length), ...rest].map(printable);
      if (lines.join("\n") === shown) return;
      shown = lines.join("\n");
      if (lines.length === 0 || getMode(ctx) !== "tui")
        return ctx.ui.setWidget("goal-night", shown ? lines : undefined);
      ctx.ui.setWidget("goal-night", (_, theme) => {
        const painted = lines.map((line) => ` ${theme.fg("accent", "│")} ${theme.fg("muted", line)}`);
        return cacheComponent((width) => painted.map((line) => truncateToWidth(line, width, "…")));
      });
    },
  };
}

/** The flags that a ticket's pi inherits: extensions, tools and other extensions' flags, but no messages or files. */
export function selectInheritedFlags(argv: string[]): string[] {
  const inherited: string[] = [];
  const unread = [...argv];
  for (let flag = unread.shift(); flag !== undefined && flag !== "--"; flag = unread.shift()) {
    if (!/^--?[a-z][\w-]*(=|$)/.test(flag) || OWN_FLAGS.bare.test(flag)) continue;
    const values = takesValue(flag, unread[0] ?? "") ? unread.splice(0, 1) : [];
    if (OWN_FLAGS.valued.test(flag)) continue;
    const isPath = PATH_FLAGS.test(flag) && values.every((value) => existsSync(value));
    inherited.push(flag, ...values.map((value) => (isPath ? resolve(value) : value)));
  }
  return inherited;
}

/** pi's own flags take whatever follows, as in `--tools -bash`. An extension's flag takes no word with a dash. */
function takesValue(flag: string, next: string): boolean {
  if (flag.includes("=") || SWITCHES.test(flag)) return false;
  const isPiFlag = [OWN_FLAGS.valued, PATH_FLAGS, LIST_FLAGS].some((flags) => flags.test(flag));
  return isPiFlag || !/^(-|@|\/goal(-guard)?(\s|$))/.test(next);
}

/** pi sends `--api-key` to the provider of whichever model it starts with, and the ticket's may be another than ours. */
function getKeyFlag({ launch: { flags } }: Ticket, registry: ExtensionContext["modelRegistry"]): string[] {
  const [provider = ""] = flags[flags.lastIndexOf("--model") + 1]?.split("/") ?? [];
  const at = process.argv.lastIndexOf("--api-key");
  return at >= 0 && usesKeyFlag(registry, provider) ? process.argv.slice(at, at + 2) : [];
}

/** Starts the ticket's pi detached and with no terminal, so that it outlives ours. Returns its process id. */
function launchPi(ticket: Ticket, keyFlag: string[]): number {
  const { home, id, launch } = ticket;
  const [file, ...args] = buildPiCommand(readSettings(process.env, home).piBin ?? findPi());
  args.push(...launch.flags, ...keyFlag);
  // The worktree may lack the project's own install of us.
  args.push("-e", PI_ENTRY, "--session-dir", join(ticketDir(ticket), "sessions"), "-p", TICKET_COMMAND);
  const own = { WIGGUM_RUN: undefined, WIGGUM_SPEND_DIR: undefined, WIGGUM_WORKER: undefined, PWD: workFolder(ticket) };
  const env = { ...process.env, ...launch.env, ...own, [TICKET_VARIABLE]: JSON.stringify({ home, id }) };
  const log = openSync(logFile(ticket), "a");
  const child = spawn(file, args, { cwd: workFolder(ticket), env, detached: true, stdio: ["ignore", log, log] });
  closeSync(log);
  child.on("error", () => {}).unref();
  if (child.pid) return child.pid;
  const fix = `If that folder is gone, /goal stop --run ${ticket.name}.`;
  throw new UserError(`No pi could be started in ${workFolder(ticket)}. ${fix}`);
}
