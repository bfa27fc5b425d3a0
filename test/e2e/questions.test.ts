// Questions at hand-over, and a queued goal's own conversation, in pi's terminal.

import { expect, test } from "vitest";
import { GREET } from "../support/night.ts";
import { HAS_TMUX, openTui } from "../support/tmux.ts";
import { call, done, draft, eventually, hang, onEachLine, say, write } from "../support/world.ts";

onEachLine("a hand-over", (world) => {
  test.skipIf(!HAS_TMUX)("asks once the editor is empty, and each queued goal talks by itself", async () => {
    let isTyping = false;
    async function judge(request) {
      if (!request.text.includes("about to leave")) return done("greeting.txt")(request);
      await eventually(() => isTyping);
      const assumptions = request.text.includes("Greet first") ? ["Which language? => French."] : [];
      return call("verdict", { state: "DONE", rationale: "", criteria: [], assumptions });
    }
    const worker = [draft(GREET), write({ "greeting.txt": "hello\n" }), say("CHATTER"), hang];
    const w = await world({ worker, judge });
    const tui = await openTui(w);
    tui.enter('/goal --queue "Greet first"');
    await tui.sees(/Queued: Greet first/);
    tui.type('/goal --queue "Greet sec');
    await tui.sees(/Greet sec/);
    isTyping = true;
    await tui.sees(/A goal has a question/);
    tui.enter('ond"');
    await tui.sees(/asks: Which language\?\s+Enter takes: French/);
    tui.enter("English");
    await eventually(() => w.requests("worker").length === 4, tui.screen);
    const [first, , , second] = w.requests("worker").map(({ text }) => text);
    expect(first).toContain('"Which language?", the user answers: English');
    expect(first).not.toContain("French");
    expect(second).toMatch(/Greet first: done.*Greet second/s);
    expect(second).not.toContain("CHATTER");
  });
});
