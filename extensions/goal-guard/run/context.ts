// Opens the `Context` that a run's steps work with, from the `Ports` that a host gives it.

import { explainError, UserError } from "../errors.ts";
import type { Folder, FolderContext } from "../folder/folder.ts";
import type { Judge } from "../judge/judge.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { Clock, Control, type Observer, type Progress } from "../live-run.ts";
import type { Phase } from "../report/phase.ts";
import type { Settings } from "../settings.ts";
import type { Fences } from "../sites/fence/fences.ts";
import { createFences } from "../sites/fence/fences.ts";
import { createInPlaceSite } from "../sites/in-place.ts";
import { mendSiteRepo } from "../sites/private/isolated.ts";
import { createPrivateSite } from "../sites/private/site.ts";
import { createQuiet, type Quiet } from "../sites/quiet.ts";
import type { VerifyContext } from "../verify/findings.ts";
import type { Worker } from "./worker/worker.ts";

export interface Context extends FolderContext, VerifyContext {
  /** The user's folder, also where the run works in a site of its own. */
  readonly home: string;
  readonly ledger: Ledger;
  readonly quiet: Quiet;
  readonly fences: Fences;
}

/** Takes the folder and opens a ledger in it. The caller unlocks the folder, unless this throws. */
export async function openContext(
  ports: Ports,
  open: (folder: Folder) => Promise<Ledger>,
  prepare?: (context: Context) => Promise<void>,
): Promise<Context> {
  let folder: Folder | undefined;
  try {
    await mendSiteRepo(ports.cwd);
    folder = await ports.openFolder();
    const context = createContext(ports, folder, await open(folder));
    await prepare?.(context);
    return context;
  } catch (error) {
    folder?.unlock();
    throw new UserError(explainError(error));
  }
}

function createContext(ports: Ports, folder: Folder, ledger: Ledger): Context {
  const { cwd, home = cwd, observer, settings, agentDir } = ports;
  const { state } = ledger;
  const clock = new Clock(state.used.time);
  const run: FolderContext = {
    state,
    clock,
    settings,
    folder,
    snapshots: folder.snapshots,
    observer: trackProgress(observer),
    control: new Control(),
    record(event) {
      observer.emit(ledger.append(event, clock.now()));
      observer.refresh();
    },
  };
  const fences = createFences(run, folder);
  const quiet = createQuiet(home, run, fences);
  // The original tests of a run in the user's folder reach what its checks reach.
  const loopback = state.started.isolated ? "own" : "users";
  const privateSite = createPrivateSite(run, quiet, { goal: () => state.goal ?? {}, outputs: true, loopback });
  return {
    ...run,
    home,
    ledger,
    agentDir,
    quiet,
    fences,
    privateSite,
    site: createInPlaceSite({ ...run, quiet, fences }),
  };
}

function trackProgress(observer: Observer): Progress {
  const warned = new Set<string>();
  let phase: Phase = { name: "starting", since: Date.now() };
  return {
    ...observer,
    phase: () => phase,
    enter(name, detail, until) {
      phase = { name, detail, until, since: phase.name === name ? phase.since : Date.now() };
      observer.refresh();
    },
    warn: (title, body) => observer.show({ tone: "warning", title, body }),
    warnOnce(topic, title) {
      if (!warned.has(topic)) observer.show({ tone: "warning", title });
      warned.add(topic);
    },
  };
}

/** What it takes to open a run. */
export interface Ports {
  cwd: string;
  /** The user's folder, where `cwd` is a worktree of it. */
  home?: string;
  /** The user's own folder of pi's, which no search of the project reaches. */
  agentDir: string;
  settings: Settings;
  observer: Observer;
  openFolder(): Promise<Folder>;
}

/** What it takes to drive one: the worker, the judge, and the second judge if there is one. */
export interface Models {
  worker: Worker;
  judges: Judge[];
}

export const nameModels = ({ worker, judges }: Models): { worker: string; judges: string[] } => ({
  worker: worker.name,
  judges: judges.map(({ name }) => name),
});
