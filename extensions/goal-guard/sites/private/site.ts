// A checkout as a `Site`: it opens at its first use, and runs one command at a time.

import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { messageOf } from "../../errors.ts";
import type { FolderContext } from "../../folder/folder.ts";
import type { Goal } from "../../goal/goal.ts";
import type { Tree } from "../../snapshots/snapshots.ts";
import { clip, printable } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";
import { beginCollecting } from "../collect.ts";
import { findGrants } from "../fence/grants.ts";
import type { Place } from "../fence/policy.ts";
import type { Quiet } from "../quiet.ts";
import type { Preparation, PrivateSite, SiteOptions, SiteResult } from "../site.ts";
import { SetupError, SiteError } from "../site.ts";
import type { Checkout, HeldTree } from "./checkout.ts";
import { openCheckout } from "./checkout.ts";

interface PrivateSiteOptions extends Pick<Place, "loopback"> {
  goal(): Pick<Goal, "setup" | "services" | "env">;
  /** Whether to copy build output, such as `dist`. It was made from the code in the user's folder, whatever we hold. */
  outputs: boolean;
}

export function createPrivateSite(context: FolderContext, quiet: Quiet, options: PrivateSiteOptions): PrivateSite {
  const { folder, control } = context;
  const { outputs, loopback } = options;
  const inTurn = pLimit(1);
  let checkout: Checkout | undefined;
  /** What the checkout was opened for. */
  let needs: ReturnType<typeof options.goal> = {};
  let current: { tree: Tree; signal: AbortSignal; checkout: Checkout; held: HeldTree } | undefined;

  async function close(): Promise<void> {
    const open = checkout;
    checkout = current = undefined;
    await open?.close();
  }

  async function hold(tree: Tree, changes?: Preparation): Promise<NonNullable<typeof current>> {
    const { signal } = control;
    const { setup, services, env } = options.goal();
    if (!isDeepStrictEqual(needs, { setup, services, env })) await close();
    needs = { setup, services, env };
    current = undefined;
    checkout ??= await openCheckout(folder.snapshots.location, folder.shell(), {
      ...needs,
      outputs,
      loopback,
      grants: findGrants(context),
    });
    current = { tree, signal, checkout, held: await checkout.hold(tree, signal, changes) };
    return current;
  }

  /** Any fault closes the checkout: it may be a full disk, which the run needs more than we do. */
  function use<T>(task: () => Promise<T>): Promise<T> {
    const { signal } = control;
    const guarded = (): Promise<T> =>
      task().catch(async (error) => {
        signal.throwIfAborted();
        await close();
        const message = `No checkout could be made. ${clip(printable(mask(messageOf(error))).trim(), 300)}`;
        throw error instanceof SetupError ? new SetupError(message) : new SiteError(message);
      });
    return quiet.beside(() => inTurn(guarded));
  }

  async function run(tree: Tree, command: string, { access, collect, ...limits }: SiteOptions): Promise<SiteResult> {
    const { checkout, held } = current?.tree === tree && current.signal === control.signal ? current : await hold(tree);
    const runner = access === "probe" ? held.probe : held.run;
    const finish = collect && beginCollecting(checkout.cwd, collect);
    return { ...(await runner(command, limits)), collected: finish?.(), unbuilt: held.listUnbuilt() };
  }

  async function stopServices(): Promise<void> {
    if (needs.services) await inTurn(() => checkout?.stopServices());
  }

  return {
    run: (...given) => use(() => run(...given)),
    measure: (tree, take) =>
      take((command, limits) => use(() => run(tree, command, { ...limits, services: "all" }))).finally(stopServices),
    async prepare(tree, changes) {
      const { provided, lacking } = (await use(() => hold(tree, changes))).held;
      return { provided, lacking };
    },
    release: () => stopServices().then(() => []),
    close: () => inTurn(close),
  };
}
