// The policy as arguments for bubblewrap.

import { existsSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { isWithin, readTextFile, tryLstat } from "../../files.ts";
import { agentDir } from "../../paths.ts";
import { openToOtherUsers } from "../../process/scratch.ts";
import { besideSite, type Layer, type Layout, readLayout } from "../private/layout.ts";
import { mayWrite, type Policy } from "./policy.ts";

/** Mounts are made from the outermost to the innermost. Of two at one path, the later in the list wins. */
interface Mount {
  at: string;
  args: string[];
}

const bind = (flag: string, at: string, from = at): Mount => ({ at, args: [flag, from, at] });
const empty = (at: string): Mount => ({ at, args: ["--tmpfs", at] });
/** Shows the folder, and throws away what is written to it. */
const scratchOverlay = (at: string, from = at): Mount => ({ at, args: ["--overlay-src", from, "--tmp-overlay", at] });

/** Folders in /run that hold disks and programs, or that answer who a user is. */
const NEEDED_IN_RUN = /^(media|mount|host|wrappers|nscd)$/;
const NAME_SERVICE = /\/(nscd|sss)\//;

/** `withOverlays` asks for those overlays that the site can do without. */
export function listMounts(policy: Policy, withOverlays: boolean): string[] {
  const { layout, writable, readOnly, loopback, hidden, visible, probe, temp } = policy;
  const isOpen = writable.includes(sep);
  const ownTemp = listOwnTemp(policy, withOverlays);
  const mounts = [
    bind(isOpen ? "--bind" : "--ro-bind", sep),
    // With `--dev`, bubblewrap nests user namespaces in a way that nsenter cannot follow. This also keeps GPUs.
    bind("--dev-bind", "/dev"),
    ...(loopback === "own" ? [{ at: "/dev/shm", args: ["--perms", "1777", "--tmpfs", "/dev/shm"] }] : []),
    { at: "/proc", args: ["--proc", "/proc"] },
    ...hidden.map((folder) => bind("--bind", folder, openToOtherUsers(mkdtempSync(join(temp, "empty-"))))),

    ...listOutermost(visible).map((path) =>
      withOverlays && policy.caches.includes(path) ? scratchOverlay(path) : bind("--ro-bind", path),
    ),
    ...writable.filter((path) => ![sep, layout?.root, ...ownTemp].includes(path)).map((path) => bind("--bind", path)),
    // A new overlay is closed to other users, such as a database server's.
    ...ownTemp.flatMap((at) => [scratchOverlay(at), { at, args: ["--chmod", "1777", at] }]),
    ...readOnly.map((path) => bind("--ro-bind", path)),
    ...(withOverlays && !probe && !mayWrite(policy, agentDir()) ? mountAgentDir() : []),
    ...(loopback === "own" && !probe ? [...emptyRun(), ...maskSockets(policy, ownTemp)] : []),
    ...policy.share.filter((path) => path.startsWith(sep) && existsSync(path)).flatMap(mountSocket),
    ...(policy.logins ?? []).map((file) => bind("--dev-bind", file, "/dev/null")),
    ...(layout ? mountSite(layout, probe !== undefined) : []),
  ];
  const depth = ({ at }: Mount): number => at.split(sep).filter(Boolean).length;
  return mounts.sort((a, b) => depth(a) - depth(b)).flatMap(({ args }) => args);
}

/** The temp folders whose files the site sees, and in which what it writes is its own. */
export function listOwnTemp({ loopback, systemTemp }: Policy, withOverlays: boolean): string[] {
  return loopback === "own" && withOverlays ? listOutermost(systemTemp) : [];
}

const listOutermost = (paths: string[]): string[] =>
  paths.filter((path) => !paths.some((other) => other !== path && isWithin(path, other)));

/** A pi that the worker starts from its shell takes locks and writes sessions. Only a renewed login must last. */
function mountAgentDir(): Mount[] {
  if (!existsSync(agentDir())) return [];
  const dir = realpathSync(agentDir());
  const login = join(dir, "auth.json");
  return [scratchOverlay(dir), ...(tryLstat(login)?.isFile() ? [bind("--bind", login)] : [])];
}

/** The folders stay, empty, so that a server of the site's own finds the place for its socket. */
function emptyRun(): Mount[] {
  if (!tryLstat("/run")?.isDirectory()) return [];
  const inside = readdirSync("/run", { withFileTypes: true }).flatMap((entry): Mount | [] => {
    const at = join("/run", entry.name);
    if (entry.isSymbolicLink()) return { at, args: ["--symlink", readlinkSync(at), at] };
    if (!entry.isDirectory()) return [];
    return NEEDED_IN_RUN.test(entry.name) ? bind("--ro-bind", at) : { at, args: ["--perms", "1777", "--dir", at] };
  });
  return [empty("/run"), ...inside];
}

/** A read-only mount does not stop a connection, as an overlay does. */
function maskSockets({ layout, readOnly, writable }: Policy, ownTemp: string[]): Mount[] {
  const listed = Array.from((readTextFile("/proc/net/unix") ?? "").matchAll(/ \d+ (\/.*)$/gm), ([, path = ""]) => path);
  const sockets = [...new Set(listed)].filter((path) => tryLstat(path)?.isSocket()).map((path) => realpathSync(path));
  const bound = [...readOnly, ...writable].filter((folder) => !ownTemp.includes(folder));
  const isIn = (path: string, folders: string[]): boolean => folders.some((folder) => isWithin(path, folder));
  const covered = ["/run", "/dev/shm", ...(layout ? [layout.project, dirname(layout.root)] : [])];
  return sockets
    .filter((path) => !NAME_SERVICE.test(path) && !isIn(path, covered) && (!isIn(path, ownTemp) || isIn(path, bound)))
    .map((path) => bind("--ro-bind", path, "/dev/null"));
}

const mountSocket = (path: string): Mount => bind("--bind", realpathSync(path));

function mountSite(layout: Layout, isProbe: boolean): Mount[] {
  const { root, project, layers, parent } = layout;
  if (!layout.isMounted) return [bind("--bind", root)];
  const copied = parent ? readLayout(parent) : undefined;
  return [
    bind("--bind", project, root),
    ...layers.flatMap((layer, at) => mountLayer(layer, besideSite(root, "work", String(at)))),
    // Its history and its settings may hold secrets.
    ...(isProbe && layout.objects ? [empty(join(project, ".git"))] : []),
    ...[layout, ...(copied ? [copied] : [])].flatMap((each) => mountRealPath(each, isProbe)),
  ];
}

/** The worker knows a site by its real path too. And the objects that its repo borrows lie under the site's own mount. */
function mountRealPath({ root, project, objects }: Layout, isProbe: boolean): Mount[] {
  return [
    empty(dirname(root)),
    { at: root, args: ["--symlink", project, root] },
    ...(objects && !isProbe ? [bind("--ro-bind", besideSite(root, "objects"), objects)] : []),
  ];
}

export function mountLayer({ at, lower, upper }: Layer, work: string): Mount | [] {
  if (upper && lower.length === 0) return bind("--bind", at, upper);
  // The user may have deleted it since.
  const [top, ...below] = lower.filter((path) => existsSync(path));
  if (!top) return [];
  if (!upper) return bind("--ro-bind", at, top);
  for (const folder of [upper, work]) mkdirSync(folder, { recursive: true });
  // bubblewrap takes the lowest first.
  const sources = [top, ...below].reverse().flatMap((path) => ["--overlay-src", path]);
  return { at, args: [...sources, "--overlay", upper, work, at] };
}
