/**
 * Writes and reads the values in a job's log. It needs no host and no grants, only what the log's header says.
 * @module
 */
import { unpackArguments } from '../../../shared/arguments.js';
import { PeerwardError } from '../../../shared/errors.js';
import { checkFit } from '../../../shared/profile-fit.js';
import { decodeValue } from '../../../shared/values/decode.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import { decodeStructured } from '../../../shared/values/structured/decode.js';
import type { Arrival, GrantRequest } from '../../../shared/worker-messages.js';
import { JSON_CODEC, STRUCTURED_CODEC, type Codec } from '../../core/call/codecs.js';
import { failureOf } from '../../core/call/grant-failure.js';
import { discardStreamsIn, isStream } from '../../core/call/streams/source.js';
import { methodOf } from '../../core/seams/methods.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import type { JobAnswer } from '../types.js';
import type { JobHeader } from './entries.js';

export function cannotResume(subject: string, kind: string, advice: string): PeerwardError {
  return new PeerwardError('ERR_VALUE', `${subject} holds ${kind}, which a job cannot resume; ${advice}`);
}

/** Refuses what lives only as long as this process. */
export function encodeForJob(value: unknown, subject: string, codec: Codec, redactor: Redactor): string {
  return codec.encode(value, subject, redactor, (member) => {
    if (methodOf(member))
      throw cannotResume(subject, 'a handle', 'pass an id instead, and add a grant that takes the id');
    if (!isStream(member)) return undefined;
    discardStreamsIn(member);
    throw cannotResume(subject, 'a stream', 'pass the whole value, or one page at a time');
  });
}

function decode(text: string, codec: Codec): unknown {
  return (codec === JSON_CODEC ? decodeValue : decodeStructured)(text, 'a stored value', nodeBase64);
}

/** Whether its input and result are JSON although its values are structured, as those of a proved operation are. */
export function speaksJson({ peer: { spec }, operation }: JobHeader): boolean {
  return spec.structured !== undefined && spec.proved?.some(({ name }) => name === operation) === true;
}

export function codecOfCall(header: JobHeader): Codec {
  return header.peer.spec.structured && !speaksJson(header) ? STRUCTURED_CODEC : JSON_CODEC;
}

export function codecOfGrant({ peer: { spec } }: JobHeader, grant: string): Codec {
  return spec.structured && !spec.structured.jsonGrants.includes(grant) ? STRUCTURED_CODEC : JSON_CODEC;
}

export function isMethod({ peer: { spec } }: JobHeader, grant: string): boolean {
  return spec.methods?.includes(grant) === true;
}

/** Its input or its result. */
export function readCallValue(header: JobHeader, text: string): unknown {
  return decode(text, codecOfCall(header));
}

export function readArgument(header: JobHeader, { name, input }: GrantRequest): unknown {
  const value = decode(input, codecOfGrant(header, name));
  return isMethod(header, name) ? unpackArguments(value) : value;
}

/** Details cross as the grant's own values do. */
export function readDetails(header: JobHeader, grant: string, details: string): unknown {
  return decode(details, codecOfGrant(header, grant));
}

/** For an answer or for the details of a suspension. Throws if the value cannot cross, or is too large. */
export function writeForGrant(
  header: JobHeader,
  grant: string,
  value: unknown,
  subject: string,
  redactor: Redactor,
): string {
  const text = encodeForJob(value, subject, codecOfGrant(header, grant), redactor);
  const { valueMb } = header.peer.spec.limits;
  checkFit(subject, text, 'input', { profile: header.profile, ...(valueMb !== undefined && { valueMb }) });
  return text;
}

/** Gives nothing for `proceed`. */
export function arrivalOf(
  header: JobHeader,
  request: number,
  grant: string,
  answer: JobAnswer,
  ofHost: Redactor,
): Arrival | undefined {
  if ('proceed' in answer) return undefined;
  const redactor = ofHost.with({ secrets: header.peer.secrets });
  if ('error' in answer)
    return {
      kind: 'failure',
      grant: request,
      failure: failureOf(answer.error, redactor, isMethod(header, grant)),
    };
  const value = writeForGrant(header, grant, answer.value, `the answer to host.${grant}`, redactor);
  return { kind: 'answer', grant: request, value };
}
