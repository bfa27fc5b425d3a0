// What the bundle that pi runs is made of. A part's modules are run when it is first asked for.

export const PARTS = {
  app: () => import("./app.ts"),
  completion: () => import("./complete.ts"),
  judge: () => import("./judge/extension.ts"),
  recovery: () => import("./recover.ts"),
  subagent: () => import("./subagent.ts"),
};
