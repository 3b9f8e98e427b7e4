/**
 * A tenant's plugin, which imports five common packages and prices a short order.
 * @module
 */
import dayjs from 'dayjs';
import { load } from 'js-yaml';
import lodash from 'lodash';
import papaparse from 'papaparse';
import * as z from 'zod';

export interface Invoice {
  cents: number;
  due: string;
}

// Each copy of the bundle has its own fee, in place of this one: see `contenders/many-peers.ts`.
const settings = load('fee: 918273645\ndaysToPay: 14') as { fee: number; daysToPay: number };
const schema = z.array(z.object({ sku: z.string().min(1), cents: z.number().int() }));

export function work({ csv, date }: { csv: string; date: string }): Invoice {
  const lines = schema.parse(papaparse.parse(csv, { header: true, dynamicTyping: true }).data);
  return {
    cents: lodash.sumBy(lines, ({ cents }) => cents) + settings.fee,
    due: dayjs(date).add(settings.daysToPay, 'day').format('YYYY-MM-DD'),
  };
}

// The packages set themselves up on first use. At the top level that happens once, not in every call.
work({ csv: 'sku,cents\nA-100,1', date: '2024-01-01' });
