// The demo's command line.

import { parseArgs } from "node:util";
import type { Example } from "./example.ts";
import { fix } from "./fix.ts";
import { optimize } from "./optimize.ts";

const EXAMPLES = new Map(Object.entries({ fix, optimize }));

export const USAGE = `Usage: npm start -- [fix | optimize] [--own-models] [--model PROVIDER/ID]

  fix           Fix a bug, past a red test and a special case (the default)
  optimize      Speed up a slow function, keeping or rolling back each attempt
  --own-models  Use the models and keys of your own pi, at their usual cost
  --model       The worker's model; implies --own-models. WIGGUM_JUDGE_MODEL names the judge's`;

export interface Options {
  example: Example;
  ownModels: boolean;
  model?: string;
  help: boolean;
}

export function parseOptions(args: string[]): Options {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { "own-models": { type: "boolean" }, model: { type: "string" }, help: { type: "boolean", short: "h" } },
  });
  const name = positionals.join(" ") || "fix";
  const example = EXAMPLES.get(name);
  if (!example) throw new Error(`There is no example called "${name}".`);
  const { model, help = false } = values;
  return { example, ownModels: Boolean(values["own-models"] || model), model, help };
}
