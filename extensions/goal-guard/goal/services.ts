// A goal's `services` and `env`: how a goal file gives them, and how they are stored and shown.

import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { Duration, keys, listOf, Shell, Switch, scalar } from "./values.ts";

export const Service = z.object({
  id: z.string(),
  run: z.string(),
  /** Exits 0 once the service can be used. Without it, an open port means that. */
  ready: z.string().optional(),
  /** How long it may take to become ready. */
  timeout: z.number().optional(),
  /** The goal is to build or mend it, so it need only be up at the end. */
  down_at_start: z.boolean().optional(),
});
export type Service = z.infer<typeof Service>;

/** What a goal's commands need around them. Each of `env` is `NAME=value`, so that it is masked as a command is. */
export const Surroundings = z.object({ services: z.array(Service).optional(), env: z.array(z.string()).optional() });
export type Surroundings = z.infer<typeof Surroundings>;

const MOST_SERVICES = 20;

const ServiceId = scalar("a short name of letters, digits, _ and -, such as db", (text) =>
  /^[a-z][\w-]{0,23}$/i.test(text) ? text : undefined,
);

export const ServicesKey = listOf(
  keys({
    id: ServiceId,
    run: Shell,
    ready: Shell.optional(),
    timeout: Duration.optional(),
    down_at_start: Switch.optional(),
  }),
);

export const EnvKey = z.record(
  z.string(),
  z.string({ error: "must be text. Put it in quotes if it has brackets, braces or a colon." }),
  { error: 'must be "NAME: value" pairs, as in env: { NODE_ENV: test }.' },
);

/** `$NAME` or `${NAME}`. One of the two groups has the name. */
export const VARIABLE = /\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})/g;

export const namePortVariable = (id: string): string => `PORT_${id.toUpperCase().replaceAll("-", "_")}`;

export function splitAssignment(assignment: string): [name: string, value: string] {
  const at = assignment.indexOf("=");
  return [assignment.slice(0, at), assignment.slice(at + 1)];
}

interface Given {
  services?: Service[];
  env?: Record<string, string>;
}

/** Throws what `errorAt` makes of the first mistake. */
export function readSurroundings(
  { services = [], env = {} }: Given,
  errorAt: (path: PropertyKey[], message: string) => Error,
): Surroundings {
  if (services.length > MOST_SERVICES)
    throw errorAt(["services"], `lists more than ${MOST_SERVICES}. Start several from one script.`);
  const ports = services.map(({ id }) => namePortVariable(id));
  const twice = ports.findIndex((name, at) => ports.indexOf(name) < at);
  if (twice >= 0) throw errorAt(["services", twice, "id"], `gives a second service ${ports[twice]}. Rename one.`);
  for (const [name, value] of Object.entries(env)) {
    const fault = findNameFault(name, ports) ?? findValueFault(name, value, ports, Object.keys(env));
    if (fault) throw errorAt(["env", name], fault);
  }
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return { ...(services.length > 0 && { services }), ...(assignments.length > 0 && { env: assignments }) };
}

function findNameFault(name: string, ports: string[]): string | undefined {
  if (!/^[A-Za-z_]\w*$/.test(name))
    return 'is no name for a variable. Use letters, digits and _, and write "NAME: value", with a colon and a space.';
  if (ports.includes(name)) return "is the free port that we choose for that service. Remove it.";
  return name.startsWith("WIGGUM_") ? "is one of our settings, which a goal file cannot change. Remove it." : undefined;
}

function findValueFault(name: string, value: string, ports: string[], names: string[]): string | undefined {
  if (value.includes("\0")) return "holds a NUL character, which no variable can. Remove it.";
  const used = Array.from(value.matchAll(VARIABLE), ([, bare, braced = ""]) => bare ?? braced);
  if (name === "PATH" && !used.includes("PATH")) return 'would hide every program. Add to it: "/opt/tool/bin:$PATH".';
  const known = [...ports, ...names.slice(0, names.indexOf(name))];
  const unknown = used.find((each) => /^PORT(_|$)/.test(each) && !known.includes(each));
  if (!unknown) return undefined;
  const fix = ports.length ? `Use ${ports.map((port) => `$${port}`).join(" or ")}.` : "List it under services.";
  return `uses $${unknown}, which is the port of no service. ${fix}`;
}

export function isSameSurroundings(one: Surroundings, other: Surroundings): boolean {
  return isDeepStrictEqual([one.services, one.env], [other.services, other.env]);
}

export function listServiceCommands({ services = [] }: Surroundings): string[] {
  return services.flatMap(({ run, ready }) => [run, ready ?? []].flat());
}

/** A line for each service and each variable. */
export function describeSurroundings({ services = [], env = [] }: Surroundings): string[] {
  const describe = ({ id, run, ready }: Service): string => `service ${id}: ${run}${ready ? ` (ready: ${ready})` : ""}`;
  return [...services.map(describe), ...env.map((assignment) => `env: ${assignment}`)];
}
