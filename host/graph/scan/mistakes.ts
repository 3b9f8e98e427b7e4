import { PeerwardError } from '../../../shared/errors.js';
import { locationOf } from '../../support/source-location.js';

/** Short enough that no path before it in a message can have cut it off. */
const MAX_PROBLEM_LENGTH = 140;

/** The document reader's refusal, without the file's path, which depends on the working directory. */
export function mistakeIn(error: unknown): { problem: string; line: number } {
  if (!(error instanceof PeerwardError)) throw error;
  const location = locationOf(error);
  if (!location) return { problem: 'it is too large, or cannot be read', line: 1 };
  const problem = error.message.slice(`${location.file}:${location.line}: `.length);
  return { problem: problem.slice(0, MAX_PROBLEM_LENGTH), line: location.line };
}
