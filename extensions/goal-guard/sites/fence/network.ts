// The ways out of a site that has a loopback of its own: the ports that the user shares, and without pasta a proxy to
// the network beyond. A relay listens inside, and hands each connection to a socket of ours.

import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import type { Server as ProxyServer } from "proxy-chain";
import { UserError } from "../../errors.ts";
import { listHandles, startHelper } from "../../process/idle.ts";
import { joined } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import type { Policy } from "./policy.ts";

/** Above the ports that Linux hands out. */
const PROXY_PORT = 61_080;

/** Its arguments are the folder of our sockets, and the ports. It ends with its input. */
const RELAY = `
const net = require("node:net");
const { pipeline } = require("node:stream");
const [dir, ...ports] = process.argv.slice(1);
const listen = (port, host) => new Promise((resolve, reject) => {
  const pass = (inner) => pipeline(inner, net.connect({ path: dir + "/" + port, allowHalfOpen: true }), inner, () => {});
  net.createServer({ allowHalfOpen: true }, pass).on("error", host === "::1" ? resolve : reject).listen(+port, host, resolve);
});
Promise.all(ports.flatMap((port) => [listen(port, "127.0.0.1"), listen(port, "::1")])).then(
  () => console.log("ready"),
  (error) => { console.log(error.message); process.exit(1); });
process.stdin.on("end", () => process.exit()).resume();`;

interface Network {
  env: Record<string, string>;
  close(): void;
}

/** `enter` runs a program in the site's network. */
export async function openNetwork(
  enter: string[],
  { share, probe, temp }: Policy,
  needsProxy: boolean,
): Promise<Network> {
  const hasProxy = needsProxy && !probe;
  const shared = share.map(Number).filter(Number.isInteger);
  const ports = hasProxy ? [...shared, PROXY_PORT] : shared;
  if (ports.length === 0) return { env: {}, close() {} };

  let proxy: Promise<ProxyServer> | undefined;
  const connections = new Set<Socket>();
  async function accept(port: number, inner: Socket): Promise<void> {
    connections.add(inner.unref().on("error", () => {}));
    inner.on("close", () => connections.delete(inner));
    if (port === PROXY_PORT) {
      proxy ??= createProxy(shared);
      // The library drops a connection that has no address.
      (await proxy).server.emit("connection", Object.defineProperty(inner, "remoteAddress", { value: "site" }));
    } else {
      const outer = connect({ port, host: "localhost", allowHalfOpen: true });
      pipeline(inner, outer.unref(), inner, () => {});
    }
  }
  const servers = ports.map((port) =>
    createServer({ allowHalfOpen: true }, (inner) => accept(port, inner).catch(() => inner.destroy()))
      .listen(join(temp, String(port)))
      .unref(),
  );
  await Promise.all(servers.map((server) => once(server, "listening")));

  // A pi that Bun has compiled runs as Bun with this variable.
  const env = { PATH: process.env.PATH, BUN_BE_BUN: "1" };
  const [program = "", ...args] = [...enter, "--", process.execPath, "-e", RELAY, temp, ...ports.map(String)];
  const relay = startHelper(program, args, { env, detached: true });
  function close(): void {
    relay.kill();
    for (const server of servers) server.close();
    for (const connection of connections) connection.destroy();
  }
  const [said] = await Promise.race([once(relay.stdout, "data"), once(relay, "close").then(() => [""])]);
  for (const handle of listHandles(relay)) handle.unref?.();
  if (String(said).startsWith("ready")) return { env: hasProxy ? pointToProxy() : {}, close };
  close();
  throw new UserError(`The site's network could not be opened. ${said}`.trim());
}

function pointToProxy(): Record<string, string> {
  const url = `http://127.0.0.1:${PROXY_PORT}`;
  const local = "localhost,.localhost,127.0.0.1,0.0.0.0,::1";
  const forJava = ["http", "https"].flatMap((scheme) => [
    `-D${scheme}.proxyHost=127.0.0.1`,
    `-D${scheme}.proxyPort=${PROXY_PORT}`,
  ]);
  return {
    ...{ HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: local, http_proxy: url, https_proxy: url, no_proxy: local },
    // Yarn and the JVM do not read those.
    ...{ YARN_HTTP_PROXY: url, YARN_HTTPS_PROXY: url },
    MAVEN_OPTS: joined([process.env.MAVEN_OPTS, ...forJava, "-Daether.connector.http.useSystemProperties=true"], " "),
    GRADLE_OPTS: joined([process.env.GRADLE_OPTS, ...forJava], " "),
  };
}

/** It goes on through the user's own proxy, if they have one, and never to a port of this machine that is not shared. */
async function createProxy(shared: number[]): Promise<ProxyServer> {
  const { RequestError, Server } = await import("proxy-chain");
  const { getProxyForUrl } = await import("proxy-from-env");
  return new Server({
    async prepareRequestFunction({ hostname, port, isHttp }) {
      if (!shared.includes(port) && (await isThisMachine(hostname)))
        throw new RequestError(prompt("fence#service", { service: port }), 403);
      return { upstreamProxyUrl: getProxyForUrl(`${isHttp ? "http" : "https"}://${hostname}:${port}`) || undefined };
    },
  });
}

async function isThisMachine(hostname: string): Promise<boolean> {
  const own = Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
  // Behind a proxy, names may not resolve here.
  const found = await lookup(hostname.replace(/^\[|\]$/g, ""), { all: true }).catch(() => []);
  return found.some(({ address }) => own.includes(address) || /^(::ffff:)?(127|0)\.|^::$/.test(address));
}
