/**
 * Converts a tree of YAML nodes to plain values. Each alias is expanded and counted against the limits.
 * @module
 */
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap } from 'yaml';
import type { FieldPath } from './problems.js';
import type { SourceText } from './source-text.js';
import { MAX_DEPTH, TOO_DEEP } from './syntax.js';

/** Names and values, an alias counting as all that it stands for. Bounds the work of checking them. */
const MAX_VALUES = 100_000;

/** Characters in all of them together, counted in the same way. */
const MAX_CHARACTERS = 4 * 1024 * 1024;

const REFUSED_NAMES = new Map([
  ['__proto__', 'this name cannot be used; choose another'],
  ['<<', 'merge keys are not supported; use an alias for a whole value, or write the fields out'],
]);

class ValueReader {
  readonly #source: SourceText;
  readonly #anchors = new Map<string, ParsedNode>();
  /** What each alias meant where it was written, since an anchor's name may be used again. */
  readonly #targets = new Map<ParsedNode, ParsedNode>();
  readonly #seen = new Set<ParsedNode>();
  #values = 0;
  #characters = 0;

  constructor(source: SourceText) {
    this.#source = source;
  }

  read(written: ParsedNode | null, path: FieldPath): unknown {
    if (written === null) return null;
    const node = this.#resolve(written, path);
    this.#count(node);
    if (isScalar(node)) return node.value;
    if (path.length >= MAX_DEPTH) throw this.#source.refuse(written.range[0], TOO_DEEP);
    if (isSeq(node)) return node.items.map((item, index) => this.read(item, [...path, index]));
    return isMap(node) ? this.#readMap(node, path) : null;
  }

  #resolve(node: ParsedNode, path: FieldPath): ParsedNode {
    if (!isAlias(node)) {
      if (node.anchor === undefined || this.#seen.has(node)) return node;
      this.#seen.add(node);
      this.#anchors.set(node.anchor, node);
      return node;
    }
    const target = this.#targets.get(node) ?? this.#anchors.get(node.source);
    if (!target) {
      const problem = '* starts an alias, and no anchor above has this name; put the value in quotes';
      throw this.#source.refuse(node.range[0], problem, path);
    }
    this.#targets.set(node, target);
    return target;
  }

  #count(node: ParsedNode): void {
    this.#values += 1;
    if (isScalar(node)) this.#characters += node.source.length;
    if (this.#values <= MAX_VALUES && this.#characters <= MAX_CHARACTERS) return;
    const limit = this.#values > MAX_VALUES ? `${MAX_VALUES} values` : `${MAX_CHARACTERS} characters`;
    throw this.#source.refuse(node.range[0], `with any aliases written out, there are more than ${limit}`);
  }

  #readMap(map: YAMLMap.Parsed, path: FieldPath): Record<string, unknown> {
    const fields: Record<string, unknown> = {};
    const offsets = new Map<string, number>();
    for (const { key, value } of map.items) {
      const name = String(this.read(key, path));
      const fieldPath = [...path, name];
      const problem = REFUSED_NAMES.get(name) ?? this.#describeRepeat(offsets.get(name));
      if (problem !== undefined) throw this.#source.refuse(key.range[0], problem, fieldPath);
      offsets.set(name, key.range[0]);
      fields[name] = this.read(value, fieldPath);
    }
    return fields;
  }

  #describeRepeat(firstOffset: number | undefined): string | undefined {
    if (firstOffset === undefined) return undefined;
    return `duplicate field, first given on line ${this.#source.at(firstOffset).line}; keep one`;
  }
}

export function valueOf(root: ParsedNode | null, source: SourceText): unknown {
  return new ValueReader(source).read(root, []);
}
