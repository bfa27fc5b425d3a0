// Comments on an issue or a pull request, and whose words count: only those of people who can write to the repo.

import { Lexer } from "marked";
import { z } from "zod";
import { joined, printable, sha256 } from "../../text/format.ts";
import { getJson, ignoreRefusal, listPages } from "./gh.ts";
import type { Repo } from "./record.ts";

/** `user` is null for an account that has been deleted. */
export const Authored = z.object({
  id: z.number(),
  user: z.object({ login: z.string(), type: z.string() }).nullable(),
  author_association: z.string().optional(),
  body: z.string().nullish(),
});
type Authored = z.infer<typeof Authored>;

const Review = Authored.extend({ state: z.string() });
const LineComment = Authored.extend({
  pull_request_review_id: z.number().nullable(),
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
});

export interface Comment extends Authored {
  /** Identifies this version of the comment: an edit gives it a new key. */
  key: string;
  /** The file and line that it is about. */
  place?: string;
}

export const nameAuthor = ({ user }: Authored): string => user?.login ?? "a deleted account";

export function formatComment(comment: Comment): string {
  return `${joined([nameAuthor(comment), comment.place], " on ")}:\n${keepVisible(comment.body)}`;
}

function toComments(kind: string, items: (Authored & { place?: string })[]): Comment[] {
  const said = items.filter(({ body }) => body?.trim());
  return said.map((item) => ({ ...item, key: `${kind} ${item.id} ${sha256(item.body ?? "").slice(0, 12)}` }));
}

export async function listComments(repo: Repo, number: number): Promise<Comment[]> {
  return toComments("comment", await listPages(repo, `/issues/${number}/comments`, Authored.array()));
}

/** The conversation, the reviews and the comments on lines. GitHub shows a user their own review before it is sent. */
export async function listPullComments(repo: Repo, number: number): Promise<Comment[]> {
  const talk = await listComments(repo, number);
  const onLines = await listPages(repo, `/pulls/${number}/comments`, LineComment.array());
  const reviews = await listPages(repo, `/pulls/${number}/reviews`, Review.array());
  const isVoid = ({ state }: z.infer<typeof Review>): boolean => state === "PENDING" || state === "DISMISSED";
  const placed = onLines
    .filter(({ pull_request_review_id: id }) => !reviews.some((review) => review.id === id && isVoid(review)))
    .map((each) => ({ ...each, place: joined([each.path, `${each.line ?? each.original_line ?? ""}`], ":") }));
  const standing = reviews.filter((review) => !isVoid(review));
  return [...talk, ...toComments("review", standing), ...toComments("line", placed)];
}

const Permission = z.object({ permission: z.string() });

/**
 * `author_association` does not tell: a MEMBER or a COLLABORATOR may only read, and a writer whose membership is private
 * shows as a CONTRIBUTOR. It serves only for the OWNER, where GitHub will not give permissions. A bot may repeat anybody's
 * words, so none counts.
 */
export async function hasWriteAccess(repo: Repo, { user, author_association }: Authored): Promise<boolean> {
  if (user?.type !== "User") return false;
  const path = `/collaborators/${encodeURIComponent(user.login)}/permission`;
  const reply = await getJson(repo, path, Permission).catch(ignoreRefusal);
  return reply ? ["admin", "write"].includes(reply.permission) : author_association === "OWNER";
}

export async function splitByAuthor(repo: Repo, comments: Comment[]): Promise<Record<"writers" | "others", Comment[]>> {
  const rights = new Map<string, boolean>();
  for (const comment of comments)
    if (!rights.has(nameAuthor(comment))) rights.set(nameAuthor(comment), await hasWriteAccess(repo, comment));
  const counts = (comment: Comment): boolean => rights.get(nameAuthor(comment)) === true;
  return { writers: comments.filter(counts), others: comments.filter((comment) => !counts(comment)) };
}

/** Tag characters spell out text that no screen shows, and the others hide or reorder it. Joiners belong to words and emoji. */
const INVISIBLE = /(?![\u200c\u200d])\p{Cf}|[\u{e0100}-\u{e01ef}]/gu;
const CODE_OR_COMMENT = /(?<![\\`])(`+)(?!`).*?(?<!`)\1(?!`)|<!--.*?-->/gs;

/** The text without what GitHub's page hides: HTML comments, link definitions that nothing uses, and invisible characters. */
export function keepVisible(markdown: string | null | undefined): string {
  const text = printable(markdown ?? "").replace(INVISIBLE, "");
  const blocks = new Lexer().blockTokens(text).map((token) => {
    if (token.type === "code") return token.raw;
    if (token.type === "html") return token.raw.replace(/<!--.*?(-->|$)/gs, "");
    if (token.type === "def") return text.toLowerCase().split(`[${token.tag}]`).length > 2 ? token.raw : "";
    return token.raw.replace(CODE_OR_COMMENT, (match, ticks?: string) => (ticks ? match : ""));
  });
  return blocks.join("").trim();
}
