import { expect, test } from "vitest";
import { help } from "../../extensions/goal-guard/commands/help.ts";
import { COMMANDS } from "../../extensions/goal-guard/commands/index.ts";
import { RUN_FLAGS } from "../../extensions/goal-guard/goal/request/request.ts";
import { createCardComponent } from "../../extensions/goal-guard/hosts/pi/cards.ts";

/** pi's editor and footer, and the blank lines around a card. */
const ROWS_OF_PI = 7;

test("help names every subcommand and flag and no other, on one screen of 80 by 24", async () => {
  const { card } = await help.run({}, { commands: COMMANDS });
  const body = card?.body ?? "";
  const subcommands = body.match(/(?<=^\/goal |\| |^.{10} (?=[a-z]+ \|))[a-z]+/gm) ?? [];
  expect([...new Set(["help", ...subcommands])].sort()).toEqual(COMMANDS.map(({ name }) => name).sort());
  const flags = Object.entries(RUN_FLAGS).map(([name, flag]) => `--${name}${"value" in flag ? ` ${flag.value}` : ""}`);
  expect(body.match(/(?<= {2})--\S+( [^\s-]+)?/g)?.sort()).toEqual(flags.sort());

  const lines = createCardComponent(card as never, false, { fg: (_, text) => text }).render(80);
  expect(lines).toHaveLength(1 + body.split("\n").length);
  expect(lines.length).toBeLessThanOrEqual(24 - ROWS_OF_PI);
});
