// What a test runner says of each test.

export interface TestCase {
  /** The file, class or suites that it is in, as far as the runner tells. */
  group: string;
  title: string;
  /** `excused`: it has failed, and `known_failures` lets that pass. No runner says that. */
  status: "passed" | "failed" | "skipped" | "excused";
  /** Why it failed. */
  message?: string;
  /** Its file, where `group` does not name that. */
  file?: string;
  /** What failed is no test: a file did not load, a package did not build, or the runner crashed. */
  isNoTest?: boolean;
}

export const idOf = ({ group, title }: TestCase): string => [group, title].filter(Boolean).join(" › ");

export function failureOfNoTest(title: string, message?: string): TestCase {
  return { group: "", title, status: "failed", message, isNoTest: true };
}

export const hasFailed = ({ status }: TestCase): boolean => status === "failed";
