// The morning's screen, worked with keys in real pi.

import { beforeEach, expect, test } from "vitest";
import { listTickets, saveTicket } from "../../extensions/goal-guard/queue/ticket.ts";
import { MORNING } from "../support/morning.ts";
import { identified } from "../support/repo.ts";
import { HAS_TMUX, openTui } from "../support/tmux.ts";
import { onEachLine } from "../support/world.ts";

beforeEach(({ skip }) => skip(!HAS_TMUX, "tmux is not installed"));

onEachLine("the morning's screen", (world) => {
  test("is announced, scrolls, and shows a diff, lands, drops and answers by keys", async () => {
    const w = identified(await world(MORNING));
    await Promise.all(["sure", "doubt", "ask"].map((name) => w.goal(`start --isolate ${name}.md`)));
    const [first] = listTickets(w.cwd);
    for (let at = 10; at < 57; at++) {
      const names = { id: `${first.id}${at}`.replace(/^2/, "3"), name: `failed-${at}`, trouble: "No pi could start." };
      saveTicket({ ...first, ...names, worktree: undefined });
    }
    const tui = await openTui(w, { columns: 80, rows: 24 });
    await tui.sees(/Waiting for you, 50 goals: 1 to answer, 48 to look at, 1 to merge/);
    tui.enter("/goal");
    expect(await tui.sees(/→ \? ask/)).toMatch(/Euro or pound\?.*↓ \d+ more lines.*a answer/s);

    tui.press("Down", "Enter");
    expect(await tui.sees(/\+line 1\n/)).toContain("Concern: doubt.txt:1");
    tui.press("G");
    await tui.sees(/\+line 60/);
    tui.press("q");
    await tui.sees(/→ ! doubt/);
    tui.press("x");
    await tui.sees(/Drop doubt\?/);
    tui.press("Escape");
    await tui.sees(/→ ! doubt/);
    tui.press("x");
    await tui.sees(/Drop doubt\?/);
    tui.press("Enter");
    await tui.sees(/47 to look at.*q leave/s);

    tui.press("End");
    await tui.sees(/→ ✓ sure.*doubt · stopped/s);
    tui.press("l");
    await tui.sees(/Land sure\?/);
    tui.press("Enter");
    await tui.sees(/Landed: sure.*q leave/s);
    expect([w.exists("sure.txt"), w.exists("doubt.txt")]).toEqual([true, false]);

    tui.press("Home");
    await tui.sees(/→ \? ask/);
    tui.press("a");
    await tui.sees(/Euro or pound\?.*submit/s);
    tui.enter('In euro, "as is" --json');
    await tui.sees(/^ 50 goals: 47 to look at, 1 to merge/);
    expect(w.requests("judge").at(-1).text).toContain('In euro, "as is" --json');
    tui.press("L");
    await tui.sees(/Land 1 goal\?/);
    tui.press("Enter");
    await tui.sees(/2 landed.*q leave/s);
    expect(w.read("ask.txt")).toContain("euro");
    tui.press("/");
    await tui.loses(/q leave/);
    await tui.sees(/^ ?\/ *$/m);
  });
});
