// What the two sides of the judge's process agree on. The process starts before there is anything to judge, so the
// details reach it in a file, written just before its question.

import type { JudgeRequest } from "../../../judge/judge.ts";

export type Setup = Omit<JudgeRequest, "question" | "run" | "readImage" | "onShown" | "mayGoOn"> & { canRun: boolean };

export const SETUP_FILE = "setup.json";
export const TOOL_NAMES = ["verdict", "read_file", "search", "diff", "run"] as const;
export const ALL_THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

/** After this many calls the reading tools only ask for the verdict. */
export const MAX_TOOL_CALLS = 20;

/** The parent runs each probe, and opens each image. The judge asks in an update of its tool call, and waits for this file. */
export const ANSWER_FILE = "answer.json";

/** The parent makes this file once it has counted that many replies, and wants another. The judge waits for it. */
export const goAheadFile = (replies: number): string => `go-${replies}`;
