// A scratch private site that holds any snapshot, and in which the project's commands run that snapshot's code. Between
// uses, only what differs is written.

import { mkdirSync, rmSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { tryLstat } from "../../files.ts";
import { CLOCK_SLACK_MS } from "../../folder/authorship.ts";
import { listIgnored } from "../../folder/ignored.ts";
import type { Surroundings } from "../../goal/services.ts";
import { describeStatus, passed, type Runner, runCheck } from "../../process/check.ts";
import { createRunner, type Shell } from "../../process/command.ts";
import { makeScratchFolder, removeScratch } from "../../process/scratch.ts";
import { isDependencyName } from "../../project/dependencies.ts";
import { isSensitive, isTest } from "../../project/file-kinds.ts";
import { fileAt, naming } from "../../snapshots/names.ts";
import type { StoreLocation, Tree } from "../../snapshots/snapshots.ts";
import { isRepo } from "../../snapshots/tracked.ts";
import { walkFiles } from "../../snapshots/walk.ts";
import { withExplanations } from "../fence/explain.ts";
import { type Fence, openFence } from "../fence/fence.ts";
import type { Grants, Place } from "../fence/policy.ts";
import { createServices, type Services } from "../services/services.ts";
import { type Preparation, SetupError, type SiteContents } from "../site.ts";
import { repointText } from "./copy.ts";
import { openIgnoredFiles } from "./ignored.ts";
import { limitProbe } from "./limits.ts";
import { findMove, planLayout } from "./plan.ts";
import { isBoundToPath, isBuildOutput, listProducts } from "./products.ts";
import { copyIndex, readRepo, writeRepo } from "./repo.ts";
import { openTrackedFiles } from "./tracked.ts";

/** Spares pnpm from reinstalling because the dates of the manifests are new. */
const TOOL_SETTINGS = { pnpm_config_verify_deps_before_run: "false" };

/** Packages ship certificates, and keys for their own tests. */
const DEPENDENCY = /(^|\/)(node_modules|site-packages|vendor)\//;

interface CheckoutOptions extends Pick<Place, "loopback">, Surroundings {
  /** Runs once, when the first tree is in place. What it makes stays. If it builds, it runs again for each other tree. */
  setup?: string;
  /** Whether to copy build output. */
  outputs: boolean;
  grants: Grants;
}

export interface HeldTree extends SiteContents {
  run: Runner;
  /** What `withoutBuiltSince` has taken away, and no command has built again. */
  listUnbuilt(): string[];
  /** For one command that nobody has read. It gets no secrets and no network. */
  probe: Runner;
}

export interface Checkout {
  /** Puts this tree in place with these changes, and undoes what commands have left. */
  hold(tree: Tree, signal: AbortSignal, changes?: Preparation): Promise<HeldTree>;
  /** Where that folder really is. */
  cwd: string;
  stopServices(): Promise<void>;
  close(): Promise<void>;
}

export async function openCheckout(location: StoreLocation, shell: Shell, options: CheckoutOptions): Promise<Checkout> {
  const { root } = location;
  const { nameOf, pathOf } = naming(location);
  const scratch = makeScratchFolder("checkout");
  const dir = join(scratch, "tree", basename(root));
  const cwd = join(dir, relative(root, location.cwd));
  const [layout, repo] = await Promise.all([planLayout(root, dir), isRepo(root) ? readRepo(root) : undefined]);
  const move = findMove(root, layout);
  const tracked = openTrackedFiles(location, dir, join(scratch, "index"), move);
  const ignored = openIgnoredFiles(location, layout, options);
  let fence: Fence | undefined;
  let services: Services | undefined;
  let laid: string[] = [];
  let madeBySetup: string[] | undefined;
  /** The tree that `setup` last ran on, if it built something. */
  let builtOn: Tree | undefined;
  const repoint = (text: string): string => (move ? repointText(text, move) : text);
  const spared = (): string[] => [...ignored.spared(), ...(madeBySetup ?? [])];

  /** An overlay has one mount at a time, so a probe's fence takes the place of the other. */
  async function enter(isProbe: boolean): Promise<Fence> {
    if (fence?.isOpen?.() === false || isProbe !== (fence?.policy.probe !== undefined)) await leave();
    const probe = isProbe ? { bins: [shell.bin ?? []].flat() } : undefined;
    fence ??= await openFence({ root: dir, cwd, layout, loopback: options.loopback, probe }, options.grants);
    return fence;
  }

  async function leave(): Promise<void> {
    const open = fence;
    const served = services;
    fence = services = undefined;
    await served?.stop();
    await open?.close();
  }

  const runner =
    (signal: AbortSignal, isProbe = false): Runner =>
    async (command, limits) => {
      const enclosure = await enter(isProbe);
      const objectTo = isProbe ? limitProbe() : undefined;
      const run = createRunner({ cwd, shell, signal, enclosure, objectTo, env: TOOL_SETTINGS });
      services ??= createServices({ fence: enclosure, shell, env: TOOL_SETTINGS, repoint });
      return withExplanations(enclosure, services.serve(options, run, signal))(repoint(command), limits);
    };

  /** The site's root with its layers in it, as we reach it from outside the fence. */
  const enterRoot = async (isProbe: boolean): Promise<string> =>
    `/proc/${(await enter(isProbe)).inside?.pid}/root${layout.project}`;

  async function remove(names: string[], isProbe: boolean, keepsFolders = false): Promise<void> {
    const writable = ignored.mounted().filter((name) => layout.layers.some(({ upper }) => upper === join(dir, name)));
    for (const name of names) {
      if (!writable.some((layer) => name.startsWith(`${layer}/`))) tracked.remove(name, { keepsFolders });
      else rmSync(fileAt(await enterRoot(isProbe), name), { recursive: true, force: true });
    }
    ignored.spoil(names);
  }

  async function setUp(tree: Tree, signal: AbortSignal): Promise<string[]> {
    const run = options.setup;
    if (!run) return [];
    const began = Date.now() - CLOCK_SLACK_MS;
    const result = await runCheck({ id: "setup", run, isBuild: true }, runner(signal));
    await leave();
    if (!passed(result))
      throw new SetupError(`The goal's setup, \`${run}\`, ${describeStatus(result)}:\n${result.output}`);
    ignored.accept();
    const made = await tracked.untracked(ignored.spared());
    const builds = builtOn ?? (await listProducts(dir, [...ignored.spared(), ...made], began, signal))[0];
    builtOn = builds && tree;
    return made;
  }

  async function findSecrets(copies: string[], signal: AbortSignal): Promise<string[]> {
    const mounted = ignored.mounted().filter((name) => !isDependencyName(basename(name)));
    const inLayers = mounted.length ? await readStamps(await enterRoot(true), mounted, signal) : [];
    const untracked = [...copies, ...new Map(inLayers).keys()].filter((name) => !DEPENDENCY.test(name));
    return [...tracked.names(), ...untracked].filter(
      (name) => isSensitive(name) && !isTest(name) && !laid.includes(name),
    );
  }

  /** Takes secrets out first. Afterwards, what it has harmed of the copies and of `setup`'s work is due to be made again. */
  function probe(signal: AbortSignal): Runner {
    return async (command, limits) => {
      let before = await readStamps(dir, spared(), signal);
      const secrets = await findSecrets([...before.keys()], signal);
      await remove(secrets, true);
      if (secrets.length) before = await readStamps(dir, spared(), signal);
      const isSetupUndone = secrets.some((name) => madeBySetup?.some((entry) => name.startsWith(entry)));
      try {
        return await runner(signal, true)(command, limits);
      } finally {
        await services?.stop();
        const after = await readStamps(dir, spared());
        const harmed = [...before.keys(), ...after.keys()].filter((name) => before.get(name) !== after.get(name));
        ignored.spoil(harmed);
        if (harmed.length || isSetupUndone) madeBySetup = undefined;
      }
    };
  }

  return {
    cwd,

    stopServices: async () => services?.stop(),
    close: () => leave().finally(() => removeScratch(scratch)),

    async hold(tree, signal, { files = {}, without = [], withoutBuiltSince } = {}) {
      await leave();
      await tracked.begin(tree, signal);
      if (repo) layout.objects = writeRepo(dir, repo);
      if (repo) copyIndex(dir, repo);
      const named = new Map(Object.entries(files).map(([path, file]) => [nameOf(path), file]));
      // First, because one may lie in a copy that is about to be made again.
      for (const name of laid) tracked.remove(name);
      laid = [...named.keys()];
      const [listed, plan] = await Promise.all([listIgnored(location), tracked.plan(tree, named, spared())]);
      const entries = listed.filter((entry) => layout.isMounted || !isBoundToPath(root, entry));
      const hasCopied = await ignored.provide(entries, signal);
      await tracked.write(hasCopied ? await tracked.plan(tree, named, spared()) : plan);
      mkdirSync(cwd, { recursive: true });
      if (options.outputs && entries.some((entry) => isBuildOutput(root, entry)))
        await tracked.adoptTimes(tree, laid, signal);
      const withheld =
        withoutBuiltSince === undefined ? [] : await listProducts(root, entries, withoutBuiltSince, signal);
      // A build tool expects the folders that it has made.
      await remove(withheld, false, true);
      const isBuildStale = builtOn !== undefined && (builtOn !== tree || hasCopied || withheld.length > 0);
      if (!madeBySetup || isBuildStale) madeBySetup = await setUp(tree, signal);
      ignored.spoil(withheld);
      const contents = {
        provided: ignored.provided().map(pathOf),
        lacking: [...tracked.lacking(), ...ignored.lacking()].map(pathOf),
      };
      const removed = without.map(nameOf);
      ignored.takeOut(removed);
      await remove(removed, false);
      if (removed.length) madeBySetup = undefined;
      ignored.spoil(laid);
      // An overlay marks a deleted file with a device.
      const listUnbuilt = (): string[] => withheld.filter((name) => !tryLstat(fileAt(dir, name))?.isFile()).map(pathOf);
      return { ...contents, listUnbuilt, run: runner(signal), probe: probe(signal) };
    },
  };
}

async function readStamps(dir: string, entries: string[], signal?: AbortSignal): Promise<Map<string, number>> {
  const stamps = new Map<string, number>();
  for await (const [name, { ctimeMs }] of walkFiles(dir, entries, signal)) stamps.set(name, ctimeMs);
  return stamps;
}
