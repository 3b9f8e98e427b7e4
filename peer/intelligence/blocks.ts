/**
 * Finds where a document's paragraphs, sections and declarations begin, by layout alone.
 * No step works line by line, and every pattern takes linear time.
 * @module
 */

/** Blocks follow each other without a gap, so together they are the document. */
export interface Block {
  text: string;
  /** The headings above it, or the declarations around it, outermost first. Its own comes last. */
  titles: string[];
  isCode: boolean;
}

/** In characters. A longer heading or signature is cut: it is searched again for each block below it. */
const MAX_TITLE_LENGTH = 160;
/** In characters. A heading or a line that ends in a colon joins what follows, unless the block is this long. */
const MAX_LEAD_IN_LENGTH = 400;
/** A namespace, then a class. */
const MAX_NESTING = 2;

const PROSE_NAME = /\.(?:md|mdx|markdown|txt|rst|adoc)$/i;
const CODE_NAME = /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|c|h|[ch]pp|cc|cs|php|sh|sql|lua|ya?ml|toml)$/i;
const CODE_LINE = /^(?:#!|#include|def \w+\(|class \w+[:(]|from \S{1,99} import |\};?$)|[;{]\n[ \t]*\}/m;

/** Up to the closing fence, or to the end if there is none. */
const FENCED = /^ {0,3}(`{3,20}(?![^\n`]{0,200}`)|~{3,20})[^]*?(?:\n {0,3}\1|$(?![^]))/gm;
const HEADING = /^#{1,6}[ \t].{0,160}|^\S.{0,160}\n(?:={3}|-{3})(?=[=-]{0,160}$)/gm;
const LEAD_IN = /(?:^#{1,6}[ \t].*|^={3,}|[:：])$(?![^])/m;
const PARAGRAPH_END = /\n[ \t]*\n(?=\S)|\n(?=#{1,6}[ \t])/g;

/** Code at the margin that follows a blank line or a closing brace. */
const DECLARATION_END = /\n[ \t]*\n(?=[^\s})\]])(?!end\b)|\n\}[;)]{0,3}\n(?=[^\s})\]])/g;
const SIGNATURE = /^[ \t]{0,16}(?!import |from |use |package )[\p{L}_$].{0,160}/mu;
const CONTAINER = /^\s*(?:[a-z]+ ){0,3}(?:class|impl|trait|module|namespace|object)\b/;
const FIRST_INDENT = /\n([ \t]{1,16})\S/;

/** Where the first match of `pattern` that ends at or after `from` ends, or else the end of `text`. */
function nextEnd(pattern: RegExp, text: string, from: number): number {
  if (from >= text.length) return text.length;
  pattern.lastIndex = from;
  return pattern.test(text) ? pattern.lastIndex : text.length;
}

function headingLevel(heading: string): number {
  if (heading.startsWith('#')) return heading.search(/[^#]/);
  return heading.endsWith('=') ? 1 : 2;
}

function proseBlocks(text: string, outline: string, minLength: number): Block[] {
  const blocks: Block[] = [];
  const headingsByLevel: string[] = [];
  let titles: string[] = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    let shape: string;
    do {
      end = nextEnd(PARAGRAPH_END, outline, end + minLength);
      shape = outline.slice(start, end);
    } while (end < text.length && shape.length < MAX_LEAD_IN_LENGTH && LEAD_IN.test(shape.trimEnd()));

    const headings = shape.match(HEADING);
    if (headings !== null) {
      for (const heading of headings) {
        headingsByLevel.length = headingLevel(heading) - 1;
        headingsByLevel.push(heading);
      }
      titles = headingsByLevel.filter(Boolean);
    }
    const block = text.slice(start, end);
    blocks.push({ text: block, titles, isCode: block !== shape });
  }
  return blocks;
}

/** Cuts code at `ends` into declarations, and a class into its members. */
function codeBlocks(
  text: string,
  ends: RegExp,
  outer: string[],
  minLength: number,
  blocks: Block[],
): Block[] {
  for (let start = 0, end: number; start < text.length; start = end) {
    end = nextEnd(ends, text, start + minLength);
    const block = text.slice(start, end);
    const signature = SIGNATURE.exec(block);
    // Parameters and values are not what a declaration is called.
    const name = signature?.[0].slice(0, MAX_TITLE_LENGTH).split(/(?<!^func )\(|=/, 1)[0];
    const titles = name === undefined || name === outer.at(-1) ? outer : [...outer, name];
    const hasMembers = titles !== outer && outer.length < MAX_NESTING && CONTAINER.test(name ?? '');
    const indent = hasMembers ? FIRST_INDENT.exec(block.slice(signature?.index))?.[1] : undefined;
    if (indent === undefined) blocks.push({ text: block, titles, isCode: true });
    else codeBlocks(block, memberEnd(indent), titles, minLength, blocks);
  }
  return blocks;
}

const memberEnds = new Map<string, RegExp>();

/** A blank line before a member that stands at `indent`. */
function memberEnd(indent: string): RegExp {
  const pattern = memberEnds.get(indent) ?? new RegExp(`\\n[ \\t]*\\n(?=${indent}[^\\s})\\]])`, 'g');
  memberEnds.set(indent, pattern);
  return pattern;
}

/** Cuts `text`, whose lines end in LF, into blocks of at least `minLength` characters (but for the last). */
export function findBlocks(id: string, text: string, minLength: number): Block[] {
  if (text.length <= minLength) return [{ text, titles: [], isCode: false }];
  if (CODE_NAME.test(id)) return codeBlocks(text, DECLARATION_END, [], minLength, []);
  // Blanking fenced code out keeps it in one block, and its comments from passing as headings.
  const outline = text.replace(FENCED, (fenced) => '`'.repeat(fenced.length));
  if (!PROSE_NAME.test(id) && CODE_LINE.test(outline))
    return codeBlocks(text, DECLARATION_END, [], minLength, []);
  return proseBlocks(text, outline, minLength);
}
