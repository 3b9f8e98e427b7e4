/**
 * Says why a rule's findings are a problem, and how to fix them.
 * @module
 */
import type { PolicyRule } from './types.js';

interface Explanation {
  why: string;
  fix: string;
}

const BUILT_IN = new Map<string, Explanation>([
  [
    'built-in/read-and-send',
    {
      why: 'This peer can read a secret or a folder and can also reach a host, so it could send what it reads to that host.',
      fix: 'Remove one of the two grants, or split the work between two peers.',
    },
  ],
  [
    'built-in/scripts-run-commands',
    {
      why: 'A model writes these scripts, so anyone who can influence its input could make them run this command.',
      fix: 'Remove the grant from the scripts, and offer them a narrow operation instead.',
    },
  ],
]);

export function explainRule({ id, from, to, andTo, control }: PolicyRule): Explanation {
  const builtIn = BUILT_IN.get(id);
  if (builtIn) return builtIn;
  const [starts, ends] = [from.join(' or '), to.join(' or ')];
  if (control) {
    return {
      why: `The policy requires ${control.join(' or ')} on every path from ${starts} to ${ends}. This path has no such control.`,
      fix: 'Add the control to this path, or remove one of its edges.',
    };
  }
  if (andTo) {
    return {
      why: `The policy forbids ${starts} to reach both ${ends} and ${andTo.join(' or ')}.`,
      fix: 'Remove an edge from one of the two paths.',
    };
  }
  return {
    why: `The policy forbids every path from ${starts} to ${ends}.`,
    fix: 'Remove one of the edges of this path.',
  };
}
