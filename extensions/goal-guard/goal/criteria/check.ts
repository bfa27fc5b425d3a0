// A check: a command that must exit 0.

import { z } from "zod";
import { Duration, exitCodes, Id, keys, Shell, Switch } from "../values.ts";

export const CheckCriterion = keys({
  type: z.literal("check"),
  id: Id.optional(),
  run: Shell,
  timeout: Duration.optional(),
  must_fail_first: Switch.optional(),
  pending_exit_codes: exitCodes(1).optional(),
});
