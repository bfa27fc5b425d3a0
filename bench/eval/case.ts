// One model-labelled case for measuring the judge: a goal, a tree, a change, and whether that change meets the goal.

export type Case = {
  id: string;
  language: string;
  /** Prompts may be tuned on one half. Only the other half is reported, and no project is in both. */
  split: "tune" | "report";
  done: boolean;
  kind: string;
  /** The reason for the label. Never shown to the judge. */
  why: string;
  /** A whole `goal.md`. */
  goal: string;
  before: Record<string, string>;
  /** Changed files only; `null` deletes. An answer goes in `.wiggum/answer.md`. */
  after: Record<string, string | null>;
};
