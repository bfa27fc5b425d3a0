import type { Check, CheckResult } from "../../process/check.ts";
import { answer } from "./answer.ts";
import { check } from "./check.ts";
import { judge } from "./judge.ts";
import { metric } from "./metric.ts";
import type { CriterionType, Tools } from "./type.ts";

export const CRITERION_TYPES: CriterionType[] = [check, metric, judge, answer];

export function findTypeByName(name: string): CriterionType | undefined {
  return CRITERION_TYPES.find(({ schema }) => schema.shape.type.value === name);
}

/** A check that is no command holds its settings under the name of its type. */
export function findCheckType(given: Check): CriterionType {
  return CRITERION_TYPES.find(({ schema }) => schema.shape.type.value in given) ?? check;
}

export const isCommand = (given: Check): boolean => findCheckType(given) === check;

export function verifyCheck(given: Check, tools: Tools): Promise<CheckResult> {
  return findCheckType(given).verify?.(given, tools) ?? tools.run(given.run);
}

/** Whether it is worth running again elsewhere. A check that waits for something remote would only wait again. */
export const isRepeatable = (given: Check): boolean => isCommand(given) && !given.pending_exit_codes;
