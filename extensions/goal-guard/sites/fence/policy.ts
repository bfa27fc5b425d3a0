// The fence's one policy: what the worker's code may write and reach in a site. Each system enforces as much as it can.

import { existsSync, readdirSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, relative, resolve, sep } from "node:path";
import { isWithin, readTextFile } from "../../files.ts";
import { agentDir, chooseRecordsDir, copiesDir, findRepoAround } from "../../paths.ts";
import type { Enclosure } from "../../process/command.ts";
import { sharedFolder } from "../../process/scratch.ts";
import { type Layout, readLayout } from "../private/layout.ts";
import { listCaches, listEnvironments, listToolchains } from "./tool-folders.ts";

/** What the user has allowed beyond the defaults. */
export interface Grants {
  writable: string[];
  /** Ports, and the paths of sockets. */
  share: string[];
  isLifted: boolean;
  /** The run takes text from the tracker, so it gets less: none of the user's logins for GitHub and git. */
  withholdsLogins?: boolean;
  /** The names of variables that no command gets. */
  withheld?: string[];
}

/** The site that is to be fenced. */
export interface Place {
  root: string;
  cwd: string;
  /** Absent for the user's folder. */
  layout?: Layout;
  /** Whose loopback and sockets it has. */
  loopback: "users" | "own";
  /** A probe has no network, and finds no secret. It keeps the programs in these folders. */
  probe?: { bins: string[] };
}

/** All paths are real. Of the `writable` and `readOnly` folders above a path, the deepest decides. */
export interface Policy extends Place {
  writable: string[];
  readOnly: string[];
  /** Our records. They are among `readOnly`. */
  records: string[];
  /** The system's temp folders, where they are among `writable`. */
  systemTemp: string[];
  /** A new folder of the site's own. */
  temp: string;
  share: string[];
  /** These look empty, but for `visible`. */
  hidden: string[];
  visible: string[];
  /** Those of `visible` that a compiler writes to. */
  caches: string[];
  /** Files with the user's logins, which look empty. */
  logins?: string[];
}

/** What enforces a policy around each command. Only namespaces need more than a wrapper. */
export interface Walls extends Enclosure {
  /** Process 1 of the site, and the folders that look otherwise to us than to it. */
  inside?: { pid: number; mounts: string[] };
  isOpen?(): boolean;
  /** Whether what runs inside may go on after this process has ended. */
  setLingering?(lingers: boolean): void;
  close?(): Promise<void>;
}

/** With the home folder, these hold the user's keys, and the sockets of agents and daemons. */
const PRIVATE = ["/home", "/root", "/Users", "/tmp", "/var/tmp", "/run"];

export function planPolicy(place: Place, grants: Grants, temp: string): Policy {
  const { root, cwd, layout, probe } = place;
  const plain = {
    ...place,
    temp,
    share: grants.share,
    readOnly: [],
    records: [],
    systemTemp: [],
    hidden: [],
    visible: [],
    caches: [],
  };
  const environments = layout && !layout.isMounted ? layout.layers.flatMap(({ upper }) => upper ?? []) : [];
  const own = [root, temp, ...environments];
  if (probe) return { ...plain, ...hideSecrets(probe.bins, layout), loopback: "own", writable: own };
  if (grants.isLifted) return { ...plain, loopback: "users", writable: [sep] };

  const project = layout?.project ?? root;
  const gitDirs = layout ? [] : listGitDirs(root);
  const granted = toReal(grants.writable);
  const systemTemp = toReal(listSystemTemp());
  const tools = toReal([...listCaches(listProjectFolders(place)), ...(layout ? [] : listEnvironments())]);
  const outside = [...granted, ...tools].filter((path) => !isWithin(path, project));
  const copies = copiesDir(chooseRecordsDir(cwd));
  const records = toReal([
    chooseRecordsDir(cwd),
    join(copies, "completed"),
    join(agentDir(), ".wiggum"),
    ...gitDirs.map((dir) => join(dir, "wiggum")),
  ]);
  // The worker drafts the goal there.
  const goalCopies = toReal([copies]);
  // Without mounts, to shut the folder around a checkout would take the whole temp folder from it.
  const workplaces = [...listProjectFolders(place), ...(layout?.isMounted ? [root] : []), homedir(), agentDir()];
  const surroundings = listSurroundings(workplaces, systemTemp).filter(
    (folder) => folder !== root && !granted.some((path) => isWithin(folder, path)),
  );
  return {
    ...{ ...plain, records, systemTemp },
    writable: [...new Set([...own, sharedFolder(), ...gitDirs, ...goalCopies, ...systemTemp, ...outside])],
    readOnly: [...new Set([...surroundings, ...records, ...(layout ? [project] : [])])],
  };
}

