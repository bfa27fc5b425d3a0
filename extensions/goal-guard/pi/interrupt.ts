// Ctrl+C, where there is no TUI to take it.

/**
 * The first Ctrl+C calls `unwind`, and a second one exits at once. Returns the function that stops listening. The
 * listener must stay in place: execa re-raises a signal that nobody else is listening for.
 */
export function onInterrupt(unwind: () => void): () => void {
  let heard = false;
  const listener = (): void => {
    if (heard) process.exit(130);
    heard = true;
    unwind();
  };
  process.on("SIGINT", listener);
  return () => void process.off("SIGINT", listener);
}
