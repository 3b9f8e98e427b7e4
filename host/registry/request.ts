/**
 * Checks the arguments of a registry's methods, and reads the proof file that a publication names.
 * @module
 */
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { isDigest } from '../../shared/digest.js';
import { messageOf } from '../../shared/errors.js';
import { aListOf, aPlace, aString, checkOptions, type Rule, type Rules } from '../../shared/options.js';
import { BUILD_RULES } from '../bundle/build.js';
import { toPath } from '../support/paths.js';
import { checkTarget } from './manifest.js';
import { refusal, REFUSED } from './refusal.js';
import { FILES } from './store.js';
import type { DiscoverFilter, PublishRequest, TargetOption } from './types.js';

const DIGEST = '"sha256:" and 64 hexadecimal digits, in lower case';

const grantNames = aListOf(aString, 1000);

const someGrants: Rule = {
  accepts: (value) => aString.accepts(value) || grantNames.accepts(value),
  expected: "a grant's name, or a list of them",
};

const PUBLISH_RULES: Rules<PublishRequest> = {
  source: aPlace,
  tests: aPlace,
  adapter: aPlace,
  proof: aPlace,
  ...BUILD_RULES,
  target: aString,
};

const DISCOVER_RULES: Rules<DiscoverFilter> = {
  capability: someGrants,
  contractSignature: { accepts: isDigest, expected: DIGEST },
  target: aString,
};

export function checkPublish(request: PublishRequest): void {
  checkOptions(request, PUBLISH_RULES, 'publish');
  checkTarget(request.target);
  const missing = (['source', 'tests'] as const).find((field) => request[field] === undefined);
  if (missing) throw refusal(REFUSED.request, `publish: ${missing} is missing; pass ${aPlace.expected}`);
}

export function checkResolve(cid: string, options: TargetOption): void {
  checkOptions(options, { target: aString }, 'resolve');
  checkTarget(options.target);
  if (!isDigest(cid)) throw refusal(REFUSED.request, `a content id is ${DIGEST}`);
}

export function checkDiscover(filter: DiscoverFilter): void {
  checkOptions(filter, DISCOVER_RULES, 'discover');
  checkTarget(filter.target);
}

/** The text is not normalised, since it must match byte for byte. A file that is too large is cut, and so fails. */
export async function readProof(place: string | URL): Promise<string> {
  try {
    return (await buffer(createReadStream(toPath(place), { end: FILES.certificate.maxBytes }))).toString();
  } catch (cause) {
    throw refusal(REFUSED.request, `the proof cannot be read: ${messageOf(cause)}`);
  }
}
