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

/** Git gives no code, and for some files not even the system's reason. */
const UNWRITABLE =
  /ENOSPC|EDQUOT|EROFS|EACCES|EPERM|EFBIG|ENOTDIR|EISDIR|no space left|out of diskspace|disk quota exceeded|read-only file system|permission denied|unable to write/i;

/** An error's message, with the fix where the cause is a disk that takes no more. */
export function explainError(error: unknown): string {
  const message = messageOf(error);
  if (error instanceof UserError || !UNWRITABLE.test(codeOf(error) ?? message)) return message;
  return `A file could not be written: ${message}. Free some disk space, or make .wiggum/ writable.`;
}
