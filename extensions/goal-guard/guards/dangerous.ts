// Blocks commands that destroy work: history, uncommitted changes, the repo itself, and files that are not ours.

import { join } from "node:path";
import { wiggumDir } from "../paths.ts";
import { type Guard, type GuardContext, type Invocation, objection, type Touch, takesAway } from "./guard.ts";
import { covers, followLinks, followLinksAbove, isInside, locate, reaches, UNKNOWN } from "./paths.ts";
import { readArguments } from "./shell/invocations.ts";

/** Each is a section of prompts/guards.md. */
type Danger = "force-push" | "discard" | "clean" | "stash" | "remove-repo" | "remove-outside";

export const dangerous: Guard = ({ invocations, touches }, context) => {
  const findings = [
    ...invocations.map((run) => ({ danger: gitDanger(run, context), subject: [run.program, ...run.args].join(" ") })),
    ...touches.filter(takesAway).map((touch) => ({ danger: removalDanger(touch, context), subject: touch.path })),
  ];
  const finding = findings.find(({ danger }) => danger);
  return finding?.danger && objection("block", finding.danger, finding.subject.replaceAll(UNKNOWN, "…"));
};

function gitDanger({ program, args, cwd }: Invocation, context: GuardContext): Danger | undefined {
  if (program !== "git") return undefined;
  const { has, operands } = readArguments(args.slice(1), "b B c e m o s exclude message push-option source");
  if (has("h help n dry-run")) return undefined;
  const isWholeTree = (pathspec: string) => {
    const path = locate(pathspec, cwd);
    return /^(\.\/?|:\/[.*]?|:\(top\))$/.test(pathspec) || (path !== UNKNOWN && covers(path, context.cwd));
  };

  const [verb] = args;
  if (verb === "push" && (has("f force mirror") || operands.some((ref) => ref.startsWith("+")))) return "force-push";
  if (verb === "reset" && has("hard")) return "discard";
  const isSwitch = verb === "checkout" || verb === "switch";
  if (isSwitch && (has("f force discard-changes") || operands.some(isWholeTree))) return "discard";
  if (verb === "restore" && (has("W worktree") || !has("S staged")) && operands.some(isWholeTree)) return "discard";
  if (verb === "stash" && ((has("a all") && operands[0] !== "list") || operands[0] === "clear")) return "stash";
  // Without force, clean removes nothing, unless the config waives that.
  return verb === "clean" ? "clean" : undefined;
}

function removalDanger({ effect, path: written }: Touch, context: GuardContext): Danger | undefined {
  // A link in the repo, such as a build folder on another disk, is the project's own.
  const path = isInside(written, context.root) ? written : followLinksAbove(written);
  const gitFolder = join(context.root, ".git");
  const sweeping = effect === "purge" || (effect === "remove" && path.includes("*"));
  if ([gitFolder, wiggumDir(context.cwd), context.cwd].some((vital) => covers(path, vital) || covers(written, vital)))
    return "remove-repo";
  if (!sweeping) return undefined;
  if (reaches(path, gitFolder) && !path.endsWith(".lock")) return "remove-repo";
  if (reaches(path, join(wiggumDir(context.cwd), "runs"))) return "remove-repo";
  return isInside(path, context.root) || isScratch(path, context) ? undefined : "remove-outside";
}

function isScratch(path: string, context: GuardContext): boolean {
  const { root } = context;
  const tmp = followLinks(context.tmp);
  const home = followLinks(context.home);
  // Shell lines say /tmp even on systems whose temp folder is elsewhere.
  const customary = followLinks(locate("/tmp", root));
  return (isInside(root, customary) ? [tmp] : [tmp, customary]).some((folder) => {
    const isHomeInTemp = isInside(home, folder) && (reaches(path, home) || covers(path, home));
    return isInside(path, folder) && !isInside(folder, path) && !isHomeInTemp;
  });
}
