import { amend, edit, reload } from "./amend.ts";
import { check } from "./check.ts";
import type { Command } from "./command.ts";
import { compare, diff } from "./compare.ts";
import { doctor } from "./doctor.ts";
import { help } from "./help.ts";
import { history } from "./history.ts";
import { land } from "./land.ts";
import { pareto } from "./pareto.ts";
import { pin, unpin } from "./pin.ts";
import { prune } from "./prune.ts";
import { queue } from "./queue.ts";
import { replay } from "./replay.ts";
import { report } from "./report.ts";
import { rescore } from "./rescore.ts";
import { restore, undo } from "./restore.ts";
import { resume } from "./resume.ts";
import { start } from "./start.ts";
import { status } from "./status.ts";
import { pause, stop } from "./stop.ts";

/** In the order of the menu of completions. */
export const COMMANDS: Command[] = [
  status,
  help,
  start,
  pause,
  resume,
  stop,
  amend,
  edit,
  reload,
  diff,
  undo,
  land,
  queue,
  check,
  doctor,
  history,
  compare,
  replay,
  rescore,
  pareto,
  restore,
  pin,
  unpin,
  prune,
  report,
];
