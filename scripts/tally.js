// Adds up vitest's JSON reports into one closing line.

import { readFileSync } from "node:fs";

const reports = process.argv.slice(2).map((file) => JSON.parse(readFileSync(file, "utf8")));
const total = (count) => reports.reduce((sum, report) => sum + count(report), 0);
const unloadable = ({ testResults }) =>
  testResults.filter(({ status, assertionResults }) => status === "failed" && assertionResults.length === 0).length;

const passed = total((report) => report.numPassedTests);
const failed = total((report) => report.numFailedTests + unloadable(report));
const skipped = total((report) => report.numPendingTests);
console.log(`${passed} passed, ${failed} failed${skipped ? `, ${skipped} skipped` : ""}`);
