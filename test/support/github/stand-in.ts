// A stand-in for GitHub's REST API, with a bare repo behind it. The real gh reaches it through a socket that its config
// folder names, and so can reach nothing else. A reply has only the fields that say something here.

import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";

/** gh speaks plain HTTP to this name. */
export const HOST = "github.localhost";
export const REPO = "acme/app";
export const TOKEN = "login-of-the-stand-in-4711";
/** Small, so that a few comments make several pages. */
const PAGE = 2;
const MISSING = [404, { message: "Not Found" }];

/** `onReply` hears each exchange, with its route as GitHub's description spells it. */
export async function startGitHub(dir, onReply = (_exchange) => {}) {
  const bare = join(dir, "remote.git");
  const git = (...args) => execFileSync("git", ["-C", bare, ...args], { encoding: "utf8", stdio: "pipe" }).trim();
  const tipOf = (ref) =>
    spawnSync("git", ["-C", bare, "rev-parse", "-q", "--verify", ref], { encoding: "utf8" }).stdout.trim();
  let lastId = 100;
  const hub = {
    ...{ bare, git, tipOf, requests: [], issues: {}, pulls: [], comments: [], logs: {} },
    /** By login. The association is what GitHub shows beside a name. */
    people: {
      me: { permission: "admin", association: "OWNER" },
      hidden: { permission: "write", association: "CONTRIBUTOR" },
      reader: { permission: "read", association: "MEMBER" },
      stranger: { permission: "read", association: "NONE" },
      "helper[bot]": { permission: "write", association: "NONE" },
    },
    details: { archived: false, permissions: { admin: true, pull: true, push: true } },
    /** The jobs of a commit: `{ name, conclusion, log }` for a check run, or `{ context, state }` for a status. */
    ci: (_commit) => [],
    /** The runs of workflows. A job names its own as `suite`. */
    workflowRuns: [],
    /** May answer a request first, with a status, a body and headers. */
    intercept: (_request) => undefined,
    /** `kind` is `issues` for the conversation, `reviews`, or `pulls` for a comment on a line. */
    comment(number, login, body, kind = "issues", more = {}) {
      hub.comments.push({ number, kind, fields: { ...authored(login, body), ...more } });
      return lastId;
    },
    issue(number, login, title, body) {
      hub.issues[number] = { ...authored(login, body), number, title, state: "open", html_url: link("issues", number) };
    },
  };
  const link = (kind, number) => `http://${HOST}/${REPO}/${kind}/${number}`;
  function authored(login, body) {
    const user = { login, type: login.endsWith("[bot]") ? "Bot" : "User" };
    return { id: ++lastId, user, author_association: hub.people[login].association, body };
  }

  /** GitHub closes a pull request whose branch is deleted. */
  function showPull(pull) {
    const { number, title, body, head, base, merged_at = null } = pull;
    pull.sha = tipOf(head) || pull.sha;
    const state = pull.isClosed || merged_at || !tipOf(head) ? "closed" : "open";
    const branches = { head: { ref: head, sha: pull.sha }, base: { ref: base, sha: tipOf(base) } };
    return { number, title, body, state, merged_at, html_url: link("pull", number), ...branches };
  }

  function paged(url, items, wrap = (page) => page) {
    const page = Number(url.searchParams.get("page") ?? 1);
    const next = new URL(url);
    next.searchParams.set("page", String(page + 1));
    const headers = items.length > page * PAGE ? { link: `<${next}>; rel="next"` } : {};
    return [200, wrap(items.slice((page - 1) * PAGE, page * PAGE)), headers];
  }
  const listOf =
    (kind) =>
    (url, [number]) =>
      paged(
        url,
        hub.comments.flatMap((each) => (each.kind === kind && each.number === Number(number) ? each.fields : [])),
      );
  const pullOf = (number) => hub.pulls.find((pull) => pull.number === Number(number));

  function toCheckRun({ name, conclusion = null, log = "", suite = 1 }, commit) {
    hub.logs[++lastId] = log;
    const output = { title: null, summary: null, text: null };
    return {
      id: lastId,
      name,
      status: conclusion ? "completed" : "in_progress",
      conclusion,
      output,
      head_sha: commit,
      check_suite: { id: suite },
      app: { slug: "github-actions" },
    };
  }

  const routes = {
    "GET ": () => [200, { full_name: REPO, default_branch: "main", ...hub.details }],
    "GET /issues/{issue_number}": (_, [number]) => (hub.issues[number] ? [200, hub.issues[number]] : MISSING),
    "GET /issues/{issue_number}/comments": listOf("issues"),
    "GET /pulls/{pull_number}/comments": listOf("pulls"),
    "GET /pulls/{pull_number}/reviews": listOf("reviews"),
    "GET /collaborators/{username}/permission": (_, [login]) => [200, { permission: hub.people[login].permission }],
    "GET /pulls": (url) =>
      paged(url, hub.pulls.filter(({ head }) => `acme:${head}` === url.searchParams.get("head")).map(showPull)),
    "GET /pulls/{pull_number}": (_, [number]) => [200, showPull(pullOf(number))],
    "PATCH /pulls/{pull_number}": (_, [number], fields) => [200, showPull(Object.assign(pullOf(number), fields))],
    "POST /pulls"(_url, _parts, fields) {
      if (!tipOf(fields.head) || !tipOf(fields.base) || fields.body.length > 65_536)
        return [422, { message: "Validation Failed" }];
      hub.pulls.push({ ...fields, number: 7 + hub.pulls.length });
      return [201, showPull(hub.pulls.at(-1))];
    },
    "GET /commits/{ref}/check-runs": (url, [ref]) =>
      paged(
        url,
        hub
          .ci(tipOf(ref))
          .filter(({ name }) => name)
          .map((job) => toCheckRun(job, tipOf(ref))),
        (page) => ({ check_runs: page }),
      ),
    "GET /commits/{ref}/status": (url, [ref]) =>
      paged(
        url,
        hub.ci(tipOf(ref)).filter(({ context }) => context),
        (page) => ({ statuses: page }),
      ),
    "GET /actions/runs": (url) => paged(url, hub.workflowRuns, (page) => ({ workflow_runs: page })),
    "GET /actions/jobs/{job_id}/logs": (_, [id]) => [302, undefined, { location: `http://logs.localhost/${id}` }],
  };

  async function answer(request) {
    const url = new URL(request.url, `http://${request.headers.host}`);
    if (url.host === "logs.localhost") return [200, hub.logs[url.pathname.slice(1)], { "content-type": "text/plain" }];
    const method = request.method.replace("HEAD", "GET");
    const sent = await text(request);
    const fields = sent ? JSON.parse(sent) : undefined;
    const line = `${method} ${url.pathname.replace(`/repos/${REPO}`, "")}`;
    hub.requests.push(url.host === `api.${HOST}` ? line : url.href);
    if (request.headers.authorization !== `token ${TOKEN}`) return [401, { message: "Bad credentials" }];
    const early = await hub.intercept(line);
    if (early) return early;
    for (const [route, handle] of Object.entries(routes)) {
      const parts = RegExp(`^${route.replace(/\{\w+\}/g, "([^/]+)")}$`)
        .exec(line)
        ?.slice(1);
      if (!parts) continue;
      const reply = handle(url, parts.map(decodeURIComponent), fields);
      const path = `/repos/{owner}/{repo}${route.split(" ")[1]}`;
      onReply({ method, path, query: [...url.searchParams.keys()], fields, status: reply[0], body: reply[1] });
      return reply;
    }
    return MISSING;
  }

  const socket = join(dir, "api.sock");
  const server = createServer(async (request, response) => {
    const [status, body, headers] = await answer(request).catch((error) => [400, { message: String(error) }]);
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(socket), "listening");

  const config = join(dir, "gh");
  mkdirSync(config, { recursive: true });
  writeFileSync(join(config, "config.yml"), `version: "1"\nhttp_unix_socket: ${JSON.stringify(socket)}\n`);
  writeFileSync(join(config, "hosts.yml"), `${HOST}:\n  user: me\n  oauth_token: ${TOKEN}\n`);
  // In place of ssh, this runs git's other half on the bare repo.
  writeFileSync(join(dir, "ssh"), `for word; do :; done\nexec \${word%% *} "${bare}"\n`);
  const env = {
    ...{ GH_CONFIG_DIR: config, GH_NO_UPDATE_NOTIFIER: "1", GH_TELEMETRY: "false" },
    ...{ GIT_SSH_COMMAND: `sh "${join(dir, "ssh")}"`, GIT_SSH_VARIANT: "simple" },
  };
  return Object.assign(hub, { env, url: `git@${HOST}:${REPO}.git`, close: () => server.close().closeAllConnections() });
}
