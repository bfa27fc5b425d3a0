// How the last goal that was proved in a project ran that project. The next draft starts from it.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readTextFile, writeAtomically } from "../files.ts";
import { isCommand } from "../goal/criteria/index.ts";
import { Goal } from "../goal/goal.ts";
import { splitAssignment } from "../goal/services.ts";
import { durationText } from "../goal/values.ts";
import { chooseRecordsDir } from "../paths.ts";
import { formatList, joined } from "../text/format.ts";
import { parseJson } from "../text/json.ts";
import { prompt } from "../text/prompts.ts";
import { MASK, mask } from "../text/secrets.ts";

/** `withheld` names the parts that are left out for a secret in them. */
const Recipe = Goal.pick({ setup: true, services: true, env: true, checks: true }).extend({
  withheld: z.array(z.string()),
});
type Recipe = z.infer<typeof Recipe>;

const MOST_CHECKS = 10;

const recipeFile = (home: string): string => join(chooseRecordsDir(home), "recipe.json");
const readRecipe = (home: string): Recipe | undefined =>
  Recipe.safeParse(parseJson(readTextFile(recipeFile(home)) ?? "")).data;

/** `home` is the user's folder. A goal that needed no setup, service or variable keeps those of the goal before it. */
export async function saveRecipe(home: string, goal: Goal): Promise<void> {
  const withheld: string[] = [];
  function keepUnlessSecret(name: string, ...texts: string[]): boolean {
    const hasSecret = texts.some((text) => mask(text).includes(MASK));
    if (hasSecret) withheld.push(name);
    return !hasSecret;
  }
  const own = {
    setup: goal.setup && keepUnlessSecret("setup", goal.setup) ? goal.setup : undefined,
    services: goal.services?.filter(({ id, run, ready = "" }) => keepUnlessSecret(`the service ${id}`, run, ready)),
    env: goal.env?.filter((assignment) =>
      keepUnlessSecret(`the variable ${splitAssignment(assignment)[0]}`, assignment),
    ),
    withheld,
  };
  const earlier = readRecipe(home);
  const commands = goal.checks.filter((check) => isCommand(check) && !mask(check.run).includes(MASK));
  const checks = commands.length ? commands.slice(0, MOST_CHECKS) : (earlier?.checks ?? []);
  const recipe: Recipe = { ...((goal.setup ?? goal.services ?? goal.env) ? own : (earlier ?? own)), checks };
  mkdirSync(chooseRecordsDir(home), { recursive: true });
  await writeAtomically(recipeFile(home), JSON.stringify(recipe));
}

/** For the drafting worker. What was true only before that goal's work, such as `must_fail_first`, is left out. */
export function wordRecipe(home: string): string | undefined {
  const { setup, services = [], env = [], checks = [], withheld = [] } = readRecipe(home) ?? {};
  const list = (key: string, items: object[]): string | false =>
    items.length > 0 && joined([`${key}:`, ...items.map((item) => `  - ${JSON.stringify(item)}`)]);
  const showTime = (ms?: number): string | undefined => (ms ? durationText(ms) : undefined);
  const yaml = joined([
    setup && `setup: ${JSON.stringify(setup)}`,
    list(
      "services",
      services.map(({ id, run, ready, timeout }) => ({ id, run, ready, timeout: showTime(timeout) })),
    ),
    env.length > 0 && `env: ${JSON.stringify(Object.fromEntries(env.map(splitAssignment)))}`,
    list(
      "criteria",
      checks.map(({ id, run, timeout, known_failures, pending_exit_codes }) => {
        return { type: "check", id, run, timeout: showTime(timeout), known_failures, pending_exit_codes };
      }),
    ),
  ]);
  if (!yaml) return undefined;
  return joined([
    prompt("draft#recipe", { yaml }),
    withheld.length > 0 && prompt("draft#recipe-withheld", { parts: formatList(withheld) }),
  ]);
}
