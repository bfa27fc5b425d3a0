// The Judge port: a model that answers one question, and what can go wrong with a model.

import type { StoreLocation, Tree } from "../snapshots/snapshots.ts";
import type { VerdictReading } from "./verdict.ts";

export interface Judge {
  name: string;
  contextWindow: number;
  /** Its cost is only nominal. */
  subscription: boolean;
  /** Its model takes images, and the user has not blocked them. */
  takesImages: boolean;
  /** Asked in its place once its quota is spent. `close` closes that too. */
  fallback?: Judge;
  /** A question may come soon. */
  warmUp(): void;
  ask(request: JudgeRequest, onUsage: (usage: Usage) => void, signal: AbortSignal): Promise<Reply>;
  /** Resolves once nothing of it is left running. */
  close(): Promise<void>;
}

export interface JudgeRequest {
  systemPrompt: string;
  question: string;
  /** Its tools read these two snapshots of this store. */
  location: StoreLocation;
  from: Tree;
  to: Tree;
  /** The judge has the tool `run` if there is this. It takes the call's arguments, and resolves to the answer. */
  run?(input: unknown): Promise<ToolPart[]>;
  /** Answers `read_file` on an image, in the same way. */
  readImage(input: unknown): Promise<ToolPart[]>;
  /** Call for each image of those answers that reaches the model. */
  onShown(id: number): void;
  /** Ask before each request after the first. On a no, give up with the flaw `no-verdict`. */
  mayGoOn?(): boolean;
}

/** A piece of a tool's answer: words, and perhaps the image that they introduce, in base64. */
export interface ToolPart {
  text: string;
  image?: { id: number; data: string };
}

export interface Usage {
  tokens: number;
  cost: number;
  /** The provider has said that a plan pays for this reply. */
  isOnPlan?: boolean;
}

/** Why a model gave no answer. */
export interface Trouble {
  fault: "provider" | "overflow" | "process" | "wrong-model";
  message: string;
  /** The host would try such a request again. */
  isRetryable?: boolean;
}

export type Reply = VerdictReading | Trouble;

const OVERFLOW = /context.{0,20}(length|window|size|limit)|(prompt|input|request).{0,20}too (long|large)|\b413\b/i;

/** What a provider's error means, by its words alone. A host may know more of them. */
export const classifyTrouble = (message: string): Trouble => ({
  fault: OVERFLOW.test(message) ? "overflow" : "provider",
  message,
});
