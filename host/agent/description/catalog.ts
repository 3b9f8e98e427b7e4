/**
 * Lets a script search for tools and read their declarations, when there are too many for the description.
 * @module
 */
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { quote, suggest } from '../../../shared/options.js';
import { boundReason } from '../../../shared/reason.js';
import type { Tool } from '../tools/tool-table.js';
import { declareTools } from './declarations.js';

const MAX_MATCHES = 20;

/** These bound the time that one request takes on the application's thread. */
const MAX_QUERY_LENGTH = 256;
const MAX_INDEXED_LENGTH = 2000;
const MAX_DESCRIBED_TOOLS = 50;
const MAX_DESCRIBED_BYTES = BYTES_PER_MB;

/** A word in a tool's name counts as so many in its description. */
const NAME_WEIGHT = 3;

/** In lower case and without a plural's `s`, so that `listIssues` has the words of "issue list". */
function wordsOf(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').toLowerCase();
  return (spaced.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.replace(/(?<=...)s$/, ''));
}

export class Catalog {
  readonly #tools: Tool[];
  /** For each word, the tools that have it, with its weight. It is made for the first search. */
  #index: Map<string, Map<Tool, number>> | undefined;

  constructor(tools: Tool[]) {
    this.#tools = tools;
  }

  /** The best matches first. A word that few tools have counts for more. */
  search(query: unknown): { name: string; description: string }[] {
    if (typeof query !== 'string') throw new TypeError('tools.$search takes a string of words');
    const index = (this.#index ??= this.#buildIndex());
    const scores = new Map<Tool, number>();
    for (const word of new Set(wordsOf(query.slice(0, MAX_QUERY_LENGTH)))) {
      const found = index.get(word) ?? new Map<Tool, number>();
      const rarity = Math.log(1 + this.#tools.length / found.size);
      for (const [tool, weight] of found) scores.set(tool, (scores.get(tool) ?? 0) + weight * rarity);
    }
    const best = [...scores].sort(([, first], [, second]) => second - first).slice(0, MAX_MATCHES);
    return best.map(([{ name, description }]) => ({ name, description: boundReason(description) }));
  }

  /** `names` are those of tools, or of groups. */
  describe(names: unknown[]): string {
    const advice = `name up to ${MAX_DESCRIBED_TOOLS} tools at a time`;
    if (names.length === 0 || names.length > MAX_DESCRIBED_TOOLS)
      throw new RangeError(`tools.$describe: ${advice}`);
    const tools = [...new Set(names.flatMap((name) => this.#find(name)))];
    const text = tools.length <= MAX_DESCRIBED_TOOLS ? declareTools(tools, MAX_DESCRIBED_BYTES) : undefined;
    if (text === undefined) throw new RangeError(`tools.$describe: the declarations are too long; ${advice}`);
    return text;
  }

  #find(given: unknown): Tool[] {
    if (typeof given !== 'string') throw new TypeError('tools.$describe takes names, such as "files.read"');
    for (const wanted of [given, given.replace(/^tools\./, '')]) {
      const found = this.#tools.filter(({ name }) => name === wanted || name.startsWith(`${wanted}.`));
      if (found.length > 0) return found;
    }
    const advice = suggest(
      given,
      this.#tools.map(({ name }) => name),
    );
    throw new Error(boundReason(`there is no tool ${quote(given)}; ${advice}`));
  }

  #buildIndex(): Map<string, Map<Tool, number>> {
    const index = new Map<string, Map<Tool, number>>();
    const add = (tool: Tool, text: string, weight: number): void => {
      for (const word of wordsOf(text))
        index.set(word, (index.get(word) ?? new Map<Tool, number>()).set(tool, weight));
    };
    for (const tool of this.#tools) {
      add(tool, tool.description.slice(0, MAX_INDEXED_LENGTH), 1);
      add(tool, tool.name, NAME_WEIGHT);
    }
    return index;
  }
}
