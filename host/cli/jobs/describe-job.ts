/**
 * Writes a job as text for people, or as one JSON record for programs. A peer chose much of it, and a person may
 * approve what it shows, so no value is shortened, and none can start a line of its own or hide a character.
 * @module
 */
import { encodeValue } from '../../../shared/values/encode.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import { encodeStructured } from '../../../shared/values/structured/encode.js';
import type { Job, PendingUse } from '../../jobs/types.js';
import { escapeInvisible, escapeLine } from '../../support/terminal-text.js';

const LABEL_WIDTH = 10;

const REASONS: Record<PendingUse['reason'], string> = {
  asked: 'the grant suspended the job',
  unknown: 'the grant was started, and may or may not have had its effect',
};

/** A node of a structured value, other than bytes that are written out in it. Inside a string, its quotes are escaped. */
const BEYOND_JSON = /\{"\$bytes":\[(?!"Uint8Array",")/;

/** JSON as the other commands write it, unless that would change the value. It is empty for `undefined`. */
function jsonOf(value: unknown): string {
  const subject = 'a value of the job';
  const structured = encodeStructured(value, subject, nodeBase64);
  return BEYOND_JSON.test(structured) ? structured : encodeValue(value, subject, nodeBase64);
}

/** Joins members that are JSON already, because wrapping a value in an object could exceed the depth limit. */
function objectOf(members: Record<string, string | undefined>): string {
  const present = Object.entries(members).filter(([, json]) => json);
  return `{${present.map(([name, json]) => `"${name}":${json}`).join(',')}}`;
}

function useRecord({ useId, grant, input, reason, details }: PendingUse): string {
  return objectOf({
    useId: JSON.stringify(useId),
    grant: JSON.stringify(grant),
    input: jsonOf(input),
    reason: JSON.stringify(reason),
    details: jsonOf(details),
  });
}

export function jobRecord(job: Job): string {
  return objectOf({
    id: JSON.stringify(job.id),
    name: JSON.stringify(job.name),
    status: JSON.stringify(job.status),
    startedAt: JSON.stringify(job.startedAt),
    tags: JSON.stringify(job.tags),
    pending: `[${job.pending.map(useRecord).join(',')}]`,
    wakeAt: JSON.stringify(job.wakeAt),
    value: jsonOf(job.value),
    error: job.error && JSON.stringify({ code: job.error.code, message: job.error.message }),
    logs: JSON.stringify(job.logs),
    receipt: JSON.stringify(job.receipt),
  });
}

function tagsOf({ tags }: Job): string {
  const pairs = Object.entries(tags).map((pair) => pair.join('='));
  return pairs.join(' ');
}

/** Gives no line for a field that is empty. */
function field(label: string, text: string | undefined): string[] {
  return text ? [label.padEnd(LABEL_WIDTH) + escapeInvisible(escapeLine(text))] : [];
}

function describeUse({ useId, grant, input, reason, details }: PendingUse): string[] {
  return [
    '',
    ...field('use', useId),
    ...field('grant', grant),
    ...field('reason', `${reason} (${REASONS[reason]})`),
    ...field('argument', jsonOf(input) || '(none)'),
    ...field('details', jsonOf(details)),
  ];
}

export function describeJob(job: Job): string {
  return [
    ...field('job', job.id),
    ...field('peer', job.name),
    ...field('status', job.status),
    ...field('started', job.startedAt.toJSON()),
    ...field('tags', tagsOf(job)),
    ...field('wakes', job.wakeAt?.toJSON()),
    ...field('receipt', job.receipt?.id),
    ...job.logs.flatMap(({ level, message }) => field('log', `[${level}] ${message}`)),
    ...field('value', jsonOf(job.value)),
    ...field('error', job.error && `${job.error.code}: ${job.error.message}`),
    ...job.pending.flatMap(describeUse),
  ].join('\n');
}

export const JOB_HEADINGS = ['ID', 'STARTED', 'PEER', 'STATUS', 'WAITS FOR', 'TAGS'];

function waitsOf({ pending, wakeAt }: Job): string {
  const uses = pending.map(({ grant, reason }) => (reason === 'unknown' ? `${grant} (unknown)` : grant));
  return [...new Set(uses), ...(wakeAt ? [wakeAt.toJSON()] : [])].join(', ');
}

export function cellsOfJob(job: Job): string[] {
  const status = job.error && job.status !== 'cancelled' ? `${job.status} (${job.error.code})` : job.status;
  // A damaged job's start is not known, and is given as 0.
  const started = job.startedAt.getTime() === 0 ? '' : job.startedAt.toJSON();
  return [job.id, started, job.name, status, waitsOf(job), tagsOf(job)].map(escapeLine);
}
