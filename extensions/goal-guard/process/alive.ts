import { codeOf } from "../errors.ts";
import { readTextFile } from "../files.ts";

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
  // A killed process still takes signals until its parent collects it. Linux tells us so.
  return !/\) Z /.test(readTextFile(`/proc/${pid}/stat`) ?? "");
}
