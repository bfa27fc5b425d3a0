// Reads the body of a goal file. Only what is plainly a list of criteria is split; the rest is the judge's to read.

import { groupBy } from "../../collections.ts";
import { type Block, type Heading, readBlocks, toMarkdown, toPlainText } from "./markdown.ts";

export interface MilestoneSection {
  heading: string;
  text: string;
  /** Indices into the prose's criteria. */
  criteria: number[];
}

/** `section` is the criteria heading that a block stands under, and `milestone` the milestone's. */
type Placed = Block & { section?: Block; milestone?: Block; isAside: boolean; isRequirement: boolean };

/** What a heading, with those above it, says of the blocks below. */
interface OpenHeading {
  depth: number;
  section?: Block;
  milestone?: Block;
  isAside: boolean;
  isBackground: boolean;
  listsRequirements: boolean;
}

/** "Search criteria" and "Abort criteria" are about something else. */
const ACCEPTANCE = /(?:^[\W\d]*|\b(?:acceptance|success|completion|exit|done|verification)[\s_-]+)criteria/i;
const ANY_CRITERIA = /criteria/i;
const SUCCESS = /success/i;
const REQUIREMENTS = /requirements/i;
/** `**FR-001**:` or `R2.`, and its letters. */
const NUMBERED = /^[*_[`]*([A-Z]{1,5})(?:-[A-Z]{1,9})?-?\d/;
/** These letters say "requirement" under a heading in any language. */
const REQUIREMENT_LETTERS = /^(?:N?FR|REQ)$/;
const MILESTONE = /^[\W_]*milestone(?![a-z]|-[a-z])/i;

/** `hasRequest`: the request stands in the front matter, as in a sealed draft, so the body is there to give criteria. */
export function readProse(body: string, hasRequest: boolean) {
  const heading = hasRequest ? ANY_CRITERIA : ACCEPTANCE;
  const blocks = readBlocks(body);
  const title = findTitle(blocks, heading);
  const placed = place(blocks, heading, title !== undefined);
  const end = placed.findIndex(({ kind, section }) => kind === "item" || section);
  const head = end < 0 ? placed : placed.slice(0, end);
  const rest = placed.slice(head.length);
  const inMilestones = placed.filter(({ milestone }) => milestone);
  const milestones = groupBy(inMilestones, ({ milestone }) => milestone);
  const bareLists = [...milestones.values()].flatMap((own) => findBareList(own, heading));
  const listed = [...findListedCriteria(placed), ...bareLists];
  const loose = hasRequest || isBareList(head, rest, heading) ? rest.filter(isDemandedItem) : [];
  const found = listed.length > 0 ? listed : loose.map((item) => [item]);
  const chosen = hasRequest ? found : withRequirements(found, placed);
  chosen.sort(([a], [b]) => placed.indexOf(a as Placed) - placed.indexOf(b as Placed));
  const used = new Set(chosen.flat());
  const saysMore = (block: Placed): boolean =>
    (block.kind !== "heading" && !used.has(block)) || Boolean(block.milestone);
  const document = rest.some(saysMore) ? body.trim() : undefined;
  const hasContent = title !== undefined || blocks.some(({ kind }) => kind !== "heading");
  const whole = hasContent ? toPlainText(blocks) : "";
  const criteria = chosen.map((blocks) => blocks.map(({ text }) => text).join("\n\n"));
  // A heading that only introduces the first list says nothing. The title stays.
  const opening = head.slice(0, Math.max(1, head.findLastIndex(({ kind }) => kind !== "heading") + 1));
  return {
    title,
    /** The title and the text before the first list or criteria heading; failing that, the whole text. */
    opening: toPlainText(opening) || whole,
    criteria: criteria.length > 0 ? criteria : [document ?? whole].filter(Boolean),
    /** The body as it was written, if it says more than its opening and its list of criteria do. */
    document,
    milestones: [...milestones].map(([opener, own]) => ({
      heading: opener?.text ?? "",
      text: toMarkdown(own.slice(1)),
      criteria: chosen.flatMap(([first], at) => (first?.milestone === opener ? at : [])),
    })),
  };
}

/** The body without its milestone sections. */
export function withoutMilestones(body: string): string {
  const blocks = readBlocks(body);
  const hasTitle = findTitle(blocks, ACCEPTANCE) !== undefined;
  return toMarkdown(place(blocks, ACCEPTANCE, hasTitle).filter(({ milestone }) => !milestone));
}

/** The text without its non-goals, prohibitions, optional items and notes. */
export function withoutAsides(text: string): string {
  return toPlainText(place(readBlocks(text), ACCEPTANCE, true).filter(({ isAside }) => !isAside));
}

/** "# Fix the search criteria" is a title, unless a list follows it at once. */
function findTitle([first, second]: Block[], criteriaHeading: RegExp): string | undefined {
  if (first?.kind !== "heading") return undefined;
  const readsAsTitle = first.depth === 1 && second?.kind !== "item" && first.text.split(" ").length > 2;
  return readsAsTitle || !criteriaHeading.test(first.text) ? first.text : undefined;
}

/** Gives each block what the headings above it, and the line that leads into its list, say of it. */
function place(blocks: Block[], criteriaHeading: RegExp, hasTitle: boolean): Placed[] {
  const above: OpenHeading[] = [];
  // "# Milestone 3" may be the title of a plan, but not if another follows at its level.
  const topDepth = blocks[0]?.kind === "heading" ? blocks[0].depth : 0;
  const opensMilestones = blocks.filter((block) => isMilestone(block) && block.depth === topDepth).length > 1;
  let leadsAside = false;
  return blocks.map((block, at) => {
    // A heading, or the line that leads into a list.
    const label = lastLine(block);
    const opensAside = isMilestone(block) ? isMarkedAside(label) : ASIDE_LABEL.test(label);
    const mayBeTitle = hasTitle && at === 0 && !(isMilestone(block) && (opensMilestones || block.depth > 1));
    const isTitle = mayBeTitle && block.kind === "heading" && (block.depth === 1 || !opensAside);
    if (block.kind === "heading" && !isTitle) {
      while ((above.at(-1)?.depth ?? 0) >= block.depth) above.pop();
      const parent = above.at(-1);
      const section = parent?.section ?? (criteriaHeading.test(block.text) ? block : undefined);
      const isAside = parent?.isAside || opensAside;
      const milestone = parent?.milestone ?? (isMilestone(block) && !isAside ? block : undefined);
      const listsRequirements = parent?.listsRequirements || REQUIREMENTS.test(block.text);
      above.push({
        depth: block.depth,
        section,
        milestone,
        isAside,
        isBackground: BACKGROUND.test(label),
        listsRequirements,
      });
    }
    if (block.kind !== "item") leadsAside = block.kind === "text" && opensAside;
    const { section, milestone, isAside, isBackground, listsRequirements } = above.at(-1) ?? {};
    const isItemAside = block.kind === "item" && (leadsAside || isOptional(block.text));
    const letters = block.kind === "heading" ? undefined : NUMBERED.exec(block.text)?.[1];
    const isRequirement = letters !== undefined && (listsRequirements || REQUIREMENT_LETTERS.test(letters));
    return { ...block, section, milestone, isRequirement, isAside: isAside || isBackground || isItemAside };
  });
}

/** The blocks of each criterion: the items of each criteria section, or its text if it has no list. */
function findListedCriteria(placed: Placed[]): Placed[][] {
  const inSections = placed.filter(({ section, kind }) => section && kind !== "heading");
  const sections = groupBy(inSections, ({ section }) => section);
  return [...sections.values()].flatMap((blocks) => {
    if (blocks.some(({ kind }) => kind === "item")) return blocks.filter(isDemandedItem).map((item) => [item]);
    return [blocks.filter(({ isAside }) => !isAside)].filter((text) => text.length > 0);
  });
}

/**
 * Adds each numbered requirement. Beside those, "Success criteria" are what should follow from the work, often only once
 * it is in use. They are left to `request`, where the judge tells which can be shown.
 */
function withRequirements(criteria: Placed[][], placed: Placed[]): Placed[][] {
  const listed = new Set(criteria.flat());
  const added = placed.filter((block) => block.isRequirement && !block.isAside && !listed.has(block));
  if (added.length === 0) return criteria;
  const isOutcome = ({ section, milestone, isRequirement }: Placed): boolean =>
    !milestone && !isRequirement && SUCCESS.test(section?.text ?? "");
  return [...criteria.filter((blocks) => !blocks.every(isOutcome)), ...added.map((block) => [block])];
}

/** The criteria of a milestone that has no heading for them. `own` starts with its heading. */
function findBareList(own: Placed[], criteriaHeading: RegExp): Placed[][] {
  const start = own.findIndex(({ kind }) => kind === "item");
  const rest = own.slice(start);
  const isBare =
    start > 0 && !own.some(({ section }) => section) && isBareList(own.slice(0, start), rest, criteriaHeading);
  return isBare ? rest.filter(isDemandedItem).map((item) => [item]) : [];
}

/** One list that ends the text, with no heading or lead-in that could say, in any language, "not these". */
function isBareList(head: Block[], rest: Block[], criteriaHeading: RegExp): boolean {
  const leadIn = lastLine(head.at(-1));
  if (/[:：]\W*$/.test(leadIn) && !criteriaHeading.test(leadIn)) return false;
  return head.slice(1).every(({ kind }) => kind === "text") && rest.every(({ kind }) => kind === "item");
}

const isMilestone = (block: Block): block is Heading => block.kind === "heading" && MILESTONE.test(block.text);

const isDemandedItem = ({ kind, isAside }: Placed): boolean => kind === "item" && !isAside;

const lastLine = (block?: Block): string => block?.text.split("\n").at(-1)?.slice(-200) ?? "";

// An aside is a non-goal, an optional item or a note. It gets no criterion or check, but the judge still reads it.
const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "i");

const OPTIONAL = "(?:optional|stretch|future|later|deferred|bonus|nice[- ]to[- ]haves?)";
const TAGGED = String.raw`[([]${OPTIONAL}(?: goals?)?[)\]]`;

const ASIDE_LABEL = anyOf(
  String.raw`\b(?:non[- ]?goals?|out[- ]of[- ]scope|not in scope|open questions|known issues)\b`,
  String.raw`\b(?:stop|abort|failure|rejection|exclusion) (?:if|when|conditions?|criteria)\b`,
  String.raw`(?:\bnot|n['’]ts?|\bcannot|\bnever|\bavoid)(?: do| required| included| needed)?\W*$`,
  String.raw`^[\W\d]*${OPTIONAL}(?: (?:work|goals?|items|features|tasks|criteria))?\W*$`,
  TAGGED,
);
const OPTIONAL_ITEM = anyOf(`^[*_]*${OPTIONAL}(?: goal)?[*_]*:`, String.raw`^\W*${TAGGED}`, String.raw`${TAGGED}\W*$`);
/** Unlike `ASIDE_LABEL`, this says nothing of the headings below it. */
const BACKGROUND = /^[\W\d]*(?:notes?|context|background|ideas)\W*$/i;

const isOptional = (item: string): boolean => OPTIONAL_ITEM.test(item.split("\n", 1)[0]?.slice(0, 500) ?? "");

/** A milestone's title is the work itself: "Fix the known issues" is no aside, and "Sync (out of scope)" is one. */
const isMarkedAside = (title: string): boolean =>
  title.split(/[:([–—]| - /).some((part) => ASIDE_LABEL.exec(part.trim())?.index === 0) ||
  new RegExp(TAGGED, "i").test(title);
