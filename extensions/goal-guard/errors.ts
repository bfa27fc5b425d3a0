/** A fault in what the user gave us. The message names the cause and the fix, and is shown without a stack. */
export class UserError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system error code, such as `ENOENT`, if the error has one. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** For a step whose failure changes nothing: its result, or nothing if it throws. */
export function orNothing<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}
