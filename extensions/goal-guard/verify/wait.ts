// Provider trouble that passes by itself is waited out, in plain view and with the clock stopped.

import { sum } from "../collections.ts";
import type { Trouble } from "../judge/judge.ts";
import type { EventOf } from "../ledger/events.ts";
import type { LiveRun } from "../live-run.ts";
import { letTimePass } from "../process/stopwatch.ts";
import { fallbackLine } from "../report/phase.ts";
import { duration, oneLine } from "../text/format.ts";
import { mask } from "../text/secrets.ts";

const WAIT_MS = { first: 5000, longest: 15 * 60_000, inAll: 12 * 3_600_000 };

const QUOTA =
  /rate.?limit|too many requests|quota|(usage|spend(ing)?|hour(ly)?|daily|weekly|monthly).?limit|resource.?exhausted/i;
/** These may be about any limit, such as that on an image's size. */
const SOME_LIMIT = /\b429\b|limit (reached|exceeded)/i;
/** The request itself is at fault, so it would fail alike at any later time. */
const BAD_REQUEST = /^\D*\b(400|404|413|415)\b|\b(size|length) limit/i;
const UNPAID = /\b402\b|credits?\b|billing|insufficient.?(funds|balance)/i;
const REFUSED = /^\W*4\d\d\b|\b40[13]\b|unauthori[sz]ed|invalid.{0,12}key|authenticat/i;
const DOWN =
  /\b5\d\d\b|overloaded|unavailable|capacity|(server|internal|network|connection|provider.returned).?(error|lost|refused|reset|closed)|ECONN|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|fetch failed|socket|other side closed|timed? ?out|terminated|ended (without|before)|retry delay|EPIPE|currently busy|disconnected|finish_reason: error|upstream.?connect|reset before headers|did not get a response/i;

const isRateOrQuota = (message: string): boolean =>
  QUOTA.test(message) || (SOME_LIMIT.test(message) && !BAD_REQUEST.test(message));

/** pi retries no quota, and we wait for those too. */
export function isTransient({ fault, message, isRetryable }: Trouble): boolean {
  if (fault === "overflow") return false;
  if (isRateOrQuota(message)) return true;
  if (BAD_REQUEST.test(message)) return false;
  return isRetryable || /\b408\b/.test(message) || (DOWN.test(message) && !REFUSED.test(message));
}

/** A rate limit that has outlasted the host's retries counts too. */
export function isQuotaSpent({ fault, message }: Trouble): boolean {
  return fault === "provider" && (isRateOrQuota(message) || UNPAID.test(message));
}

/** How long to wait after `tries` earlier waits. Nothing once twelve hours are spent. */
export function chooseBackOff(tries: number): number | undefined {
  const nth = (n: number): number => Math.min(WAIT_MS.first * 2 ** n, WAIT_MS.longest);
  const spent = sum(Array.from({ length: tries }, (_, n) => nth(n)));
  return spent + nth(tries) <= WAIT_MS.inAll ? nth(tries) : undefined;
}

/** Returns when it is time to try again. Ends the run if the trouble is not of the kind that passes. */
export async function waitOut(
  { control, settings, record, observer, clock }: LiveRun,
  who: "worker" | "judge",
  trouble: Trouble,
  tries: number,
): Promise<void> {
  const said = oneLine(mask(trouble.message), 500);
  const reason = `The ${who}'s provider failed: ${said}`;
  const ms = chooseBackOff(tries);
  if (!isTransient(trouble)) throw control.halt({ outcome: "error", reason });
  if (settings.disabled.has("wait")) throw control.halt({ outcome: "paused", reason });
  if (ms === undefined) throw control.halt({ outcome: "error", reason: `${reason} (still, after 12 hours)` });
  record({ type: "waiting", reason, ms });
  if (tries === 0)
    observer.warn(reason, `Trying again in ${duration(ms)}, and then at longer intervals. The clock is stopped.`);
  observer.enter("waiting", `${who}'s provider: ${oneLine(said, 40)}`, Date.now() + ms);
  await clock.without(() => letTimePass(ms, control.signal));
}

export const quotaReason = ({ message }: Trouble): string => `Its provider said: ${oneLine(mask(message), 200)}`;

export function fallBack(
  { record, observer }: LiveRun,
  change: Pick<EventOf<"fell_back">, "who" | "from" | "to" | "reason">,
): void {
  record({ type: "fell_back", ...change });
  observer.warn(fallbackLine(change));
}
