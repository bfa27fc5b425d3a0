// The fences of one run: around the folder that it works in and, during a landing, around the user's. Each opens at
// its first use.

import type { Folder } from "../../folder/folder.ts";
import type { LiveRun } from "../../live-run.ts";
import type { Runner } from "../../process/check.ts";
import { findJobs, setJobHolder } from "../../process/jobs.ts";
import { readLayout, takeStale } from "../private/layout.ts";
import { createServices, type Services } from "../services/services.ts";
import { withExplanations } from "./explain.ts";
import { type Fence, openFence } from "./fence.ts";
import { findGrants } from "./grants.ts";
import type { FenceData } from "./tool-calls.ts";
import { toFenceData } from "./tool-calls.ts";

export interface Fences {
  /** The fence around the run's own folder, for a model's tool calls. */
  describe(): Promise<FenceData>;
  /** Runs the worker's code in the folder. */
  runner(folder: Folder): Runner;
  /** The services inside the folder's fence. */
  services(folder: Folder): Promise<Services>;
  /** Opens no fence. */
  stopServices(folder: Folder): Promise<void>;
  /** In the user's folder, a fence stays while jobs of the worker's run in it: those of a pause, or ones to be kept. */
  close(): Promise<void>;
}

/** The fences that stayed, by run. When the run goes on in this process, its worker finds its jobs again. */
const lingering = new Map<string, { fence: Fence; grants: string }>();

export function createFences(run: LiveRun, own: Folder): Fences {
  const { state, control } = run;
  const opened = new Map<Folder, Promise<Fence>>();
  const served = new Map<Folder, { fence: Fence; services: Services }>();
  const grantsKey = (): string => JSON.stringify(findGrants(run));

  async function openNew(folder: Folder): Promise<Fence> {
    const left = folder === own ? lingering.get(state.id) : undefined;
    if (left) lingering.delete(state.id);
    if (left?.fence.isOpen?.() && left.grants === grantsKey()) {
      left.fence.setLingering?.(false);
      return left.fence;
    }
    await left?.fence.close();
    const { root, cwd } = folder.snapshots.location;
    const layout = readLayout(root);
    const fence = await openFence({ root, cwd, layout, loopback: layout ? "own" : "users" }, findGrants(run));
    if (folder === own) setJobHolder(state.id, fence.inside?.pid);
    return fence;
  }

  function open(folder: Folder): Promise<Fence> {
    const earlier = opened.get(folder)?.catch(() => undefined);
    const fence = (async () => {
      const known = await earlier;
      const isStale = takeStale(folder.snapshots.location.root);
      if (known && known.isOpen?.() !== false && !isStale) return known;
      await stopServices(folder);
      await known?.close();
      return openNew(folder);
    })();
    opened.set(folder, fence);
    return fence;
  }

  async function findServices(folder: Folder): Promise<Services> {
    const fence = await open(folder);
    const known = served.get(folder);
    const services = known?.fence === fence ? known.services : createServices({ fence, shell: folder.shell() });
    served.set(folder, { fence, services });
    return services;
  }

  async function stopServices(folder: Folder): Promise<void> {
    await served.get(folder)?.services.stop();
  }

  async function describe(): Promise<FenceData> {
    const fence = await open(own);
    const variables = await (await findServices(own)).listVariables(state.goal ?? {});
    return toFenceData({ ...fence, env: { ...fence.env, ...variables } }, own.shell());
  }

  async function release(folder: Folder, opening: Promise<Fence>): Promise<void> {
    const fence = await opening.catch(() => undefined);
    await stopServices(folder);
    const mayLinger = folder === own && fence?.setLingering && !fence.policy.layout && state.hasJobs;
    if (!mayLinger || (await findJobs(state.id, false)).running.length === 0) return fence?.close();
    fence.setLingering?.(true);
    lingering.set(state.id, { fence, grants: grantsKey() });
  }

  return {
    describe,
    services: findServices,
    stopServices,
    runner: (folder) => async (command, options) => {
      const fence = await open(folder);
      return withExplanations(fence, folder.runner(control.signal, fence))(command, options);
    },
    async close() {
      const all = [...opened];
      opened.clear();
      await Promise.all(all.map((entry) => release(...entry)));
    },
  };
}
