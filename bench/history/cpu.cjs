// Loaded ahead of a program, to report on stderr the milliseconds of CPU that all its threads have used.

process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  process.stderr.write(`${(user + system) / 1000}`);
});
