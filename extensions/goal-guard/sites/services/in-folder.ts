// Services in a folder that a worker or the user works in. They serve one series of our commands, or the worker's
// commands for as long as its files stay as they are.

import { isServicesData } from "../../folder/authorship.ts";
import type { Folder, FolderContext } from "../../folder/folder.ts";
import type { Surroundings } from "../../goal/services.ts";
import type { Runner } from "../../process/check.ts";
import { isDatabase, isLogOrReport, isSource, isToolCache, pinsDependencies } from "../../project/file-kinds.ts";
import { isManifest } from "../../project/manifests.ts";
import { listParentFolders } from "../../snapshots/names.ts";
import { pathsOf, type Tree } from "../../snapshots/snapshots.ts";
import type { Fences } from "../fence/fences.ts";
import type { Quiet } from "../quiet.ts";
import type { Services } from "./services.ts";

export interface ServingContext extends FolderContext {
  readonly fences: Fences;
  readonly quiet: Quiet;
}

interface Series {
  /** `isHome`: the folder holds the run's own tree, so that what the services write there can be noted. */
  runner(how?: "beside" | "alone", isHome?: boolean): Runner;
  /** Call before the folder's files change, and after the last command. */
  stop(): Promise<void>;
}

/** The first command, and the first after each `stop`, starts the services afresh. */
export function createSeries(context: ServingContext, folder: Folder, goal: () => Surroundings): Series {
  const { fences, quiet, control } = context;
  let isBegun = false;
  async function stop(): Promise<void> {
    isBegun = false;
    await fences.stopServices(folder);
  }
  const runner: Series["runner"] = (how, isHome) => async (command, options) => {
    if (!isBegun) await stop();
    isBegun = true;
    const services = await fences.services(folder);
    async function start(): Promise<void> {
      if (!goal().services || services.isStarted()) return;
      await quiet.beside<unknown>(() =>
        isHome ? startAndNote(context, services, goal()) : services.start(goal(), control.signal),
      );
    }
    return services.serve(goal(), quiet.createRunner(folder, how), control.signal, start)(command, options);
  };
  return { runner, stop };
}

/** For commit hooks, each of which is a series of its own. */
export function createHookRunner(context: ServingContext, folder: Folder): Runner {
  const series = createSeries(context, folder, () => context.state.goal ?? {});
  return (command, options) => series.runner()(command, options).finally(series.stop);
}

interface WorkersServices {
  /** Stops them if they run older code than the folder holds. */
  stopIfStale(): Promise<void>;
  start(): Promise<void>;
  /** What has become of those that are down. */
  describeOutages(): Promise<string>;
}

export function createWorkersServices(context: ServingContext): WorkersServices {
  const { state, folder, snapshots, fences } = context;
  let startedOn: Tree | undefined;

  async function findStarted(): Promise<Services | undefined> {
    const services = state.goal?.services && (await fences.services(folder));
    return services?.isStarted() ? services : undefined;
  }
  const isCode = (path: string): boolean =>
    ![isLogOrReport, isToolCache, isDatabase].some((is) => is(path)) && !isServicesData(state, path, () => false);

  return {
    async stopIfStale() {
      const services = await findStarted();
      if (!services) return;
      const changes = startedOn && (await snapshots.changes(startedOn, await folder.tracker.snapshot()));
      if (!changes || pathsOf(changes).some(isCode)) await services.stop();
    },
    async start() {
      const { goal } = state;
      if (!goal?.services) return;
      const services = await fences.services(folder);
      if (services.isStarted() && !services.describeOutages()) return;
      // An install, which no tree shows, may have mended one.
      await services.forgetEnded();
      startedOn = await startAndNote(context, services, goal);
    },
    describeOutages: async () => (await findStarted())?.describeOutages() ?? "",
  };
}

/** Records the data that the services make in the folder as they start. Resolves to the tree that they leave. */
async function startAndNote(context: FolderContext, services: Services, goal: Surroundings): Promise<Tree> {
  const { state, folder, snapshots, control, record } = context;
  const earlier = await folder.tracker.snapshot();
  await services.start(goal, control.signal);
  const now = await folder.tracker.snapshot();
  const written = (await snapshots.changes(earlier, now)).filter(
    ({ path, before }) => (!before || isDatabase(path)) && !mayBeWork(path) && !state.paths.served.has(path),
  );
  if (written.length === 0) return now;
  const folders = new Set((await snapshots.list(earlier)).flatMap(listParentFolders));
  const made = pathsOf(written).flatMap((path) => listParentFolders(path).find((each) => !folders.has(each)) ?? []);
  record({ type: "served", paths: [...new Set(made.map((each) => `${each}/`)), ...pathsOf(written)] });
  return now;
}

const mayBeWork = (path: string): boolean => isSource(path) || isManifest(path) || pinsDependencies(path);
