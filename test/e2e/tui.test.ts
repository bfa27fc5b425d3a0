import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { scratchDir } from "../support/repo.ts";
import { HAS_TMUX, openTui } from "../support/tmux.ts";
import {
  check,
  done,
  draft,
  eventually,
  goalFile,
  hang,
  listProcesses,
  notDone,
  onEachLine,
  say,
  write,
} from "../support/world.ts";

const WIDGET = /│ goal:/;
const GREETS = check("greets", "grep -q hello greeting.txt");
const BODY = "# Greet\n\n## Acceptance criteria\n- The greeting is polite, and says so in under 12 words\n";
const GOAL = goalFile({ criteria: [GREETS] }, BODY);

beforeEach(({ skip }) => skip(!HAS_TMUX, "tmux is not installed"));

/** A scripted step that waits until the test gives it a reply. */
function gate() {
  let open: (reply: object) => void = () => {};
  const reply = new Promise((resolve) => {
    open = resolve;
  });
  return { step: () => reply, open };
}

const asked = (w, model, count) => eventually(() => w.requests(model).length >= count);
const paused = async (w, tui, count) => {
  await eventually(() => w.events("paused").length === count, tui.screen);
  return tui.loses(WIDGET);
};

onEachLine("the TUI", (world) => {
  test("shows help on one screen, completes with Tab, and asks once for a judge", async () => {
    const w = await world({ worker: hang, env: { WIGGUM_JUDGE_MODEL: undefined } });
    const tui = await openTui(w, { columns: 80, rows: 24 });
    tui.type("/goal ");
    tui.press("Tab");
    await tui.sees(/status +State, criteria/);
    tui.type("help");
    await tui.loses(/→ /);
    tui.press("Enter");
    expect(await tui.sees(/Tab completes/)).toContain("◆ pi-goal-guard");

    tui.type("/goal --templ");
    await tui.sees(/→ --template/);
    tui.press("Tab");
    await tui.sees(/\/goal --template\s*\n/);
    tui.type("opti");
    await tui.sees(/→ optimize/);
    tui.press("Tab");
    await tui.sees(/\/goal --template optimize/);
    tui.press("C-u");

    tui.enter('/goal "Write a greeting"');
    await tui.sees(/Which model should judge/);
    tui.press("Escape");
    await tui.sees(/No judge was chosen/);
    expect(w.runs()).toEqual([]);
    tui.enter('/goal "Write a greeting"');
    const [, chosen] = /→ (scripted\/\w+)/.exec(await tui.sees(/→ scripted/)) ?? [];
    tui.press("Enter");
    await tui.sees(/│ drafting \d+s/);
    await asked(w, "worker", 1);
    tui.enter("/goal stop");
    await tui.sees(/Goal stopped/);
    await tui.loses(WIDGET);
    tui.enter('/goal "Write a farewell"');
    await tui.sees(/│ goal: Write a farewell/);
    expect(w.events("started")[0].judges).toEqual([chosen]);
  });

  test("fits 60 columns, and pauses at Esc while working, checking and judging", async () => {
    const outside = scratchDir();
    const started = join(outside, "started");
    const slow = check("slow", `test ! -e slow || { echo started > '${started}'; sleep 600; }`);
    const wide = "挨拶を丁寧にする🙂".repeat(8);
    const w = await world({
      files: { ".gitignore": "slow\n" },
      worker: [draft(goalFile({ criteria: [GREETS, slow] }, `# ${wide}\n\n## Criteria\n- ${wide}!\n`)), hang],
      judge: hang,
    });
    const tui = await openTui(w, { columns: 60, rows: 160 });
    tui.enter(`/goal "${wide}"`);
    await asked(w, "worker", 2);
    const screen = await tui.sees(/│ working \d+s · Esc pauses/);
    expect(screen).toMatch(/│ goal: 挨拶.*… · \d\/4 met\n │ ✗ greets .*\n(.*\n)* │ · c1 +挨拶.*…\n/);
    expect(screen).toMatch(/│ 0\/30 iterations · \d+s\/4h · \$[\d.]+\/\$25/);
    tui.press("Escape");
    expect(await paused(w, tui, 1)).toContain("Goal paused");
    expect(w.requests("worker")).toHaveLength(2);

    w.script("worker", [write({ "greeting.txt": "hello\n", slow: "" }), say("Done.")]);
    tui.enter("/goal resume");
    await eventually(() => existsSync(started) && listProcesses(started).length > 0);
    await tui.sees(/│ checking \d+s · slow/);
    tui.press("Escape");
    await paused(w, tui, 2);
    expect(listProcesses(started)).toEqual([]);

    rmSync(join(w.cwd, "slow"));
    tui.enter("/goal resume");
    await asked(w, "judge", 1);
    await tui.sees(/│ judging/);
    expect(tui.children()).not.toEqual([]);
    tui.press("Escape");
    await paused(w, tui, 3);
    await eventually(() => tui.children().length === 0);
    expect([w.requests("worker").length, w.requests("judge").length]).toEqual([4, 1]);

    w.script("worker", [write({ "greeting.txt": "hello, please\n" }), say("Done.")]);
    w.script("judge", [notDone("CONTINUE", `Say please. ${wide}`), done("greeting.txt")]);
    tui.enter("/goal resume");
    await tui.sees(/Goal done/);
    await tui.loses(WIDGET);
    expect(tui.screen()).toMatch(/▸ Verdict CONTINUE: Say please\..*… \(ctrl\+o\)\n\n/);
    tui.press("C-o");
    await tui.sees(/▾ Verdict DONE[\s\S]*Judge: scripted\/judge/);
  });

  test("answers the user first, and goes on after /compact, /goal edit, /reload and /new", async () => {
    const first = gate();
    const w = await world({
      goal: GOAL,
      worker: [first.step, say("It is noon."), write({ "greeting.txt": "hi\n" }), hang],
      settings: { compaction: { keepRecentTokens: 1 } },
    });
    const tui = await openTui(w);
    await tui.sees(/goal\.md is here, but this pi is not running it/);
    expect(w.runs()).toEqual([]);
    tui.enter("/goal start");
    await asked(w, "worker", 1);
    tui.enter("What time is it?");
    await tui.sees(/Steering: What time/);
    first.open(write({ "notes.txt": "A start.\n" }));
    await asked(w, "worker", 4);
    expect(w.requests("worker")[1].news).toContain("What time is it?");
    expect(w.events("iterated")).toEqual([]);

    w.script("worker", ({ tools }) => (tools.length ? hang() : say("A summary.")));
    const working = () => w.requests("worker").filter(({ tools }) => tools.length);
    tui.enter("/compact");
    await eventually(() => working().length === 5, tui.screen);
    expect(working()[4].text).toContain("A summary.");
    expect(working()[4].news).toContain(BODY.trim());

    tui.enter("/goal edit");
    await tui.sees(/Amend the goal/);
    tui.press("Escape");
    await tui.sees(/The goal is unchanged/);
    expect(w.events("paused")).toEqual([]);
    tui.enter("/goal edit");
    await tui.sees(/Amend the goal/);
    tui.enter("- It rhymes");
    await tui.sees(/│ · c2 +It rhymes/);
    await eventually(() => working().length === 6);
    expect(working()[5].news).toContain("It rhymes");

    tui.enter("/new");
    await paused(w, tui, 2);
    await tui.sees(/New session started/);
    w.script("worker", say("Done."));
    w.write({ "greeting.txt": "hello\n" });
    w.script("judge", hang);
    tui.enter("/goal resume");
    await asked(w, "judge", 1);
    w.script("worker", [say("It is one."), say("Done.")]);
    tui.enter("And now?");
    await asked(w, "judge", 2);
    expect(working().at(-2).news).toContain("And now?");
    expect(w.events("iterated")).toEqual([]);

    tui.enter("/reload");
    await paused(w, tui, 3);
    await tui.sees(/Reloaded/);
    w.script("judge", done("greeting.txt"));
    tui.enter("/goal resume");
    await tui.sees(/Goal done/);
  });

  test("pauses at Esc while pi waits to retry or compacts, but not at Esc in a dialog or a menu", async () => {
    const w = await world({
      goal: GOAL,
      worker: { status: 503, text: "overloaded" },
      judge: hang,
      settings: { retry: { enabled: true, baseDelayMs: 600_000 }, compaction: { keepRecentTokens: 1 } },
    });
    const tui = await openTui(w);
    await tui.sees(/goal\.md is here/);
    tui.enter("/goal start");
    await tui.sees(/Retrying/);
    tui.press("Escape");
    await paused(w, tui, 1);
    expect(w.requests("worker")).toHaveLength(1);

    w.script("worker", [write({ "greeting.txt": "hello\n" }), hang]);
    tui.enter("/goal resume");
    await asked(w, "worker", 3);
    tui.enter("/compact");
    await asked(w, "worker", 4);
    tui.press("Escape");
    await paused(w, tui, 2);

    w.script("worker", say("Done."));
    tui.enter("/goal resume");
    await asked(w, "judge", 1);
    tui.enter("/goal edit");
    await tui.sees(/Amend the goal/);
    tui.press("Escape");
    await tui.sees(/The goal is unchanged/);
    tui.type("/goal p");
    tui.press("Tab");
    await tui.sees(/→ pause/);
    tui.press("Escape");
    await tui.loses(/→ pause/);
    tui.press("C-u");
    tui.enter("/goal stop");
    await tui.sees(/Goal stopped/);
    await tui.loses(WIDGET);
    expect(w.events("paused")).toHaveLength(2);
    expect(w.archives()).toEqual([]);
    await eventually(() => tui.children().length === 0);
  });
});
