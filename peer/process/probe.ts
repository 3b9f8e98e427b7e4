/**
 * Tries, from inside a child that is started like any other, what its guards should refuse.
 * @module
 */
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { BYTES_PER_MB } from '../../shared/limits.js';
import { OWN_NETWORK, OWN_STATUS, type ProbeReport } from '../../shared/process-channel.js';
import { writeOut } from './output.js';

/** Together more than the probe's limit. The pages are never touched, so they cost nothing. */
const BLOCKS = 16;
const BLOCK_BYTES = 256 * BYTES_PER_MB;

/** These soon pass, so the probe fails rather than report a guard as missing. */
const SHORTAGES = ['EMFILE', 'ENFILE', 'ENOMEM'];

function isFileRefused(): boolean {
  try {
    readdirSync('.');
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ERR_ACCESS_DENIED';
  }
}

function isMemoryRefused(): boolean {
  const blocks: ArrayBuffer[] = [];
  try {
    while (blocks.length < BLOCKS) blocks.push(new ArrayBuffer(BLOCK_BYTES));
    return false;
  } catch {
    return blocks.length > 0;
  }
}

/** Gives nothing where there is no `/proc`. */
function describeSelf(): Pick<ProbeReport, 'dataKib' | 'networkNamespace'> {
  try {
    const dataKib = Number(/^VmData:\s*(\d+) kB/m.exec(readFileSync(OWN_STATUS, 'utf8'))?.[1]);
    return { dataKib, networkNamespace: readlinkSync(OWN_NETWORK) };
  } catch (error) {
    if (SHORTAGES.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    return {};
  }
}

export function probe(): void {
  const report: ProbeReport = {
    ...describeSelf(),
    isFileRefused: isFileRefused(),
    isMemoryRefused: process.platform === 'linux' && isMemoryRefused(),
  };
  writeOut(Buffer.from(JSON.stringify(report)));
}
