import assert from "node:assert/strict";
import { test } from "node:test";
import { slugify } from "../src/slugify.js";

test("joins words", () => assert.equal(slugify("Hello World"), "hello-world"));
test("drops punctuation", () => assert.equal(slugify("Wait... what?!"), "wait-what"));
test("drops accents", () => assert.equal(slugify("Crème brûlée"), "creme-brulee"));