/** The working folder and the root, in the user's folder. */
export function listProjectFolders({ root, cwd, layout }: Place): string[] {
  const project = (layout?.parent && readLayout(layout.parent)?.project) || layout?.project || root;
  return [...new Set([join(project, relative(root, cwd)), project])];
}

function hideSecrets(bins: string[], layout?: Layout): Pick<Policy, "hidden" | "visible" | "caches"> {
  const named = [...PRIVATE, homedir(), tmpdir(), agentDir()].filter((folder) => folder !== sep && existsSync(folder));
  const hidden = toReal(named);
  const outermostFirst = [...named, ...hidden].sort((a, b) => a.length - b.length);
  const visible = listToolchains(bins).flatMap((path) => {
    const top = outermostFirst.find((folder) => isWithin(path, folder));
    // The links below a hidden folder are hidden with it, so a tool is shown under the name that it is known by.
    const seen = top && join(realpathSync(top), relative(top, path));
    const isProjects = seen && layout && isWithin(seen, layout.project);
    return seen && !isProjects && !hidden.some((folder) => isWithin(folder, seen)) ? seen : [];
  });
  const caches = listCaches([]);
  return { hidden, visible, caches: visible.filter((path) => caches.some((cache) => isWithin(path, cache))) };
}

const toReal = (paths: string[]): string[] => [
  ...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path))),
];

/** macOS keeps a user's temp folder beside the caches of its own tools. */
function listSystemTemp(): string[] {
  const isApples = /^(\/private)?\/var\/folders\//.test(tmpdir());
  return [isApples ? dirname(tmpdir()) : tmpdir(), "/tmp", "/var/tmp"];
}

/** A linked worktree's, or a submodule's, lie outside it. */
function listGitDirs(root: string): string[] {
  const gitDir = findRepoAround(root)?.gitDir;
  return gitDir ? toReal([gitDir, resolve(gitDir, readTextFile(join(gitDir, "commondir"))?.trim() ?? ".")]) : [];
}

/** A folder in the temp folder that holds a project or a home is somebody's workplace, and not temporary. */
function listSurroundings(places: string[], systemTemp: string[]): string[] {
  return toReal(places).flatMap((place) =>
    systemTemp
      .filter((temp) => temp !== place && isWithin(place, temp))
      .map((temp) => join(temp, relative(temp, place).split(sep)[0] ?? "")),
  );
}

/** `path` is real. */
export function mayWrite({ writable, readOnly }: Policy, path: string): boolean {
  const depthIn = (folders: string[]): number =>
    Math.max(-1, ...folders.filter((folder) => isWithin(path, folder)).map(({ length }) => length));
  return isWithin(path, "/dev") || depthIn(writable) > depthIn(readOnly);
}

/**
 * For a system that cannot take a folder out of one that it allows. A temp folder with a read-only one in it is left
 * out, and any other is allowed entry by entry. Records in the repo's git directory stay in.
 */
export function flattenWritable({ writable, readOnly, records, systemTemp }: Policy): string[] {
  const holes = readOnly.filter((folder) => !records.includes(folder));
  const isWhole = (folder: string): boolean => !holes.some((hole) => isWithin(hole, folder));
  return writable
    .filter((folder) => isWhole(folder) || !systemTemp.includes(folder))
    .flatMap((folder) => subtract(folder, holes));
}

/** The entries that make up the folder, less these paths in it. */
export function subtract(folder: string, holes: string[]): string[] {
  if (holes.includes(folder)) return [];
  if (!holes.some((hole) => isWithin(hole, folder))) return [folder];
  const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => !entry.isSymbolicLink());
  return entries.flatMap(({ name }) => subtract(join(folder, name), holes));
}
