/**
 * The one reader of YAML and JSON documents that people type. It trusts nothing in them, and runs nothing.
 * Each refusal is `ERR_OPTIONS` with file, line and field, and repeats no value that could be a secret.
 * @module
 */
import { stat } from 'node:fs/promises';
import type { z } from 'zod';
import { PeerwardError } from '../../../shared/errors.js';
import { isRecord } from '../../../shared/options.js';
import type { SourceLocation } from '../source-location.js';
import { errorOfAll, MAX_PROBLEMS, showFile, type FieldPath, type Problem } from './problems.js';
import { readText } from './read-text.js';
import { checkValue } from './schemas.js';
import { SourceText } from './source-text.js';
import { parseTree } from './syntax.js';
import { valueOf } from './values.js';

/** The parser's tree takes some hundred times the memory of the text. */
const MAX_DOCUMENT_BYTES = 1024 * 1024;

interface DocumentKind<Value> {
  schema: z.ZodType<Value>;
  /** The newest `version` that can be read. A later one is refused before its fields are checked. */
  version: number;
  /** Finds mistakes between fields, once each is right by itself. */
  check?(value: Value): Problem[];
}

export interface Document<Value> {
  value: Value;
  /** Where a field is, or else the nearest field around it. The line's other values are always hidden. */
  locate: (path: FieldPath, showsValue?: boolean) => SourceLocation;
}

function checkDocument<Value>(
  written: unknown,
  kind: DocumentKind<Value>,
): { value: Value } | { problems: Problem[] } {
  if (written === null) return { problems: [{ path: [], problem: 'the document is empty' }] };
  if (isRecord(written) && Number.isSafeInteger(written.version) && Number(written.version) > kind.version) {
    const problem = `is ${Number(written.version)}, and this peerward reads version ${kind.version}; upgrade peerward`;
    return { problems: [{ path: ['version'], problem, showsValue: true }] };
  }
  const checked = checkValue(written, kind.schema);
  const problems = 'value' in checked ? (kind.check?.(checked.value) ?? []) : [];
  return problems.length > 0 ? { problems: problems.slice(0, MAX_PROBLEMS) } : checked;
}

/** A file whose name ends in `.json` is JSON, and any other is YAML 1.2. */
export async function readDocument<Value>(file: string, kind: DocumentKind<Value>): Promise<Document<Value>> {
  // Reading a pipe or a device, behind a link in someone else's repository, might never end.
  if ((await stat(file).catch(() => undefined))?.isFile() === false) {
    throw new PeerwardError('ERR_OPTIONS', `${showFile(file)} is not a regular file; name a file`);
  }
  const source = new SourceText(file, await readText(file, MAX_DOCUMENT_BYTES, showFile(file)));
  const root = parseTree(source);
  const locate: Document<Value>['locate'] = (path, showsValue) => source.locate(root, path, showsValue);
  const checked = checkDocument(valueOf(root, source), kind);
  if ('value' in checked) return { value: checked.value, locate };
  throw errorOfAll(
    checked.problems.map((found) => ({ ...found, location: locate(found.path, found.showsValue) })),
  );
}
