// What an isolated run will have in common with the user, as they are told when they hand it over.

import { join, relative } from "node:path";
import { parse } from "dotenv";
import { readIfFile } from "../../files.ts";
import type { Fencing } from "../../ledger/events.ts";
import { UNFENCED } from "../../report/fence.ts";
import { formatList, joined, texts } from "../../text/format.ts";

const USUAL_PORTS: Record<string, string> = {
  ...{ postgres: "5432", postgresql: "5432", mysql: "3306", mariadb: "3306" },
  ...{ redis: "6379", rediss: "6379", mongodb: "27017", amqp: "5672" },
};
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0|)$/;

interface Service {
  /** Such as `DATABASE_URL in .env (localhost:5432)`. It holds no password. */
  name: string;
  port: string;
  isLocal: boolean;
}

export function describeSharing({ method, cure, writable, share }: Fencing, root: string, cwd: string): string[] {
  const isApart = method === "namespaces";
  const services = listServices(root, cwd);
  const isClosed = ({ isLocal, port }: Service): boolean => isApart && isLocal && !share.includes(port);
  const closed = services.filter(isClosed);
  const open = services.filter((service) => !isClosed(service));
  const names = (list: Service[]): string => formatList(list.map(({ name }) => name));
  return texts([
    method === "none" && joined([UNFENCED, cure], " "),
    !isApart && joined(["It shares your ports and sockets.", method !== "none" && cure], " "),
    isApart && share.length > 0 && `It can reach your ${formatList(share)}.`,
    writable.length > 0 && `It can write to ${formatList(writable)}.`,
    open.length > 0 && `Shared with you, so it may change the data there: ${names(open)}`,
    closed.length > 0 && `Out of its reach, unless you give --share ${closed[0]?.port}: ${names(closed)}`,
  ]);
}

/** The databases and brokers that the copied settings, or the environment, name by URL. */
export function listServices(root: string, cwd: string): Service[] {
  const files = [...new Set([root, cwd])].flatMap((dir) => [".env", ".env.local"].map((name) => join(dir, name)));
  const sources = files.map((file) => ({ source: relative(cwd, file), values: parse(readIfFile(file) ?? "") }));
  return [...sources, { source: "your environment", values: process.env }].flatMap(({ source, values }) =>
    Object.entries(values).flatMap(([variable, value = ""]) => {
      const url = URL.canParse(value) ? new URL(value) : undefined;
      const usual = USUAL_PORTS[url?.protocol.match(/^[a-z]+/)?.[0] ?? ""];
      if (!url || !usual) return [];
      const port = url.port || usual;
      const name = `${variable} in ${source} (${url.hostname || "localhost"}:${port})`;
      return { name, port, isLocal: LOOPBACK.test(url.hostname) };
    }),
  );
}
