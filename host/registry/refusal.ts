import { PeerwardError, type RegistryErrorKind } from '../../shared/errors.js';
import { withLocationOf } from '../core/call/thrown.js';

export const REFUSED = {
  request: 'R0001',
  proof: 'R0002',
  entry: 'R0003',
  target: 'R0004',
  tests: 'R0005',
} as const satisfies Record<string, RegistryErrorKind>;

export function refusal(kind: RegistryErrorKind, message: string, cause?: unknown): PeerwardError {
  const code = kind === REFUSED.request ? 'ERR_OPTIONS' : 'ERR_LOAD';
  return withLocationOf(
    new PeerwardError(code, message, { kind, ...(cause !== undefined && { cause }) }),
    cause,
  );
}

/** False for `ERR_CRASHED`: a thread that cannot start says nothing about a request or an entry. */
export function isAboutTheInput(error: unknown): error is PeerwardError {
  return error instanceof PeerwardError && error.code !== 'ERR_CRASHED';
}

/** Runs `step`, and sets `kind` on an error that has none yet. */
export async function refusingAs<Result>(
  kind: RegistryErrorKind,
  step: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await step();
  } catch (error) {
    if (isAboutTheInput(error) && error.kind === undefined) Object.assign(error, { kind });
    throw error;
  }
}

const RESTORE = 'restore the entry, or delete its folder and publish again';

export function damaged(problem: string, cause?: unknown): PeerwardError {
  return refusal(REFUSED.entry, `${problem}; ${RESTORE}`, cause);
}
