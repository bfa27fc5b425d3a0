import { getModels, getProviders } from "@mariozechner/pi-ai";
import { expect, test } from "vitest";
import { findModel, rankJudges } from "../../extensions/goal-guard/hosts/pi/judge/choose.ts";

const offer = (provider, id, output = 10) => ({ provider, id, contextWindow: 1000, reasoning: true, cost: { output } });
const OFFERS = [
  offer("a", "alpha-1"),
  offer("a", "alpha-1-mini", 1),
  offer("b", "beta-2", 12),
  offer("c", "b/beta-2", 90),
  offer("c", "alpha-1"),
  offer("d", "llama:8b"),
];

test("a name is resolved exactly, or not at all", () => {
  expect(findModel("b/beta-2", OFFERS)).toMatchObject({ provider: "b" });
  expect(findModel("c/b/beta-2:high", OFFERS)).toMatchObject({ provider: "c", id: "b/beta-2", thinking: "high" });
  expect(findModel("llama:8b", OFFERS)).toMatchObject({ provider: "d", thinking: undefined });
  expect(["a/alpha", "mini", "alpha-1", ""].map((name) => findModel(name, OFFERS))).toEqual(Array(4).fill(undefined));
});

test("other families come first, and the worker itself last", () => {
  const ranked = rankJudges(OFFERS[0], OFFERS).map(({ provider, id }) => `${provider}/${id}`);
  expect(ranked).toEqual(["d/llama:8b", "b/beta-2", "c/b/beta-2", "c/alpha-1", "a/alpha-1-mini", "a/alpha-1"]);
});

test("no batch or deep-research model of pi's catalogue is ranked", () => {
  const catalogue = getProviders().flatMap((provider) => getModels(provider));
  const offers = [...catalogue, offer("c", "beta-2:batch")];
  const unfit = (list) => list.filter(({ id }) => /:batch|deep-research/.test(id));
  expect(unfit(catalogue)).not.toEqual([]);
  expect(unfit(rankJudges(OFFERS[0], offers))).toEqual([]);
});

test("no virtual model is ranked", () => {
  const offers = [OFFERS[0], { ...offer("a", "auto"), api: "pi-virtual" }];
  expect(rankJudges(OFFERS[0], offers)).toEqual([OFFERS[0]]);
});
