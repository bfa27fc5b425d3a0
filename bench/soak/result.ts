// What a part of the soak has to say.

export interface Result {
  /** By the name of their row in the table. */
  figures: Record<string, string | number>;
  /** Any fault fails the soak. */
  faults: string[];
}
