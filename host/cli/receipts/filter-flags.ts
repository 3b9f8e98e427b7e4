/**
 * The flags that choose receipts, and times as people type them.
 * @module
 */
import { InvalidArgumentError, type Command } from 'commander';
import type { ReceiptFilter } from '../../receipts/index.js';
import { tagFlag, wordParser } from '../flags.js';

export interface FilterFlags extends Omit<ReceiptFilter, 'tags'> {
  tag?: Record<string, string>;
}

const UNIT_MS: Record<string, number> = { S: 1000, M: 60_000, H: 3_600_000, D: 86_400_000, W: 604_800_000 };

const AGE = /^(\d{1,6}) ?([SMHDW])$/;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;

/** Receipts are in UTC, so a time with no zone is too. */
export function parseTime(typed: string): Date {
  const text = typed.trim().toUpperCase();
  const [, count, unit = ''] = AGE.exec(text) ?? [];
  if (count !== undefined) return new Date(Date.now() - Number(count) * UNIT_MS[unit]!);
  const [, day = '', time = '00:00', zone = 'Z'] = MOMENT.exec(text) ?? [];
  const date = new Date(`${day}T${time}${zone}`);
  // `Date` takes February 30 for a day in March.
  if (day !== '' && !Number.isNaN(date.getTime()) && new Date(day).toJSON().startsWith(day)) return date;
  throw new InvalidArgumentError(
    'It must be a time such as 2026-01-31 or 2026-01-31T09:00, or an age such as 90m or 7d.',
  );
}

export function addFilterFlags(command: Command): Command {
  return command
    .option('--peer <peer>', "a peer's name, or the start of its digest")
    .option('--operation <name>', 'an operation')
    .option('--status <status>', 'succeeded or failed', wordParser(['succeeded', 'failed']))
    .option('--since <time>', 'a date or time, in UTC unless it has a zone, or an age such as 7d', parseTime)
    .option('--until <time>', 'calls that were made before this', parseTime)
    .addOption(tagFlag('a tag'));
}

export function filterOf({ peer, operation, status, since, until, tag }: FilterFlags): ReceiptFilter {
  return { peer, operation, status, since, until, tags: tag };
}
