/**
 * Responses, each judged against the request that it answers.
 * @module
 */
import { canonicalResponse } from './canonical.js';
import { checkContent, type Format } from './message-text.js';
import type { BoundRequest, WireResponse } from './messages.js';
import { recognisePlainSuccess } from './plain-messages.js';
import type { Profile } from './profiles.js';
import { responseRecord } from './records.js';
import { Refusal } from './refusal.js';

/** All that a response is judged against. It holds no payload, so it is cheap to keep while waiting. */
export interface Binding {
  digest: string;
  invocationId: string;
  sourceRefs: readonly string[];
}

export const responseFormat: Format<WireResponse> = {
  name: 'response',
  record: responseRecord,
  canonical: canonicalResponse,
  contentKey: 'output',
  contentMark: ',"output":',
  recognise: recognisePlainSuccess,
};

export function bindingOf({ request: { invocation }, digest }: BoundRequest): Binding {
  return { digest, invocationId: invocation.invocation_id, sourceRefs: [...invocation.source_refs] };
}

/** Throws a `Refusal` unless a well-formed response answers this request and holds the output it claims. */
export function checkAnswers(response: WireResponse, binding: Binding, profile: Profile): void {
  const { observation, output } = response;
  if (response.request_digest !== binding.digest) {
    throw new Refusal('request_digest is not the digest of the request');
  }
  if (observation.invocation_id !== binding.invocationId) {
    throw new Refusal("invocation_id is not the request's");
  }
  if (!observation.source_lineage.every((ref) => binding.sourceRefs.includes(ref))) {
    throw new Refusal("source_lineage names a source that is not among the request's source_refs");
  }
  if (output !== undefined) checkContent('output', output, observation.output_digest, profile);
}
