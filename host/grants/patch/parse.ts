/**
 * Finds the changes in a patch, among whatever prose and code fences are around them.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { beginsAgentPatch, readAgentPatch } from './agent-format.js';
import { malformed, type FileChange } from './change.js';
import { refuseIfCutShort } from './cut-short.js';
import { readUnifiedFile, type ReadFile } from './unified-format.js';
import { beginsFile } from './unified-header.js';

const DIFF_FENCE = /^(?:```|~~~)(?:diff|patch)/i;

const FOR_NO_FILE = 'starts a hunk without a file header; put "--- a/<path>" and "+++ b/<path>" above it';

/** Outside a file's hunks, each of these is a change that would be lost. */
const REFUSED_LINES: [RegExp, string][] = [
  [/^(?:GIT binary patch|Binary files .* differ)/, 'is for a binary file; only text files can be patched'],
  [/^Only in .*: /, 'names a file that the diff leaves out; make it with diff -ruN'],
  [/^diff --(?:cc|combined) /, 'is from a merge; make the diff against one parent'],
  [/^@@/, FOR_NO_FILE],
  [/^\*\*\* (?:add|update|delete) file:/i, 'is not between "*** Begin Patch" and "*** End Patch"'],
];

function linesOf(patch: string): string[] {
  const text = patch.replace(/^\uFEFF/, '');
  // Only if all lines have one is a return the editor's. Otherwise it belongs to the file's own line.
  if (/(?<!\r)\n/.test(text.trimEnd())) return text.split('\n');
  return text.replace(/\r$/, '').split(/\r?\n/);
}

function changesNothing({ operation, hunks, isExecutable }: FileChange): boolean {
  return operation === 'update' && hunks.length === 0 && isExecutable === undefined;
}

/** Throws `ERR_OPTIONS`. Paths are as written, less a prefix such as `a/`. */
export function parsePatch(patch: string): FileChange[] {
  const lines = linesOf(patch);
  const changes: FileChange[] = [];
  let lastFile: ReadFile | undefined;
  for (let index = 0; index < lines.length;) {
    const line = lines[index]!;
    const refusal = REFUSED_LINES.find(([shape]) => shape.test(line));
    if (refusal) throw malformed(index, refusal[1]);
    if (DIFF_FENCE.test(lines[index - 1] ?? '') && /^[-+ ]/.test(line) && !beginsFile(lines, index)) {
      throw malformed(index, FOR_NO_FILE);
    }
    if (beginsAgentPatch(line)) {
      index = readAgentPatch(lines, index, changes);
      lastFile = undefined;
    } else if (beginsFile(lines, index)) {
      lastFile = readUnifiedFile(lines, index);
      changes.push(lastFile.change);
      index = lastFile.next;
    } else {
      index++;
    }
  }
  if (lastFile) refuseIfCutShort(lines, lastFile);
  const idle = changes.find(changesNothing);
  if (idle) throw new PeerwardError('ERR_OPTIONS', `the patch has no hunk for ${quote(idle.path)}; add one`);
  if (changes.length > 0) return changes;
  const advice =
    'pass a unified diff, or text from "*** Begin Patch" to "*** End Patch", with LF or CRLF line ends and no indent or colour';
  throw new PeerwardError('ERR_OPTIONS', `the patch changes no file; ${advice}`);
}
