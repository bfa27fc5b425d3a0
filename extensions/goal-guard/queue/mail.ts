// The messages in a ticket's folder, between its run and the user's pi: orders go in, and cards and the present
// activity come out. They are files, so neither side needs the other to be alive.

import { appendFileSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { orNothing } from "../errors.ts";
import { readTextFile, renamePatientlySync } from "../files.ts";
import { type Card, safeCard } from "../text/card.ts";
import { linesOf } from "../text/format.ts";
import { parseJson } from "../text/json.ts";
import { type Ticket, ticketDir } from "./ticket.ts";

const Order = z.union([
  z.object({ do: z.enum(["pause", "stop"]), text: z.string() }),
  z.object({ do: z.literal("amend"), text: z.string(), question: z.string().optional() }),
  // What came of the questions at hand-over: a default that was taken, and what asking has cost.
  z.object({ do: z.literal("assume"), question: z.string(), answer: z.string() }),
  z.object({ do: z.literal("charge"), tokens: z.number(), cost: z.number(), subscription: z.boolean() }),
]);
export type Order = z.infer<typeof Order>;

export const isHalting = (order: Order): boolean => order.do === "pause" || order.do === "stop";

const inboxDir = (ticket: Ticket): string => join(ticketDir(ticket), "inbox");

export function sendOrder(ticket: Ticket, order: Order): void {
  const file = join(inboxDir(ticket), `${Date.now()}-${process.hrtime.bigint()}`);
  mkdirSync(inboxDir(ticket), { recursive: true });
  writeFileSync(file, JSON.stringify(order));
  renamePatientlySync(file, `${file}.json`);
}

/** Oldest first. `order` is missing where the file holds none. */
export function listOrders(ticket: Ticket): { file: string; order?: Order }[] {
  const names = orNothing(() => readdirSync(inboxDir(ticket))) ?? [];
  const files = names.filter((name) => name.endsWith(".json")).map((name) => join(inboxDir(ticket), name));
  return files.sort().map((file) => ({ file, order: Order.safeParse(parseJson(readTextFile(file) ?? "")).data }));
}

/** Each order is given once. One that `obey` cannot take yet stays. */
export function takeOrders(ticket: Ticket, obey: (order: Order) => boolean): void {
  for (const { file, order } of listOrders(ticket)) if (!order || obey(order)) rmSync(file, { force: true });
}

const cardsFile = (ticket: Ticket): string => join(ticketDir(ticket), "cards.jsonl");

export function postCard(ticket: Ticket, card: Card): void {
  orNothing(() => appendFileSync(cardsFile(ticket), `${JSON.stringify(safeCard(card))}\n`));
}

/** All that the run has told its user. */
export function readCards(ticket: Ticket): Card[] {
  return linesOf(readTextFile(cardsFile(ticket)) ?? "").flatMap((line) => (parseJson(line) as Card | undefined) ?? []);
}

const activityFile = (ticket: Ticket): string => join(ticketDir(ticket), "doing");

export function writeActivity(ticket: Ticket, line: string): void {
  if (line !== readActivity(ticket)) orNothing(() => writeFileSync(activityFile(ticket), line));
}

export const readActivity = (ticket: Ticket): string => readTextFile(activityFile(ticket)) || "starting";
