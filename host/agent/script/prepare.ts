/**
 * Turns what a model wrote into a script for `host.run`, line for line. The text is untrusted, and nothing here
 * confines it: the sandbox does. `docs/reference/model-scripts.md` lists the forms that are understood.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { HELPERS } from '../../../shared/script-helpers.js';
import { LINK_NAME, markScript, SCRIPT_FILE_NAME } from '../../bundle/layout.js';
import { cleanText } from '../../support/lines.js';
import { locationAt, setLocation } from '../../support/source-location.js';
import { guardAwaits } from './awaits.js';
import { Edits } from './edits.js';
import { findScript } from './fence.js';
import { linkImports } from './imports.js';
import { ScriptProblem } from './problem.js';
import type { Script } from './read.js';
import { arrangeResult } from './result.js';
import { provideVariables } from './variables.js';

/** In UTF-16 units. A script is parsed on the application's thread, and a model writes far less in one reply. */
const MAX_SCRIPT_LENGTH = 256 * 1024;

/** These of Node's modules never look for a member on a promise. Packages and streams may. */
const LEAVES_PROMISES_ALONE = /^(?:node:)?(?:buffer|crypto|path|querystring|timers|url)(?:\/|$)/;

function rewrite(script: Script, modules: readonly string[]): string {
  const edits = new Edits(script.code);
  const { needsBuild, specifiers } = linkImports(script, edits, modules);
  const result = arrangeResult(script, edits);
  guardAwaits(script, edits);
  provideVariables(script, edits);

  const guardsAll = specifiers.every((specifier) => LEAVES_PROMISES_ALONE.test(specifier));
  const opening = [
    `let ${HELPERS} = ${LINK_NAME}.script(input, host, ${guardsAll}), tools = host = ${HELPERS}.tools;`,
    `return ${HELPERS}.run(async () => {`,
    ...edits.prelude,
  ];
  const text = `${opening.join(' ')} ${edits.apply()}\n;return ${result}; });`;
  return markScript(needsBuild ? script.language : 'plain', text);
}

function loadError({ message, offset }: ScriptProblem, text: string): PeerwardError {
  const at = locationAt(SCRIPT_FILE_NAME, text, offset);
  const error = new PeerwardError('ERR_LOAD', `${at.file}:${at.line}:${at.column}: ${message}`, {
    cause: new SyntaxError(message),
    fault: 'peer',
  });
  setLocation(error, at);
  return error;
}

/** `modules` are the packages that the script may import. Rejects with `ERR_LOAD` if the text cannot be run. */
export async function prepareScript(given: string, modules: readonly string[]): Promise<string> {
  if (given.length > MAX_SCRIPT_LENGTH) {
    const message = `The script is longer than ${MAX_SCRIPT_LENGTH} characters; pass large data as its input`;
    throw new PeerwardError('ERR_LOAD', message, { fault: 'peer' });
  }
  const text = cleanText(given);
  try {
    return rewrite(await findScript(text), modules);
  } catch (error) {
    throw error instanceof ScriptProblem ? loadError(error, text) : error;
  }
}
