/** What a runner says of one test. A file that could not even be loaded is one failed case. */
export interface TestCase {
  /** The file, class or suites that it is in, as far as the runner tells. */
  group: string;
  title: string;
  status: "passed" | "failed" | "skipped";
  /** Why it failed. */
  message?: string;
}

export const idOf = ({ group, title }: TestCase): string => [group, title].filter(Boolean).join(" › ");
