import { setTimeout as sleep } from 'node:timers/promises';
import { createHost } from 'peerward';
import { casesOf, checkAlive, corpusFile, endOf, PATIENT } from '../calls.js';
import { type Findings, type Part, type Setting, worstOf } from '../part.js';
import { peakDuring, residentMb, REST_MS } from '../resident.js';

const MEMORY_MB = 64;

/** What `host/pools/process/launch.ts` adds to that limit, for V8's young generation and working memory. */
const PROCESS_EXTRA_MB = 36;

/** Memory has fallen again if no more than this is left. */
const LEFT_MB = MEMORY_MB / 4;

async function measure({ isolation }: Setting): Promise<Findings> {
  const host = createHost({ workers: 1, limits: { ...PATIENT, memoryMb: MEMORY_MB } });
  const hog = await host.load(corpusFile('memory-hogs'), { isolation });

  /** A process that died has been replaced by then, so its absence does not pass for a fall. */
  async function idleMb(): Promise<number> {
    await checkAlive(hog);
    await sleep(REST_MS);
    return residentMb();
  }

  const baseline = await idleMb();
  const peaks = new Map<string, number>();
  const left = new Map<string, number>();
  const faults: string[] = [];
  for (const operation of casesOf(hog)) {
    const ending = endOf(hog.call(operation));
    peaks.set(operation, (await peakDuring(ending, residentMb)) - baseline);
    left.set(operation, (await idleMb()) - baseline);
    const end = await ending;
    if (end !== 'ERR_MEMORY') faults.push(`${operation} ended in ${end}, not ERR_MEMORY`);
  }

  const allowedMb = MEMORY_MB + (isolation === 'process' ? PROCESS_EXTRA_MB : 0);
  const figures = [
    { name: 'MB resident when idle', value: baseline },
    ...worstOf(peaks, 'MB more at the peak', allowedMb),
    ...worstOf(left, 'MB more a second later', LEFT_MB),
  ];
  return { figures, faults };
}

export const memoryPart: Part = {
  name: 'memory',
  title: 'Peers that use memory without end',
  note: `Each case of \`test/peers/memory-hogs.js\` on one worker, under a \`memoryMb\` of ${MEMORY_MB}, to which a process's limit adds ${PROCESS_EXTRA_MB} for V8's own work. Memory is that of the host and its peers' processes, sampled every few milliseconds.`,
  measure,
};
