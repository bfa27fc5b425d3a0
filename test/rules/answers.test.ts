// What the user is asked at hand-over, how they answer a blocked goal, and what a goal hears of those before it.

import { expect, test } from "vitest";
import { parseCommand, parseWords } from "../../extensions/goal-guard/commands/parse.ts";
import { call, done, draft, eventually, goalFile, notDone, say, write } from "../support/engine.ts";
import { expectDone, GREET, greets, night } from "../support/night.ts";

const blocked = notDone("BLOCKED", "Which language?");
const ANSWERED = 'To the question "The judge says: Which language?", the user answers: English, please';

test.each([
  ["--answer use the blue one", { answer: "use the blue one" }],
  ['--run a --answer it\'s "blue" --or red', { run: "a", answer: 'it\'s "blue" --or red' }],
  ['--answer "yes" but not now --run a --json', { run: "a", answer: '"yes" but not now', json: true }],
  ['--answer "keep --run as it is" --run a', { run: "a", answer: "keep --run as it is" }],
])("resume %s is never a new goal", (line, args) => {
  expect(parseCommand(`resume ${line}`)).toMatchObject({ name: "resume", ...args });
});

test("a shell's words are an answer as they are, and an empty one is refused", () => {
  expect(parseWords(["resume", "--answer=--force 'it'"]).answer).toBe("--force 'it'");
  expect(parseWords(["resume", "--answer", "two", "words"]).answer).toBe("two words");
  expect(() => parseWords(["resume", "--answer= "])).toThrow("--answer needs some words");
});

test.each([
  ["", ""],
  ["--queue", "--run greet"],
  ["--isolate", ""],
  ["--isolate", "--run greet"],
])("start %s, blocked, then resume %s --answer: both models see the question with its answer", async (flag, run) => {
  const w = await night({ judge: [blocked, done("greeting.txt")] });
  expect((await w.goal(`start ${flag}`)).all).toMatch(/Next: \/goal resume (--run greet )?--answer "…"/);
  expectDone(await w.goal(`resume ${run} --answer English, please`));
  for (const model of ["worker", "judge"]) expect(w.requests(model).at(-1).text).toContain(ANSWERED);
});

test("an answer goes to no goal by guess, and no worker's shell can give one", async () => {
  const w = await night({ worker: (request) => greets[Number(request.news.includes("Wrote"))], judge: blocked });
  await w.goal("start --isolate");
  await w.goal("start --isolate");
  expect((await w.goal("resume --answer English")).all).toContain("Several goals could be meant");
  const [first, second] = await w.queue();
  w.env.WIGGUM_WORKING_ON = `${first.run} 1`;
  for (const run of ["", `--run ${first.name}`, `--run ${second.name}`])
    expect((await w.goal(`resume ${run} --answer English`)).all).toContain("Only the user may steer");
  expect(w.requests("judge")).toHaveLength(2);
});

test("a queued goal hears of the last few before it, and of none of their conversations", async () => {
  let count = 0;
  const worker = ({ news }) =>
    news.includes("Wrote") ? say("CHATTER") : write({ "greeting.txt": `hello ${count++}` });
  const w = await night({ worker, files: { "a.md": GREET, "b.md": goalFile({}, "# Again\n\nGreet anew.\n") } });
  expectDone(await w.goal("start a.md --isolate"));
  const session = w.session();
  for (const file of ["a.md", "b.md"]) session.type(`/goal start ${file} --queue`);
  await session.notice(/Goal done: Again/);
  const { text } = w.requests("worker").at(-1);
  expect(text).toMatch(/never merge.*- Greet: done, goal\/greet\n- Greet: done\n/s);
  expect(text).not.toContain("CHATTER");
});

const asks = (...assumptions) => ({ ...call("verdict", { state: "DONE", assumptions }), tokens: { input: 70_000 } });
const drafts = [draft(GREET), ...greets];

test("an answer at hand-over is the user's word, a default is not, and the asking is paid for", async () => {
  const questions = asks("Which language? => French.", "A newline at the end? => Yes.", "no default");
  const w = await night({ goal: undefined, worker: drafts, judge: [questions, done("greeting.txt")] });
  const titles = [];
  const replies = ["English", ""];
  const session = w.session(async (title) => titles.push(title) && replies.shift());
  session.type('/goal --isolate "Greet"');
  const summary = await session.notice(/Goal done/);
  expect(titles[0]).toBe("greet asks (1 of 2): Which language?\nEnter takes: French.");
  for (const { text } of [w.requests("worker")[0], w.requests("judge")[1]]) {
    expect(text).toContain('To the question "Which language?", the user answers: English');
    expect(text).toMatch(/not the user's word.*A newline at the end\? Yes\./s);
    expect(text).not.toContain("French");
  }
  expect(summary).toContain("Taken by default, with no answer from the user: A newline at the end? Yes.");
  expect(summary).toMatch(/judge 7\d(\.\d)?K tokens/);
});

test("neither a failing model nor an open question holds up the next hand-over, and a script is never asked", async () => {
  const judge = ({ text }) => {
    if (!text.includes("about to leave")) return done("greeting.txt")({ text });
    return text.includes("Greet first") ? asks("Loudly? => No.") : { status: 500 };
  };
  const worker = ({ messages }) => drafts[messages.filter(({ role }) => role === "assistant").length];
  const w = await night({ goal: undefined, worker, judge });
  let leave: (() => void) | undefined;
  const session = w.session(() => new Promise((resolve) => (leave = resolve)));
  session.type('/goal --isolate "Greet first"');
  await eventually(() => leave);
  session.type('/goal --isolate "Greet second"');
  await session.notice(/goes on without questions/);
  expect(w.requests("worker").filter(({ text }) => text.includes("Loudly"))).toEqual([]);
  leave();
  await session.notice(/Goal done.*Loudly\? No\./s);
  await session.notice(/Goal done/);
  expectDone(await w.goal('--isolate "Greet third"'));
  expect(w.requests("judge").filter(({ text }) => text.includes("about to leave"))).toHaveLength(2);
});

test("the model that asks is told of the goals that will be done first", async () => {
  const isAsking = ({ text }) => text.includes("about to leave");
  const judge = (request) => (isAsking(request) ? asks() : blocked);
  const w = await night({ goal: undefined, worker: drafts, judge });
  await w.goal('--isolate "Greet the world"');
  w.session(async () => "").type('/goal --after greet "Sign the greeting"');
  await eventually(() => w.requests("judge").some(isAsking));
  expect(w.requests("judge").find(isAsking).text).toMatch(/will be done first.*Greet the world/s);
});

test("a default is not reported as standing once the user has answered the blocked goal", async () => {
  const judge = [asks("Which language? => French."), blocked, done("greeting.txt")];
  const w = await night({ goal: undefined, worker: drafts, judge });
  const session = w.session(async () => undefined);
  session.type('/goal --isolate "Greet"');
  await session.notice(/--answer/);
  session.type("/goal resume --answer English");
  expect(await session.notice(/Goal done/)).toContain("Taken by default, until the user said more: Which language?");
});
