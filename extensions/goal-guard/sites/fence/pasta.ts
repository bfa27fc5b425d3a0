// Opens the network beyond a private site to every protocol, where `pasta` is installed. No port is forwarded in either
// direction, and this machine's addresses lead to the site itself.

import { existsSync, readlinkSync, realpathSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { readTextFile } from "../../files.ts";
import { listHandles, startHelper } from "../../process/idle.ts";
import { findPrograms } from "../../process/windows.ts";
import type { Policy } from "./policy.ts";

const RESOLVER_FILE = "/etc/resolv.conf";
/** The site's address for a name server that runs on this machine. pasta passes its queries on. */
const NAME_SERVER = "169.254.1.53";
const FIRST_NAME_SERVER = /(?<=^nameserver\s+)\S+/m;
const NO_PORTS = ["--tcp-ports", "--udp-ports", "--tcp-ns", "--udp-ns"].flatMap((flag) => [flag, "none"]);
const OPTIONS = [
  "--foreground",
  "--quiet",
  "--config-net",
  "--ipv4-only",
  "--no-map-gw",
  "--no-netns-quit",
  ...NO_PORTS,
];
const START = { everyMs: 5, tries: 600 };

/** Runs its arguments until its input ends, as it does when we die. It ends with them, too. */
const SUPERVISOR = `exec 3<&0
"$@" < /dev/null > /dev/null 2>&1 & pasta=$!
{ read -r line <&3; kill -9 $pasta; } & reader=$!
wait $pasta; kill $reader`;

export interface PastaPlan {
  /** Only where needed: an old pasta then gives every answer of that server the forwarder's address. */
  forwardsNames: boolean;
  /** For bubblewrap, after the mounts. */
  args: string[];
  /** Runs inside, first of all. */
  script: string;
}

const listOwnAddresses = (): string[] =>
  Object.values(networkInterfaces()).flatMap((list = []) =>
    list.flatMap(({ family, address }) => (family === "IPv4" && !address.startsWith("127.") ? address : [])),
  );

/** Nothing where our proxy is the way: a user who has one of their own may have it on the loopback, or no other way out. */
export function planPasta({ loopback, probe, temp }: Policy): PastaPlan | undefined {
  const hasProxy = Object.entries(process.env).some(([name, value]) => value && /^(https?|all)_proxy$/i.test(name));
  const isInstalled = ["pasta", "ip"].every((program) => findPrograms(program).length > 0);
  if (loopback !== "own" || probe || hasProxy || !isInstalled || !existsSync(RESOLVER_FILE)) return undefined;
  const own = [...new Set(listOwnAddresses())];
  const resolvers = readTextFile(RESOLVER_FILE) ?? "";
  const [first = ""] = FIRST_NAME_SERVER.exec(resolvers) ?? [];
  const forwardsNames = own.includes(first) || /^(127\.|0\.0\.0\.0$)/.test(first);
  const copy = join(temp, ".resolv.conf");
  writeFileSync(copy, forwardsNames ? resolvers.replace(FIRST_NAME_SERVER, NAME_SERVER) : resolvers);
  return {
    forwardsNames,
    // pasta gives up most of root's rights, and can then join only a process that has no more.
    args: ["--ro-bind", copy, realpathSync(RESOLVER_FILE), "--cap-drop", "ALL", "--cap-add", "CAP_NET_ADMIN"],
    script: [...own.map((address) => `ip route add local ${address} dev lo`), ":"].join(" && "),
  };
}

/** Resolves to the function that ends it, or to nothing if it has given the site no route. `pid` is the site's process 1. */
export async function startPasta(pid: number, { forwardsNames }: PastaPlan): Promise<(() => void) | undefined> {
  const users = `/proc/${pid}/ns/user`;
  const hasOwnUsers = readlinkSync(users) !== readlinkSync("/proc/self/ns/user");
  const args = [
    ...[...OPTIONS, "--netns", `/proc/${pid}/ns/net`],
    ...(forwardsNames ? ["--dns-forward", NAME_SERVER] : []),
    ...(hasOwnUsers ? ["--userns", users] : ["--netns-only"]),
    ...(process.getuid?.() === 0 ? ["--runas", "0"] : []),
  ];
  const env = { PATH: process.env.PATH };
  const supervisor = startHelper("/bin/sh", ["-c", SUPERVISOR, "sh", "pasta", ...args], { env, detached: true });
  const end = (): void => void supervisor.stdin.end();
  for (let tries = 0; tries < START.tries && supervisor.exitCode === null; tries++) {
    const hasDefaultRoute = /^\S+\t0{8}\t/m.test(readTextFile(`/proc/${pid}/net/route`) ?? "");
    if (hasDefaultRoute) {
      for (const handle of listHandles(supervisor)) handle.unref?.();
      return end;
    }
    await delay(START.everyMs);
  }
  end();
  return undefined;
}
