// The folder that the worker works in, as a site. Another tree runs there by a swap of the files that differ, since a
// small bias between two folders would make false keeps common. Whatever happens, `release` brings its own tree back.

import { UserError } from "../errors.ts";
import { SwapConflict } from "../folder/folder.ts";
import { observe } from "../folder/observe.ts";
import type { Outputs } from "../folder/swap/outputs.ts";
import { findUnseen } from "../folder/unseen.ts";
import type { Goal } from "../goal/goal.ts";
import { goalOf } from "../ledger/state.ts";
import { listBuilds } from "../metric/sample.ts";
import { type CheckResult, passed, runCheck } from "../process/check.ts";
import { stampInstalled } from "../project/dependencies.ts";
import type { Tree } from "../snapshots/snapshots.ts";
import { prompt } from "../text/prompts.ts";
import { BASELINE, findOwner, findOwnerOfFolder, type OutputSearch, openOutputs, searchForOutputs } from "./outputs.ts";
import { createSeries, type ServingContext } from "./services/in-folder.ts";
import type { Site } from "./site.ts";

/** `given` is a goal that is being sealed. Its builds and outputs go with each tree. */
export function createInPlaceSite(context: ServingContext, given?: Goal): Site {
  const { state, folder, snapshots, control, record } = context;
  const goal = (): Goal => given ?? goalOf(state);
  const outputs = (): Outputs | undefined => openOutputs(context, given);
  /** Absent until a command has needed another tree, or a tree's outputs. */
  let held: Tree | undefined;
  let search: OutputSearch | undefined;

  const series = createSeries(context, folder, () => given ?? state.goal ?? {});
  const isHome = (): boolean => (held ?? state.trees.now) === state.trees.now;

  async function build(): Promise<CheckResult | undefined> {
    for (const check of listBuilds(goal().metrics)) {
      const result = await runCheck(check, series.runner());
      if (!passed(result)) return result;
    }
    return undefined;
  }

  /** By-products stay as they are in every swap, since the next command would write over the other version. */
  async function withOwnByproducts(tree: Tree): Promise<Tree> {
    const { now } = state.trees;
    if (tree === now) return tree;
    const differing = await snapshots.changes(tree, now);
    const own = differing.filter(({ path }) => state.paths.untouchedByproducts.has(path));
    return own.length ? snapshots.overlay(tree, own) : tree;
  }

  /** Resolves to the build that failed there, if one did. */
  async function swapIn(tree: Tree, owner: string): Promise<CheckResult | undefined> {
    await series.stop();
    const home = state.trees.now;
    const from = held ?? home;
    held = from;
    if (tree !== from) await folder.swaps.move(from, tree, home);
    held = tree;
    const kept = outputs();
    const hasOtherOutputs = await kept?.put(owner, findOwnerOfFolder(state, kept));
    return hasOtherOutputs || tree !== from ? build() : undefined;
  }

  /** Resolves to the paths that somebody has written over meanwhile. */
  async function swapBack(wasAway: boolean): Promise<string[]> {
    const overwritten = await folder.swaps.recover();
    const kept = outputs();
    await kept?.put(findOwnerOfFolder(state, kept));
    // Whoever wrote over a swapped file, it is not for us to undo.
    if (overwritten.length) record({ type: "writing", by: "unknown" });
    // A tree that does not build fails its next check, which says so.
    else if (wasAway && !control.signal.aborted) await build().catch(() => {});
    return overwritten;
  }

  return {
    async run(tree, command, options) {
      if (!state.writing) record({ type: "writing", by: "command" });
      const wanted = await withOwnByproducts(tree);
      if (wanted !== (held ?? state.trees.now)) await swapIn(wanted, findOwner(state, tree));
      return series.runner("beside", isHome())(command, options);
    },
    async measure(tree, take, { isBaseline } = { isBaseline: false }) {
      if (!state.writing) record({ type: "writing", by: "command" });
      if (isBaseline) search ??= searchForOutputs(context, goal());
      const owner = isBaseline ? BASELINE : findOwner(state, tree);
      const failed = await swapIn(await withOwnByproducts(tree), owner);
      if (failed) throw new UserError(prompt("worker#build-failed", { run: failed.run, output: failed.output }));
      // Each sample has services that are as fresh as every other's.
      const run = series.runner("alone", isHome());
      const taken = await take((command, options) => run(command, { ...options, services: "all" })).finally(
        series.stop,
      );
      await search?.afterRun();
      await outputs()?.keep(owner);
      return taken;
    },
    async release() {
      const last = held;
      const searched = search;
      held = search = undefined;
      await series.stop();
      const overwritten = last ? await swapBack(last !== state.trees.now) : [];
      await observe(context);
      if (overwritten.length) throw new SwapConflict(overwritten);
      const found = (await searched?.found()) ?? [];
      // They are copied before anybody can write over them.
      const kept = found.length ? openOutputs(context, goal(), found) : undefined;
      await kept?.put(findOwnerOfFolder(state, kept));
      return found;
    },
    installed: () => stampInstalled([folder.snapshots.location.cwd, folder.snapshots.location.root]),
    inspect: (moves) => findUnseen(context, moves),
  };
}
