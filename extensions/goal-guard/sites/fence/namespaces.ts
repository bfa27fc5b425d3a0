// The fence on Linux. bubblewrap starts one process in new namespaces, and each command joins it through nsenter. So
// background jobs outlive their command, and all of them end with that process: when we close it, or when we die.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readlinkSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { text } from "node:stream/consumers";
import { execa } from "execa";
import { UserError } from "../../errors.ts";
import { listHandles } from "../../process/idle.ts";
import { besideSite, clearWorkFolders, type Layer } from "../private/layout.ts";
import { listMounts, listOwnTemp, mountLayer } from "./mounts.ts";
import { openNetwork } from "./network.ts";
import { type PastaPlan, planPasta, startPasta } from "./pasta.ts";
import type { Policy, Walls } from "./policy.ts";
import { writeStandIns } from "./stand-ins.ts";

/** Process 1 of the site. It lives until its input ends. If the last line was `linger`, it then waits for the others. */
const HOLDER = `
exec > /dev/null 2>&1
while read -r line; do order=$line; done
[ "$order" = linger ] || exit 0
while set -- /proc/[0-9]*; [ $# -gt 1 ]; do sleep 1; done`;

export async function openNamespaces(policy: Policy): Promise<Walls> {
  // Overlays need bubblewrap 0.11, and fail on some disks.
  const pasta = planPasta(policy);
  const start = (withOverlays: boolean) => startHolder(policy, withOverlays, pasta);
  const { holder, pid, withOverlays, isForPasta } = await start(true).catch(() => start(false));
  const ended = once(holder, "exit");
  const { layout, cwd, loopback } = policy;
  // Root needs no user namespace, and without one can still become another user, as a database server must.
  const hasOwnUsers = readlinkSync(`/proc/${pid}/ns/user`) !== readlinkSync("/proc/self/ns/user");
  const enter = ["nsenter", "--target", String(pid), ...(hasOwnUsers ? ["--user", "--preserve-credentials"] : [])];
  const setAwaited = (isAwaited: boolean): void => {
    for (const handle of listHandles(holder)) isAwaited ? handle.ref?.() : handle.unref?.();
  };
  const endPasta = pasta && isForPasta ? await startPasta(pid, pasta) : undefined;
  async function end(): Promise<void> {
    endPasta?.();
    setAwaited(true);
    holder.stdin?.end("end\n");
    await ended;
    if (layout) clearWorkFolders(layout.root);
  }
  const network =
    loopback === "own"
      ? await openNetwork([...enter, "--net"], policy, !endPasta).catch((error) =>
          end().then(() => Promise.reject(error)),
        )
      : undefined;
  setAwaited(false);
  return {
    wrapper: [...enter, "--mount", "--pid", ...(network ? ["--net"] : []), "--"],
    seenCwd: layout?.isMounted ? join(layout.project, relative(layout.root, cwd)) : cwd,
    env: { ...network?.env, ...writeStandIns(policy) },
    inside: { pid, mounts: [...listOwnTemp(policy, withOverlays), ...(layout?.layers ?? []).map(({ at }) => at)] },
    isOpen: () => holder.exitCode === null && holder.signalCode === null,
    setLingering: (lingers) => void holder.stdin?.write(lingers ? "linger\n" : "end\n"),
    close: () => Promise.all([end(), network?.close()]).then(() => {}),
  };
}

async function startHolder(
  policy: Policy,
  withOverlays: boolean,
  pasta: PastaPlan | undefined,
): Promise<{ holder: ChildProcess; pid: number; withOverlays: boolean; isForPasta: boolean }> {
  const apart = ["--unshare-pid", "--as-pid-1", ...(policy.loopback === "own" ? ["--unshare-net"] : [])];
  const args = [
    ...listMounts(policy, withOverlays),
    ...(pasta?.args ?? []),
    ...apart,
    "--chdir",
    "/",
    "--info-fd",
    "3",
  ];
  // A probe can read the environment of process 1.
  const env = { PATH: [process.env.PATH, "/usr/bin", "/bin"].join(delimiter) };
  const options = { env, detached: true, stdio: Array(4).fill("pipe") };
  const script = `${pasta?.script ?? "false"} && echo pasta || echo ready${HOLDER}`;
  const holder = spawn("bwrap", [...args, "bash", "--norc", "-c", script], options);
  holder.stdin.on("error", () => {});
  const info = text(holder.stdio[3] as NodeJS.ReadableStream);
  let complaint = "";
  holder.stderr.on("data", (chunk) => (complaint += chunk));
  const said = await new Promise((resolve, reject) => {
    holder.stdout.once("data", resolve);
    holder.on("error", reject).on("close", () => reject(new UserError(complaint.trim() || "bwrap failed.")));
  });
  return {
    holder,
    withOverlays,
    isForPasta: String(said).startsWith("pasta"),
    pid: JSON.parse(await info)["child-pid"],
  };
}

/** Whether this layer can be mounted, which depends on bubblewrap's version, the kernel and both disks. */
export async function canMount(layer: Layer, root: string): Promise<boolean> {
  const mounts = [mountLayer({ ...layer, at: "/tmp" }, besideSite(root, "work", "trial"))].flat();
  const args = ["--dev-bind", "/", "/", ...mounts.flatMap((mount) => mount.args), "/bin/sh", "-c", ":"];
  return !(await execa("bwrap", args, { reject: false, stdin: "ignore" })).failed;
}
