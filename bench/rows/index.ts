import { agentRows } from './agent.js';
import { contextRow, echoRows, recordsRow, structuredRow } from './echo.js';
import { gatewayRow } from './gateway.js';
import { grantsRow } from './grants.js';
import { graphRow } from './graph.js';
import { heavyRows } from './heavy.js';
import { jobRows } from './jobs.js';
import { largestRows } from './largest.js';
import { ledgerRows } from './ledger.js';
import { loopDelayRow } from './loop-delay.js';
import { natsCostRow } from './nats-cost.js';
import { natsRows } from './nats.js';
import { memoryRow, peersRow, tenantsRow } from './peers.js';
import { quietRow } from './quiet.js';
import { registryRow } from './registry.js';
import type { Row } from './row.js';
import { scriptsRow } from './scripts.js';
import { snapshotRow } from './snapshot.js';
import { startupRow } from './startup.js';
import { streamsRow } from './streams.js';
import { zodRow } from './zod.js';

export const ROWS: readonly Row[] = [
  ...echoRows,
  zodRow,
  snapshotRow,
  contextRow,
  recordsRow,
  structuredRow,
  streamsRow,
  grantsRow,
  gatewayRow,
  ...ledgerRows,
  ...jobRows,
  registryRow,
  scriptsRow,
  ...agentRows,
  ...heavyRows,
  startupRow,
  peersRow,
  tenantsRow,
  memoryRow,
  quietRow,
  loopDelayRow,
  ...largestRows,
  graphRow,
  ...natsRows,
  natsCostRow,
];
