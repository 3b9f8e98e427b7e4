/**
 * Decides what a peer is shown of an error that a grant threw. The peer can return it, so it holds no
 * configured secret.
 * @module
 */
import { MAX_REASON_BYTES, REDACTED } from '../../../shared/reason.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import type { GrantFailure } from '../../../shared/worker-messages.js';

/** Longest message of a grant's error that a peer is shown. */
const MAX_FAILURE_BYTES = 4096;

function fieldsOf(thrown: unknown): Record<string, unknown> {
  if (typeof thrown === 'string') return { message: thrown };
  try {
    const { name, message, code } = Object(thrown) as Record<string, unknown>;
    return { name, message, code };
  } catch {
    // A getter or a Proxy threw.
    return {};
  }
}

/** Never throws. */
export function failureOf(thrown: unknown, redactor: Redactor): GrantFailure {
  const { name, message, code } = fieldsOf(thrown);
  const shown = (text: string, maxBytes = MAX_REASON_BYTES): string =>
    redactor.removeConfiguredAndCut(text, maxBytes);
  return {
    name: typeof name === 'string' ? shown(name) : 'Error',
    message: typeof message === 'string' ? shown(message, MAX_FAILURE_BYTES) : 'the grant failed',
    ...(typeof code === 'string' && { code: shown(code) }),
    ...(typeof code === 'number' && { code: redactor.isConfigured(code) ? REDACTED : code }),
  };
}
