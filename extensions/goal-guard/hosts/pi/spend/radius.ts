// Radius moves from a plan to paid credits in mid-run, and says in a header which of them pays. The judge's process loads
// this file, so it imports nothing.

import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";

/** Returns a function that says whether a plan pays for this pi's latest request. */
export function watchCreditPool(pi: ExtensionAPI): () => boolean {
  let isOnPlan = false;
  pi.on("before_provider_request", () => {
    isOnPlan = false;
  });
  pi.on("after_provider_response", ({ headers }) => {
    isOnPlan = headers["x-radius-credit-pool"] === "plan";
  });
  return () => isOnPlan;
}
