// A private site: a scratch folder that holds any snapshot, and in which the project's commands run that snapshot's
// code. It is no git worktree, so the user's repo never knows. Between uses, only what differs is written.

import { mkdirSync, realpathSync } from "node:fs";
import { basename, join, relative } from "node:path";
import pLimit from "p-limit";
import { messageOf } from "../../errors.ts";
import type { FolderContext } from "../../folder/folder.ts";
import { listIgnored } from "../../folder/ignored.ts";
import { passed, type Runner, runCheck, statusOf } from "../../process/check.ts";
import { runnerIn, type Shell } from "../../process/command.ts";
import { removeScratch, scratchFolder } from "../../process/scratch.ts";
import { isSensitive, isTest } from "../../project/file-kinds.ts";
import { naming } from "../../snapshots/names.ts";
import type { StoreLocation, Tree } from "../../snapshots/snapshots.ts";
import { walkFiles } from "../../snapshots/walk.ts";
import { oneLine } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";
import { beginCollecting } from "../collect.ts";
import type { Quiet } from "../quiet.ts";
import type { Preparation, PrivateSite, SiteOptions, SiteResult } from "../site.ts";
import { type LaidFile, SetupError, type SiteContents, SiteError } from "../site.ts";
import { canMount, mountedAt, runConfined } from "./confine.ts";
import { movedEnvironment } from "./copy.ts";
import { ignoredFiles } from "./ignored.ts";
import { trackedFiles } from "./tracked.ts";

/** Spares pnpm from reinstalling because the dates of the manifests are new. */
const TOOL_SETTINGS = { pnpm_config_verify_deps_before_run: "false" };

/** Packages ship certificates, and keys for their own tests. */
const DEPENDENCY = /(^|\/)(node_modules|site-packages|vendor)\//;

interface CheckoutOptions {
  /** Runs once, when the first tree is in place. What it makes stays. */
  setup?: string;
  /** Whether to copy build output. */
  outputs: boolean;
}

export interface Held extends SiteContents {
  /** With no network, where bubblewrap is there to cut it off. */
  run: Runner;
  online: Runner;
  /** For one command that nobody has read. It gets no secrets and, with bubblewrap, reaches nothing but the checkout. */
  confined: Runner;
}

export interface Checkout {
  /** Puts this tree in place with `files` laid over it and `without` taken away, and undoes what commands have left. */
  hold(tree: Tree, signal: AbortSignal, files?: Record<string, LaidFile>, without?: string[]): Promise<Held>;
  /** A folder beside the tree, which commands can reach under the same path. */
  aside: string;
  /** Where that folder really is. */
  cwd: string;
  close(): void;
}

export async function openCheckout(location: StoreLocation, shell: Shell, options: CheckoutOptions): Promise<Checkout> {
  const { root } = location;
  const { nameOf, pathOf } = naming(location);
  const isMounted = await canMount();
  const scratch = realpathSync(scratchFolder("checkout"));
  const close = (): void => {
    process.off("exit", close);
    removeScratch(scratch);
  };
  process.once("exit", close);

  const dir = join(scratch, "tree", basename(root));
  const aside = join(scratch, "aside");
  const cwd = join(dir, relative(root, location.cwd));
  // Under the folder's own path, whatever names that path leads here already.
  const move = isMounted ? undefined : { from: root, to: dir };
  const tracked = trackedFiles(location, dir, join(scratch, "index"), move);
  const ignored = ignoredFiles(location, dir, options.outputs, move);
  const env = { ...TOOL_SETTINGS, ...(move && movedEnvironment(move)) };
  const runner = (signal: AbortSignal, network: boolean): Runner =>
    runnerIn({ cwd, shell, signal, env, wrapper: move ? [] : mountedAt(location, { dir, aside, network }) });
  let laid: string[] = [];
  let madeBySetup: string[] | undefined;
  const spared = (): string[] => [...ignored.spared(), ...(madeBySetup ?? [])];

  async function setUp(signal: AbortSignal): Promise<string[]> {
    const run = options.setup;
    if (!run) return [];
    const result = await runCheck({ id: "setup", run }, runner(signal, true));
    if (!passed(result)) throw new SetupError(`The goal's setup, \`${run}\`, ${statusOf(result)}: ${result.output}`);
    ignored.accept();
    return tracked.untracked(spared());
  }

  /** Takes secrets out first. Afterwards, what it has harmed of the copies and of `setup`'s work is due to be made again. */
  function confined(signal: AbortSignal): Runner {
    return async (command, limits) => {
      const before = await readStamps(dir, spared(), signal);
      const copies = [...before.keys()].filter((name) => !DEPENDENCY.test(name));
      const secrets = [...tracked.names(), ...copies].filter(
        (name) => isSensitive(name) && !isTest(name) && !laid.includes(name),
      );
      for (const name of secrets) {
        tracked.remove(name);
        before.delete(name);
      }
      ignored.spoil(secrets);
      const isSetupUndone = secrets.some((name) => madeBySetup?.some((entry) => name.startsWith(entry)));
      const place = { ...limits, cwd, shell, signal, env };
      try {
        return await runConfined(command, place, { location, dir, scratch, move });
      } finally {
        const after = await readStamps(dir, spared());
        const harmed = [...before.keys(), ...after.keys()].filter((name) => before.get(name) !== after.get(name));
        ignored.spoil(harmed);
        if (harmed.length || isSetupUndone) madeBySetup = undefined;
      }
    };
  }

  return {
    aside,
    close,
    cwd,

    async hold(tree, signal, files = {}, without = []) {
      await tracked.begin(tree, signal);
      const named = new Map(Object.entries(files).map(([path, file]) => [nameOf(path), file]));
      // First, because one may lie in a copy that is about to be made again.
      for (const name of laid) tracked.remove(name);
      laid = [...named.keys()];
      const [entries, plan] = await Promise.all([listIgnored(location), tracked.plan(tree, named, spared())]);
      const hasCopied = await ignored.provide(entries, signal);
      await tracked.write(hasCopied ? await tracked.plan(tree, named, spared()) : plan);
      for (const folder of [cwd, aside]) mkdirSync(folder, { recursive: true });
      madeBySetup ??= await setUp(signal);
      const removed = without.map(nameOf);
      for (const name of removed) tracked.remove(name);
      if (removed.length) madeBySetup = undefined;
      ignored.spoil([...laid, ...removed]);
      return {
        confined: confined(signal),
        run: runner(signal, false),
        online: runner(signal, true),
        provided: ignored.provided().map(pathOf),
        lacking: [...tracked.lacking(), ...ignored.lacking()].map(pathOf),
      };
    },
  };
}

