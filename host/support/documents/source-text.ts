/**
 * Finds where in a document's text a field stands.
 * @module
 */
import { isMap, isNode, isScalar, isSeq, LineCounter, type Node, type ParsedNode } from 'yaml';
import { MAX_LINE_TEXT } from '../lines.js';
import type { SourceLocation } from '../source-location.js';
import { maskValues, looksSecret } from './mask-secrets.js';
import { errorAt, showFile, type FieldPath } from './problems.js';

/** `start` is the field's name, or the item itself in a list. */
function childOf(parent: unknown, step: string | number): { start: Node; value: unknown } | undefined {
  if (isSeq(parent)) {
    const item: unknown = parent.items[Number(step)];
    return isNode(item) ? { start: item, value: item } : undefined;
  }
  const pair = isMap(parent) && parent.items.find(({ key }) => isScalar(key) && key.value === step);
  return pair ? { start: pair.key as Node, value: pair.value } : undefined;
}

export class SourceText {
  readonly lines = new LineCounter();

  constructor(
    readonly file: string,
    readonly text: string,
  ) {
    this.lines.addNewLine(0);
  }

  /** The line's values and comments are hidden, but for the range `shown`. */
  at(offset: number, shown?: readonly number[]): SourceLocation {
    const { line, col: column } = this.lines.linePos(offset);
    const lineStart = offset - column + 1;
    const [whole = ''] = this.text.slice(lineStart, lineStart + MAX_LINE_TEXT).split('\n', 1);
    const [from = 0, to = 0] = (shown ?? []).map((place) => place - lineStart);
    const hidden = maskValues(whole);
    const mayShow = from >= 0 && to <= whole.length && !looksSecret(whole.slice(from, to));
    const text = mayShow ? hidden.slice(0, from) + whole.slice(from, to) + hidden.slice(to) : hidden;
    return { file: showFile(this.file), line, column, text };
  }

  /** Where a field is, or else the nearest field around it that the text has. */
  locate(root: ParsedNode | null, path: FieldPath, showsValue = false): SourceLocation {
    let offset = root?.range[0] ?? 0;
    let node: unknown = root;
    for (const step of path) {
      const child = childOf(node, step);
      if (!child) return this.at(offset);
      offset = child.start.range?.[0] ?? offset;
      node = child.value;
    }
    return this.at(offset, showsValue && isScalar(node) ? (node.range ?? undefined) : undefined);
  }

  refuse(offset: number, problem: string, path: FieldPath = []): Error {
    return errorAt(this.at(offset), { path, problem });
  }
}
