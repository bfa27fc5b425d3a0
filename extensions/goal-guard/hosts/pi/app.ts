// The /goal command in pi: it makes pi the host of our subcommands, and turns their result into an exit code.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type ExtensionAPI, type ExtensionContext, getAgentDir, VERSION } from "@mariozechner/pi-coding-agent";
import { execute } from "../../commands/execute.ts";
import { type Host, Session } from "../../commands/session.ts";
import { reviveTickets, watchTickets } from "../../commands/tickets/follow.ts";
import { workOn } from "../../commands/tickets/work.ts";
import { markAsWorker } from "../../commands/worker-shell.ts";
import { explainError, orNothing } from "../../errors.ts";
import { wiggumDir } from "../../paths.ts";
import { isAlive } from "../../process/alive.ts";
import { isWaiting, tallyGoals } from "../../queue/morning.ts";
import { isClosed, readTicket } from "../../queue/ticket.ts";
import { describeTickets, listCurrentTickets } from "../../queue/view.ts";
import { chooseTitle } from "../../report/summary.ts";
import type { Card } from "../../text/card.ts";
import { askUser } from "./ask.ts";
import { CARD, registerCards } from "./cards.ts";
import { chooseJudges, requireWorkerModel } from "./judge/choose.ts";
import { formatModelName } from "./judge/process.ts";
import { type Live, showJob, showLive } from "./live.ts";
import { runMorningScreen } from "./morning.ts";
import { createNightHost } from "./night.ts";
import { formatNotification } from "./notification.ts";
import { createOutlet, createRelayOutlet, writeAll, writeRelayed } from "./output.ts";
import { createAccount } from "./spend/account.ts";
import { getMode, readPiSettings } from "./version.ts";
import { createWorker } from "./worker/worker.ts";

export type App = ReturnType<typeof createApp>;

const CONFIRM_MS = 60_000;
const PARENT_POLL_MS = 500;

