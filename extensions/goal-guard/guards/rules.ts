// What a run tells the guardrails. It is plain data, so that a subagent's pi can be told the same.

import { homedir, tmpdir } from "node:os";
import { createMatcher } from "../project/globs.ts";
import { foldCase, ignoresCase } from "../snapshots/names.ts";
import type { GuardContext } from "./guard.ts";

export interface GuardRules extends Pick<GuardContext, "cwd" | "root" | "sealed" | "ckignore"> {
  disabled: string[];
  /** The protected files that exist, relative to `cwd`. */
  protectedFiles: string[];
}

export function createGuardContext({ disabled, protectedFiles, ...rest }: GuardRules): GuardContext {
  return {
    ...rest,
    home: homedir(),
    tmp: tmpdir(),
    disabled: new Set(disabled),
    isProtected: (path) => protectedFiles.length > 0 && namesAny(path, protectedFiles, ignoresCase(rest.root)),
  };
}

/** Whether the path, which may hold wildcards, is one of the files or a folder above one. */
export function namesAny(path: string, files: string[], isCaseIgnored: boolean): boolean {
  const spell = isCaseIgnored ? foldCase : String;
  const matches = createMatcher([spell(path)]);
  return files.some((file) => path === "" || path === "." || matches(spell(file)));
}
