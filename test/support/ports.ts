// The worker and the judge as ports in this process. They follow the same scripts as the models behind real pi.

import { once } from "node:events";
import { isAbsolute, resolve } from "node:path";
import { execa } from "execa";
import { readVerdict } from "../../extensions/goal-guard/judge/verdict.ts";
import { writeFiles } from "./repo.ts";

/** Asks a script as a model is asked. Resolves to nothing once `signal` is aborted. */
async function ask(server, model, history, signal, onUsage) {
  const messages = structuredClone(history);
  const join = (list) => list.map(({ text }) => text).join("\n");
  const news = join(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1));
  const request = { model, messages, text: join(messages), news };
  server.requests.push(request);
  const reply = await Promise.race([server.scripts[model](request), signal.aborted || once(signal, "abort")]);
  if (signal.aborted) return undefined;
  const { input = Math.ceil(request.text.length / 4), output = 10 } = reply.tokens ?? {};
  if (!reply.status) onUsage({ tokens: input + output, cost: (input + 5 * output) / 1e6 });
  return reply;
}

const failureOf = ({ status, text = "scripted failure" }) => `${status} ${text}`;

export function scriptedJudge(server, model, takesImages = false) {
  return {
    name: `scripted/${model}`,
    contextWindow: 200_000,
    subscription: false,
    takesImages,
    warmUp() {},
    async close() {},
    async ask({ systemPrompt, question, run, readImage, onShown, mayGoOn }, onUsage, signal) {
      const messages = [
        { role: "system", text: systemPrompt },
        { role: "user", text: question },
      ];
      while (true) {
        const reply = await ask(server, model, messages, signal, onUsage);
        signal.throwIfAborted();
        if (reply.status) return { fault: "provider", message: failureOf(reply) };
        const calls = JSON.parse(JSON.stringify(reply.calls));
        const tools = { run, read_file: readImage };
        if (!(calls[0]?.name in tools)) return readVerdict(calls.map(({ args }) => args));
        if (mayGoOn?.() === false) return { flaw: "no-verdict", detail: "" };
        messages.push({ role: "assistant", text: "" });
        for (const { name, args } of calls) {
          const parts = (await tools[name]?.(args)) ?? [{ text: "No such tool." }];
          const images = parts.flatMap(({ image }) => image ?? []);
          for (const { id } of images) onShown(id);
          const text = parts.map((part) => part.text).join("\n");
          messages.push({ role: "tool", text, images: images.map(({ data }) => data) });
        }
      }
    },
  };
}

export function scriptedWorker(server, cwd, first = "worker") {
  let model = first;
  let messages = [];
  let hooks = {};
  let conversation: string | undefined;
  let turn = { controller: new AbortController(), over: Promise.resolve() };

  const tools = {
    write: ({ path, content }) => writeFiles("/", { [resolve(cwd, path)]: content }) ?? `Wrote ${path}`,
    async bash({ command }, cancelSignal) {
      // As in pi, an abort ends the command's whole group.
      const child = execa("bash", ["-c", command], { cwd, detached: true, stdin: "ignore", all: true, reject: false });
      const kill = () => process.kill(-child.pid, "SIGKILL");
      cancelSignal.addEventListener("abort", kill);
      child.on("exit", () => cancelSignal.removeEventListener("abort", kill));
      const { all } = await child;
      return [all, await hooks.explainFence?.(all)].filter(Boolean).join("\n");
    },
    past_attempts: (input) => hooks.recallAttempts(input),
    amend_goal: (request, signal) => hooks.requestAmendment(request, signal),
  };

  async function takeTurn(signal) {
    while (true) {
      const { note, isOver } = (await hooks.beforeRequest?.(signal)) ?? {};
      if (note) messages.at(-1).text += `\n\n${note}`;
      const reply = !isOver && (await ask(server, model, messages, signal, (usage) => hooks.spent?.(usage, false)));
      if (!reply) return { kind: "aborted" };
      if (reply.status) return { kind: "failed", fault: "provider", message: failureOf(reply) };
      messages.push({ role: "assistant", text: reply.text ?? "" });
      if (!reply.calls?.length) return { kind: "finished", said: reply.text ?? "" };
      // Every call of a batch is allowed or blocked before the first one runs.
      const prepared = [];
      for (const { name, args } of reply.calls) {
        const given = { tool: name, input: args };
        const { refusal, call, input } = (await hooks.route?.(given)) ?? { call: given };
        const path = name === "write" && !isAbsolute(args.path) ? args.path : undefined;
        prepared.push({
          name,
          input: Object.assign(Object.create(args), input),
          refusal: refusal ?? (await hooks.beforeTool?.(call, path)),
        });
      }
      for (const { name, input, refusal } of prepared) {
        messages.push({ role: "tool", text: refusal ?? (await tools[name](input, signal)) });
      }
    }
  }

  return {
    name: `scripted/${model}`,
    talk: () => [],
    confineTo(run) {
      if (run && run !== conversation) messages = [];
      conversation = run;
    },
    fallbackTo: (other) => ({
      name: `scripted/${other}`,
      async takeOver() {
        model = other;
      },
      async handBack() {
        model = first;
      },
    }),
    watch(given) {
      hooks = given;
    },
    async work(directive, fresh, signal) {
      signal.throwIfAborted();
      messages = [...(fresh ? [] : messages), { role: "user", text: directive() }];
      const controller = new AbortController();
      turn = { controller, over: takeTurn(controller.signal).finally(() => hooks.afterTools?.()) };
      const stop = await Promise.race([turn.over, once(signal, "abort")]);
      signal.throwIfAborted();
      return stop;
    },
    async abort() {
      turn.controller.abort();
      await turn.over.catch(() => {});
    },
  };
}