/** `isResumable`: the session is an earlier one, whose run can go on. */
export function createApp(pi: ExtensionAPI, isResumable: boolean) {
  const session = new Session();
  const account = createAccount(pi);
  const attachWorker = createWorker(pi, isResumable, account);
  let exitCode = 0;
  registerCards(pi);
  pi.on("session_shutdown", ({ reason }) => session.close(reason));

  function createHost(ctx: ExtensionContext, { show, print, emit, progress } = createOutlet(pi, ctx, false)): Host {
    let live: Live | undefined;
    function closeLive(): void {
      live?.close();
      live = undefined;
    }
    return {
      ...{ cwd: ctx.cwd, agentDir: getAgentDir(), env: process.env, hasUI: ctx.hasUI, print },
      shell: () => readPiSettings(ctx).shell,
      isIdle: () => ctx.isIdle(),
      edit: ctx.hasUI ? (title, text) => ctx.ui.editor(title, text) : undefined,
      ask: ctx.hasUI ? (question, signal) => askUser(ctx, question, signal) : undefined,
      observer: {
        // pi throws if its session has been replaced.
        show: (card) => orNothing(() => show(card)),
        emit(event) {
          // Subagents stop with the run, and not once its summary is shown.
          if (event.type === "ended" || event.type === "paused") account.close();
          emit(event);
        },
        refresh: () => live?.refresh(),
        confirm: async (question, signal) =>
          ctx.hasUI && ctx.ui.confirm("goal", question, { signal, timeout: CONFIRM_MS }),
      },
      night: createNightHost(pi, ctx),
      describe: {
        program: () =>
          `${VERSION}, on Node ${process.versions.node}, with the shell ${readPiSettings(ctx).shell.shell}`,
        worker: () => formatModelName(requireWorkerModel(ctx)),
      },

      async models(settings, signal, options) {
        if (options?.isUnjudged) return { judges: [], worker: attachWorker("none", ctx) };
        const name = formatModelName(requireWorkerModel(ctx));
        const judges = await chooseJudges(pi, ctx, settings, signal);
        return { judges, worker: attachWorker(name, ctx) };
      },

      followJob(...job) {
        live = showJob(ctx, progress, ...job);
        return closeLive;
      },

      follow(context) {
        const { state, settings } = context;
        live = showLive(ctx, context, progress);
        markAsWorker(state.id);
        account.open(context);
        // pi processes that the worker starts find the sealed goal through this.
        if (!settings.disabled.has("context"))
          process.env.WIGGUM_RUN = join(wiggumDir(ctx.cwd), "runs", state.id, "goal.md");
        return ({ outcome, reason }, { wasDriven, wasAsked }) => {
          delete process.env.WIGGUM_RUN;
          account.close();
          closeLive();
          const mode = wasDriven && getMode(ctx);
          // Text mode would print the worker's last words after our summary, and they may well say "done".
          if (mode === "print") pi.sendMessage({ customType: CARD, content: reason, display: false });
          if (mode !== "tui" || wasAsked || settings.disabled.has("notify")) return;
          writeAll(1, formatNotification(`Goal ${outcome}`, chooseTitle(state), process.env));
        };
      },
    };
  }

  function openScreen(ctx: ExtensionContext): void {
    async function perform(words: string[]): Promise<Card[]> {
      const outlet = createOutlet(pi, ctx, false);
      const cards: Card[] = [];
      function show(card: Card): void {
        cards.push(card);
        outlet.show(card);
      }
      await execute(words, session, () => createHost(ctx, { ...outlet, show }));
      return cards;
    }
    const isFree = (): boolean => !session.active && !session.isClosed && ctx.isIdle();
    runMorningScreen(ctx, { perform, isFree }).catch((error) =>
      orNothing(() => ctx.ui.notify(explainError(error), "error")),
    );
  }

  return {
    async handle(input: string, ctx: ExtensionContext): Promise<void> {
      if (!input.trim() && getMode(ctx) === "tui") return openScreen(ctx);
      const handled = execute(input, session, (json) => createHost(ctx, createOutlet(pi, ctx, json)));
      // Headless, pi exits when we return. With a user there, it takes no input until we do.
      if (ctx.hasUI) return;
      // A later command hides no failure, unless it takes up the very run that failed.
      exitCode = (await handled) || (/^\s*resume\b/.test(input) ? 0 : exitCode);
      // pi sets its own exit code last, when the worker's last message was cut short.
      process.once("exit", () => {
        process.exitCode = exitCode;
      });
    },
    /** Does the run of a ticket, in the pi that was launched for it. `place` is JSON that says where the ticket is. */
    async work(place: string, ctx: ExtensionContext): Promise<void> {
      const ticket = readTicket(JSON.parse(place));
      if (ticket) await workOn(ticket, session, createHost(ctx));
    },
    /**
     * Runs a command line for the `goal-guard` command or the API, which has started this pi. `order` is JSON with the
     * words, the id of that process, and on Windows the file that stands for its Ctrl+C.
     */
    async perform(order: string, ctx: ExtensionContext): Promise<void> {
      const { words, parent, pauseFile } = JSON.parse(order);
      const watch = setInterval(() => {
        if (!isAlive(parent)) session.close("the program that started it is gone");
        if (!pauseFile || !existsSync(pauseFile)) return;
        rmSync(pauseFile, { force: true });
        if (!process.emit("SIGINT")) process.exit(130);
      }, PARENT_POLL_MS);
      const code = await execute(words, session, () => createHost(ctx, createRelayOutlet(pi)));
      clearInterval(watch);
      writeRelayed({ kind: "exit", code });
    },
    /** At the start of a session with a user: resumes the runs that were cut off, watches them, and says which goals wait. */
    async revive(ctx: ExtensionContext): Promise<void> {
      const caller = { session, host: createHost(ctx) };
      await reviveTickets(caller);
      watchTickets(caller);
      const waiting = describeTickets(listCurrentTickets(ctx.cwd).filter((each) => !isClosed(each))).filter(isWaiting);
      if (waiting.length) ctx.ui.notify(`Waiting for you, ${tallyGoals(waiting)}. Type /goal.`, "info");
    },
  };
}