async function readStamps(dir: string, entries: string[], signal?: AbortSignal): Promise<Map<string, number>> {
  const stamps = new Map<string, number>();
  for await (const [name, { ctimeMs }] of walkFiles(dir, entries, signal)) stamps.set(name, ctimeMs);
  return stamps;
}

interface PrivateSiteOptions {
  setup(): string | undefined;
  /** Whether to copy build output, such as `dist`. It was made from the code in the user's folder, whatever we hold. */
  outputs: boolean;
}

export function createPrivateSite(
  { folder, control }: FolderContext,
  quiet: Quiet,
  options: PrivateSiteOptions,
): PrivateSite {
  const inTurn = pLimit(1);
  let checkout: Checkout | undefined;
  let setup: string | undefined;
  let current: { tree: Tree; signal: AbortSignal; checkout: Checkout; held: Held } | undefined;

  function close(): void {
    checkout?.close();
    checkout = current = undefined;
  }

  async function hold(tree: Tree, { files, without = [] }: Preparation = {}): Promise<NonNullable<typeof current>> {
    const { signal } = control;
    if (setup !== options.setup()) close();
    setup = options.setup();
    current = undefined;
    checkout ??= await openCheckout(folder.snapshots.location, folder.shell(), { setup, outputs: options.outputs });
    current = { tree, signal, checkout, held: await checkout.hold(tree, signal, files, without) };
    return current;
  }

  /** Any fault closes the checkout: it may be a full disk, which the run needs more than we do. */
  function use<T>(task: () => Promise<T>): Promise<T> {
    const { signal } = control;
    const guarded = (): Promise<T> =>
      task().catch((error) => {
        signal.throwIfAborted();
        close();
        const message = `No checkout could be made. ${oneLine(mask(messageOf(error)), 300)}`;
        throw error instanceof SetupError ? new SetupError(message) : new SiteError(message);
      });
    return quiet.beside(() => inTurn(guarded));
  }

  async function run(
    tree: Tree,
    command: string,
    { access = "offline", collect, ...limits }: SiteOptions,
  ): Promise<SiteResult> {
    const { checkout, held } = current?.tree === tree && current.signal === control.signal ? current : await hold(tree);
    const runner = { probe: held.confined, offline: held.run, online: held.online }[access];
    if (collect) {
      const finish = beginCollecting(checkout.cwd, collect);
      return { ...(await runner(command, limits)), collected: finish() };
    }
    return runner(command, limits);
  }

  return {
    run: (...given) => use(() => run(...given)),
    measure: (tree, take) => take((command, limits) => use(() => run(tree, command, { ...limits, access: "online" }))),
    async prepare(tree, changes) {
      const { provided, lacking } = (await use(() => hold(tree, changes))).held;
      return { provided, lacking };
    },
    release: async () => [],
    close: () => inTurn(close),
  };
}
