import type { AcceptOptions } from 'peerward';

/** What both ends of a session hold. Its requests go to a job's `work`. */
export function scopeFor(key: Uint8Array): Pick<AcceptOptions, 'key' | 'sessionId' | 'admitted'> {
  return {
    key,
    sessionId: 'bench',
    admitted: {
      schema_version: 1,
      invocation_id: 'bench-1',
      engine: { engine_id: 'bench', engine_version: '1.0.0' },
      operation: { capability_id: 'work', capability_version: '1.0.0' },
      input_ref: 'input:1',
      // Each request carries the digest of its own input instead.
      input_digest: `sha256:${'0'.repeat(64)}`,
      source_refs: ['input:1'],
      policy_admission: { policy_ref: 'policy:bench', decision: 'admitted' },
    },
  };
}
