/**
 * Errors that point at a field of the config, after it has been read.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import { locationOf, setLocation } from '../support/source-location.js';
import { poolRefusals } from '../core/seams/pool.js';
import { errorAt, showPlace } from '../support/documents/problems.js';
import type { Config, FieldPath } from './types.js';

export const NOTHING_TO_RUN = 'there is nothing to run; add a peer, a scripts section or mcpServers';

/** Its message is `<file>:<line>: <field>: <problem>`. */
export function configError(config: Config, fieldPath: FieldPath, problem: string): PeerwardError {
  return errorAt(config.locate(fieldPath, true), { path: fieldPath, problem });
}

/** The same, for a field whose value may be a secret, and so is hidden in its line. */
export function hiddenValueError(config: Config, fieldPath: FieldPath, problem: string): PeerwardError {
  return errorAt(config.locate(fieldPath), { path: fieldPath, problem });
}

/** Runs `action`, and adds the field's place to its error. The error keeps its code, logs and source line. */
export async function atField<Result>(
  config: Config,
  fieldPath: FieldPath,
  action: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await action();
  } catch (cause) {
    if (!(cause instanceof PeerwardError)) throw cause;
    const blamed = poolRefusals.has(cause) ? ['nats'] : fieldPath;
    const location = config.locate(blamed, true);
    const error = new PeerwardError(cause.code, `${showPlace(location, blamed)}: ${cause.message}`, {
      cause,
      kind: cause.kind,
    });
    if (cause.logs) error.logs = cause.logs;
    setLocation(error, locationOf(cause) ?? location);
    throw error;
  }
}
