import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { postWebhook } from "../../extensions/goal-guard/run/webhook.ts";

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://me:p%40ss@127.0.0.1:${(server.address() as AddressInfo).port}/hook/secret?token=secret`;
}

test("posts JSON, with the URL's login as basic authentication", async () => {
  let seen: unknown;
  const url = await serve(async (request, response) => {
    const { method, headers } = request;
    seen = [method, headers["content-type"], headers.authorization, await json(request)];
    response.end();
  });
  expect(await postWebhook(url, { outcome: "done" })).toBeUndefined();
  expect(seen).toEqual(["POST", "application/json", `Basic ${btoa("me:p@ss")}`, { outcome: "done" }]);
});

test.each<[string, RequestListener]>([
  ["The webhook answered with HTTP 500.", (request, response) => response.writeHead(500).end(request.url)],
  ["The webhook answered with HTTP 302.", (_, response) => response.writeHead(302, { location: "/other" }).end()],
  ["The webhook could not be reached (UND_ERR_SOCKET).", (request) => request.socket.end()],
  ["The webhook did not answer within 5 s.", () => {}],
])("reports: %s", async (message, listener) => {
  expect(await postWebhook(await serve(listener), {})).toBe(message);
});

test.each(["secret", "data:,secret"])("refuses %s without repeating it", async (url) => {
  expect(await postWebhook(url, {})).toBe("WIGGUM_NOTIFY_WEBHOOK is not an http or https URL.");
});

test("waits as long as Retry-After says, and gives up after three tries", async () => {
  const bodies = [];
  let isBusy = () => bodies.length === 1;
  const url = await serve(async (request, response) => {
    bodies.push(await json(request));
    response.writeHead(isBusy() ? 429 : 200, { "retry-after": "0.01" }).end("slow down");
  });
  expect(await postWebhook(url, { text: "done" })).toBeUndefined();
  expect(bodies).toEqual([{ text: "done" }, { text: "done" }]);
  isBusy = () => true;
  expect(await postWebhook(url, { text: "done" })).toBe("The webhook answered with HTTP 429.");
  expect(bodies).toHaveLength(5);
});

test("a receiver that refuses unknown fields gets the text alone", async () => {
  const bodies = [];
  const url = await serve(async (request, response) => {
    bodies.push(await json(request));
    response.writeHead("outcome" in bodies.at(-1) ? 400 : 200).end();
  });
  expect(await postWebhook(url, { outcome: "done", text: "Goal done" })).toBeUndefined();
  expect(bodies.slice(1)).toEqual([{ text: "Goal done" }]);
});

test("goes through the user's proxy, unless no_proxy names the host", async () => {
  const seen = [];
  const listenAs = (name) => serve((request, response) => response.end(void seen.push([name, request.url])));
  const url = await listenAs("receiver");
  const { origin } = new URL(url);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("http_proxy", new URL(await listenAs("proxy")).origin);
  for (const spared of ["", "127.0.0.1"]) {
    vi.stubEnv("no_proxy", spared);
    expect(await postWebhook(`${origin}/hook`, { text: "done" })).toBeUndefined();
  }
  expect(seen).toEqual([
    ["proxy", `${origin}/hook`],
    ["receiver", "/hook"],
  ]);
});
