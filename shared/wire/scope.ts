/**
 * The settings that both ends of a session share: its key, id, admitted invocation and profile.
 * @module
 */
import { anything, checkOptions, type Rules } from '../options.js';
import { aKey, aProfile, checkRequired, chosenProfile } from './arguments.js';
import { id } from './fields.js';
import type { Invocation, InvocationInit } from './messages.js';
import type { Profile } from './profiles.js';
import { invocationRecord } from './records.js';
import { refusingAs } from './refusal.js';

/** The settings that both ends of a session must share. */
export interface SessionOptions {
  /** A secret 32-byte key. Use a new key for each session, or its requests can be replayed. */
  key: Uint8Array;
  /** The id that every request of the session carries. */
  sessionId: string;
  /** Fixes the engine, the operation and the policy of every request. */
  admitted: InvocationInit;
  /** The size limits, as a member of `profiles`. Default: `profiles.ordinary`. */
  profile?: Profile;
}

export interface Scope {
  key: Uint8Array;
  sessionId: string;
  admitted: Invocation;
  profile: Profile;
}

// The protocol judges `sessionId` and `admitted`, and has its own error for them.
const RULES: Rules<SessionOptions> = {
  key: aKey,
  sessionId: anything,
  admitted: anything,
  profile: aProfile,
};

/** A checked copy of `options`, which later changes to them do not reach. */
export function scopeFrom(options: SessionOptions, subject: string): Scope {
  checkOptions(options, RULES, subject);
  checkRequired(options.key, aKey, 'key', subject);
  return refusingAs('InvalidScope', () => ({
    key: new Uint8Array(options.key),
    sessionId: id.from(options.sessionId, 'sessionId'),
    admitted: invocationRecord.from(options.admitted, 'admitted'),
    profile: chosenProfile(options.profile),
  }));
}
