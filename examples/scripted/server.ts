// Scripted models behind an OpenAI-compatible endpoint on loopback. The demo, the tests and the benchmarks all run
// real pi against these.

import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";

export interface ModelRequest {
  model: string;
  messages: { role: string; text: string }[];
  tools: string[];
  /** Every message, the system prompt included. */
  text: string;
  /** What has come since the model last spoke. */
  news: string;
  /** The request as it was sent. */
  body: string;
  /** `performance.now()` when it had arrived. */
  at: number;
}

export interface Reply {
  text?: string;
  thinking?: string;
  /** A string as `args` is sent as it is, so that it can be broken. */
  calls?: { name: string; args: object | string }[];
  /** An HTTP failure, with `text` as its message. */
  status?: number;
  headers?: Record<string, string>;
  /** `null` ends the stream with no finish reason, as a dropped connection does. */
  finish?: "length" | null;
  /** Default: a token for every four characters. */
  tokens?: { input: number; output: number };
}

export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export interface ScriptedServer {
  url: string;
  /** By model name. Can be changed while the server runs. */
  scripts: Record<string, Script>;
  requests: ModelRequest[];
  close(): Promise<void>;
}

interface ChatRequest {
  model: string;
  messages: { role: string; content?: string | { text?: string }[] | null }[];
  tools?: { function: { name: string } }[];
}

export async function serve(scripts: Record<string, Script>): Promise<ScriptedServer> {
  const requests: ModelRequest[] = [];
  const server = createServer(async (incoming, response) => {
    try {
      const request = parse(await readText(incoming));
      requests.push(request);
      const script = scripts[request.model] ?? (() => ({ status: 404, text: `no script for ${request.model}` }));
      send(response, request, await script(request), requests.length);
    } catch (error) {
      response.writeHead(400).end(JSON.stringify({ error: { message: `the script threw: ${error}` } }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    scripts,
    requests,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

function parse(body: string): ModelRequest {
  const at = performance.now();
  const { model, messages: raw, tools = [] }: ChatRequest = JSON.parse(body);
  const messages = raw.map(({ role, content }) => ({
    role,
    text: typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join(""),
  }));
  const join = (list: typeof messages): string => list.map(({ text }) => text).join("\n");
  const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const names = tools.map((tool) => tool.function.name);
  return { model, messages, tools: names, text: join(messages), news: join(news), body, at };
}

function send(response: ServerResponse, request: ModelRequest, reply: Reply, serial: number): void {
  const { text, thinking, calls = [], status } = reply;
  if (status) {
    response.writeHead(status, { "content-type": "application/json", "x-should-retry": "false" });
    response.end(JSON.stringify({ error: { message: text ?? "scripted failure" } }));
    return;
  }
  response.writeHead(200, { "content-type": "text/event-stream", ...reply.headers });
  const chunk = (delta: object, finish_reason: string | null = null, usage?: object): void => {
    const choices = [{ index: 0, delta, finish_reason }];
    response.write(`data: ${JSON.stringify({ id: `chat-${serial}`, model: request.model, choices, usage })}\n\n`);
  };
  if (thinking) chunk({ reasoning_content: thinking });
  chunk({ role: "assistant", content: text ?? "" });
  for (const [index, { name, args }] of calls.entries()) {
    const call = { name, arguments: typeof args === "string" ? args : JSON.stringify(args) };
    chunk({ tool_calls: [{ index, id: `call_${serial}_${index}`, type: "function", function: call }] });
  }
  if (reply.finish !== null) {
    const estimate = (characters: number): number => Math.ceil(characters / 4);
    const { input = estimate(request.body.length), output = estimate(JSON.stringify(reply).length) } =
      reply.tokens ?? {};
    const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
    chunk({}, reply.finish ?? (calls.length ? "tool_calls" : "stop"), usage);
    response.write("data: [DONE]\n\n");
  }
  response.end();
}
