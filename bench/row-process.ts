/**
 * Measures one row. Each has a process of its own, so that none inherits another's heap, workers or crash.
 * To profile a row: `node --no-node-snapshot --cpu-prof bench/dist/row-process.js <row>`.
 * @module
 */
import { describeError } from './measure/rounds.js';
import { ROWS } from './rows/index.js';
import type { Result } from './rows/row.js';

const row = ROWS.find(({ name }) => name === process.argv[2]);
if (!row) throw new Error(`name one of these rows: ${ROWS.map(({ name }) => name).join(', ')}`);

const results = await row
  .measure()
  .catch((error): Result[] => [{ name: 'set-up', error: describeError(error) }]);

// A side that failed may have left workers running.
process.stdout.write(`${JSON.stringify(results)}\n`, () => process.exit());
