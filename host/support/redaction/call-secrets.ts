/**
 * Secrets that a grant learns during one call, such as a key that it has just been given. They are kept under the
 * signal that the call's grants share, so they last as long as the call and no other call sees them.
 * @module
 */
import type { Redactor } from './redactor.js';

/** A shorter secret is part of too many words. It is not redacted, and is an echo only where it stands alone. */
export const MIN_SUBSTRING_LENGTH = 4;

interface CallSecrets {
  values: Set<string>;
  /** Made when it is first needed after a change. */
  redactor?: Redactor | undefined;
}

const byCall = new WeakMap<AbortSignal, CallSecrets>();

export function addCallSecret(call: AbortSignal, secret: string): void {
  const secrets = byCall.get(call) ?? { values: new Set<string>() };
  if (!secrets.values.has(secret)) secrets.redactor = undefined;
  secrets.values.add(secret);
  byCall.set(call, secrets);
}

/** The oldest first. */
export function callSecretsOf(call: AbortSignal): string[] {
  return [...(byCall.get(call)?.values ?? [])];
}

/** The peer's redactor, extended by the secrets of one of its calls. */
export function withCallSecrets(ofPeer: Redactor, call: AbortSignal | undefined): Redactor {
  const known = call && byCall.get(call);
  if (!known) return ofPeer;
  known.redactor ??= ofPeer.with({
    secrets: [...known.values].filter((secret) => secret.length >= MIN_SUBSTRING_LENGTH),
  });
  return known.redactor;
}
