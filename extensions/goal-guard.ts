// pi-goal-guard: /goal "…", and come back to proof that it is met.
//
// pi loads this file at every start, so it imports nothing of ours until a goal needs it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { AutocompleteProvider } from "@mariozechner/pi-tui";
import type { App } from "./goal-guard/hosts/pi/app.ts";
import type { Parts } from "./goal-guard/hosts/pi/load.ts";

const NOTICE = ".wiggum/goal.md is here, but this pi is not running it. /goal says what it is and what you can do.";
const CLASH =
  "Another extension has a /goal too, so pi gives the name to neither. Use /goal-guard for pi-goal-guard's.";
const JOINED =
  "pi has put piped input or an @file in front of /goal, so nothing was run. Name the file in the goal's text instead, and close stdin with < /dev/null.";
const GOAL = /^\/(goal|goal-guard)(\s.*)?$/s;

function refuse(ctx: ExtensionContext, why: string): void {
  if (ctx.hasUI) ctx.ui.notify(why, "error");
  else {
    console.error(why);
    process.once("exit", () => {
      process.exitCode = 1;
    });
  }
}

/** Taken out of the environment, so that neither a second copy of us nor a pi that the worker starts acts on it too. */
function takeVariable(variable: string): string | undefined {
  const value = process.env[variable];
  delete process.env[variable];
  return value;
}

export default async function goalGuard(pi: ExtensionAPI): Promise<void> {
  let app: Promise<App> | undefined;
  let parts: Promise<Parts> | undefined;
  let completion: Awaited<ReturnType<Parts["completion"]>> | undefined;
  let cwd = process.cwd();

  const load = (): Promise<Parts> =>
    (parts ??= import("./goal-guard/hosts/pi/load.ts").then(({ loadParts }) => loadParts()));
  const loadCompletion = async () => (completion ??= await (await load()).completion());

  function loadApp(isResumable = false): Promise<App> {
    app ??= load()
      .then((loaded) => loaded.app())
      .then(({ createApp }) => createApp(pi, isResumable));
    return app;
  }
  const handler = async (input: string, ctx: ExtensionContext): Promise<void> => (await loadApp()).handle(input, ctx);

  const command: Parameters<ExtensionAPI["registerCommand"]>[1] = {
    description: "Work until a goal is proved to be met",
    // Never waits: until we answer, pi's last menu stays open, and Enter would paste from it.
    getArgumentCompletions(typed) {
      loadCompletion().catch(() => {});
      return completion?.completeWhileTyping(typed, cwd) ?? null;
    },
    handler,
  };
  pi.registerCommand("goal", command);
  const ticket = takeVariable("WIGGUM_TICKET");
  const order = takeVariable("WIGGUM_WORDS");
  if (order) pi.registerCommand("goal-words", { handler: async (_, ctx) => (await loadApp()).perform(order, ctx) });
  if (ticket) pi.registerCommand("goal-ticket", { handler: async (_, ctx) => (await loadApp()).work(ticket, ctx) });
  // pi numbers the commands that share a name, and then knows none by the name alone.
  const hasClash = (): boolean => pi.getCommands().some(({ name }) => name === "goal:2");

  // pi ends a command's name at a space only, so it would hand "/goal" and a line break to the model.
  pi.on("input", async ({ text, source }, ctx) => {
    if (source === "extension") return undefined;
    const [, name, input = ""] = GOAL.exec(text) ?? [];
    if (name === "goal" && hasClash()) refuse(ctx, CLASH);
    else if (name) await handler(input, ctx);
    else if (process.argv.some((given) => GOAL.test(given) && text.endsWith(given))) refuse(ctx, JOINED);
    else return undefined;
    return { action: "handled" };
  });

  // With no menu open, pi's Tab would only offer files.
  const withTab = (inner: AutocompleteProvider): AutocompleteProvider => ({
    applyCompletion: (...given) => inner.applyCompletion(...given),
    shouldTriggerFileCompletion: (lines, ...cursor) =>
      lines[0] === "/goal " || (inner.shouldTriggerFileCompletion?.(lines, ...cursor) ?? true),
    async getSuggestions(lines, row, column, options) {
      const [, typed] = (options.force && row === 0 && /^\/goal (.*)/.exec(lines[0]?.slice(0, column) ?? "")) || [];
      const items = typed === undefined ? undefined : (await loadCompletion()).completeOnTab(typed, cwd);
      return items ? { items, prefix: typed ?? "" } : inner.getSuggestions(lines, row, column, options);
    },
  });

  pi.on("session_start", async (_, ctx) => {
    cwd = ctx.cwd;
    ctx.ui.addAutocompleteProvider(withTab);
    if (hasClash()) {
      pi.registerCommand("goal-guard", command);
      if (ctx.hasUI) ctx.ui.notify(CLASH, "warning");
    }
    const has = (file: string): boolean => existsSync(join(ctx.cwd, ".wiggum", file));
    let hasNight = false;
    if (has("") || existsSync(join(ctx.cwd, ".git", "wiggum"))) {
      const { journalFile, nightDir } = await import("./goal-guard/paths.ts");
      if (existsSync(journalFile(ctx.cwd))) await (await (await load()).recovery()).recoverSwappedFiles(pi, ctx);
      hasNight = ctx.hasUI && existsSync(nightDir(ctx.cwd));
    }
    // The notes and the tool that an earlier run gave the worker must be sent again as they were.
    const entries = ctx.sessionManager.getEntries();
    if (entries.some((entry) => entry.type === "custom" && entry.customType === "goal-guard-pin"))
      await loadApp(has("goal.md"));
    if (hasNight)
      loadApp()
        .then((loaded) => loaded.revive(ctx))
        .catch(() => {});
    if (!has("goal.md") || process.env.WIGGUM_RUN || ticket || order) return;
    if (ctx.hasUI) ctx.ui.notify(NOTICE, "info");
    else if (!process.argv.some((argument) => argument.startsWith("/goal"))) console.error(NOTICE);
  });

  // Our cards are for the user's eyes, also those that an earlier session left in the transcript.
  pi.on("context", ({ messages }) => ({
    messages: messages.filter((message) => message.role !== "custom" || message.customType !== "goal-guard"),
  }));

  const sealed = process.env.WIGGUM_RUN;
  const channel = process.env.WIGGUM_SPEND_DIR;
  if (!sealed && !channel) return;
  const { briefSubagent, superviseSubagent } = await (await load()).subagent();
  if (sealed) briefSubagent(pi, sealed);
  if (channel) superviseSubagent(pi, channel);
}
