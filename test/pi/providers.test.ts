import { AuthStorage, ModelRegistry } from "@mariozechner/pi-coding-agent";
import { expect, test } from "vitest";
import { isFlatRate } from "../../extensions/goal-guard/hosts/pi/providers.ts";

const CREDENTIALS = {
  login: { type: "oauth", access: "scripted", refresh: "scripted", expires: Number.MAX_SAFE_INTEGER },
  key: { type: "api_key", key: "scripted" },
};

test.each([
  ["github-copilot", "login", false],
  ["anthropic", "login", false],
  ["radius", "login", false],
  ["openai-codex", "login", true],
  ["xai", "login", true],
  ["xai", "key", false],
  ["kimi-coding", "key", true],
  ["opencode-go", "key", true],
  ["opencode", "key", false],
])("%s with a %s is a plan: %s", (provider, credential, isPlan) => {
  const modelRegistry = ModelRegistry.inMemory(AuthStorage.inMemory({ [provider]: CREDENTIALS[credential] }));
  expect(isFlatRate({ modelRegistry }, provider)).toBe(isPlan);
});

test("--api-key beside a login is paid by the token", () => {
  const storage = AuthStorage.inMemory({ openai: CREDENTIALS.login });
  storage.setRuntimeApiKey("openai", "scripted");
  expect(isFlatRate({ modelRegistry: ModelRegistry.inMemory(storage) }, "openai")).toBe(false);
});
