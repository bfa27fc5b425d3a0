// Finds free ports, and tells whether one is open inside a fence.

import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { readTextFile } from "../../files.ts";
import type { Fence } from "../fence/fence.ts";

/** The ports are all held until the last is found, so that no two are the same. */
export async function findFreePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0));
  try {
    await Promise.all(servers.map((server) => once(server, "listening")));
    return servers.map((server) => (server.address() as AddressInfo).port);
  } finally {
    await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  }
}

export async function isPortOpen({ inside, policy }: Fence, port: number): Promise<boolean> {
  if (!inside || policy.loopback === "users")
    return (await Promise.all(["127.0.0.1", "::1"].map((host) => canConnect(host, port)))).includes(true);
  // Linux lists the sockets of a process's own network, with the port in hexadecimal and `0A` for listening.
  const listening = new RegExp(`:${port.toString(16).padStart(4, "0")} 0+:0000 0A `, "i");
  return ["tcp", "tcp6"].some((table) => listening.test(readTextFile(`/proc/${inside.pid}/net/${table}`) ?? ""));
}

function canConnect(host: string, port: number): Promise<boolean> {
  const socket = connect({ host, port });
  return new Promise<boolean>((resolve) => {
    socket.on("connect", () => resolve(true)).on("error", () => resolve(false));
  }).finally(() => socket.destroy());
}
