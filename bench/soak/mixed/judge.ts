/**
 * Makes one call of the mix, and holds its answer against its kind and its receipt.
 * @module
 */
import { type Isolation, PeerwardError } from 'peerward';
import { words } from '../../inputs.js';
import { describeError } from '../../measure/rounds.js';
import { checkAnswer } from '../../measure/traffic.js';
import { PATIENT } from '../calls.js';
import type { Killer } from './killer.js';
import { type Kind, WireFailure } from './kinds.js';
import type { Ledger } from './ledger.js';

/** Well past the longest timeout. */
const LOST_AFTER_MS = PATIENT.timeoutMs + 20_000;

const MAX_FAULTS_SHOWN = 10;

export type Verdict = 'right' | 'killed' | 'shared its fate' | 'lost' | 'wrong';

export class Judge {
  readonly counts: Record<Verdict, number> = { right: 0, killed: 0, 'shared its fate': 0, lost: 0, wrong: 0 };
  readonly faults: string[] = [];

  constructor(
    readonly isolation: Isolation,
    readonly ledger: Ledger,
    readonly killer: Killer,
  ) {}

  async try(kind: Kind, call: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<Verdict>((resolve) => (timer = setTimeout(resolve, LOST_AFTER_MS, 'lost')));
    let reason = 'it or its receipt never came';
    const verdict = await Promise.race([this.#hear(kind, call), late]).catch((error): Verdict => {
      reason = describeError(error);
      return 'wrong';
    });
    clearTimeout(timer);
    this.counts[verdict]++;
    if ((verdict === 'lost' || verdict === 'wrong') && this.faults.length < MAX_FAULTS_SHOWN) {
      this.faults.push(`call ${call} (${kind.name}): ${reason}`);
    }
  }

  /** Throws if the answer is wrong. */
  async #hear(kind: Kind, call: number): Promise<Verdict> {
    const input = { call, text: words(call, 1 + (call % 40)) };
    const entry = this.ledger.open(input);
    const madeAt = performance.now();
    const [outcome] = await Promise.allSettled([kind.send(input)]);
    const error: unknown = outcome.status === 'rejected' ? outcome.reason : undefined;

    let end: Kind['ends'][number];
    if (outcome.status === 'fulfilled') {
      checkAnswer(outcome.value.value, input);
      const { status, inputDigest, outputDigest, dropped } = await entry.receipt;
      if (dropped) throw new Error('it dropped work');
      checkAnswer({ status, outputDigest }, { status: 'succeeded', outputDigest: inputDigest });
      end = 'success';
    } else if (error instanceof WireFailure) {
      // A throw and a crash, the only failures that fit a frame here, have the same code on the wire.
      checkAnswer(error.message, 'internal');
      const { errorCode } = await entry.receipt;
      if (!errorCode) throw new Error('the reply tells of a failure, and the receipt of none');
      end = errorCode;
    } else if (error instanceof PeerwardError) {
      // A script that fails before its call begins has no receipt.
      if (kind.name === 'script' && !error.receipt) entry.withdraw();
      else checkAnswer(await entry.receipt, { ...error.receipt, status: 'failed', errorCode: error.code });
      end = error.code;
    } else {
      throw error;
    }

    if (kind.ends.includes(end)) return 'right';
    if (end === 'ERR_CRASHED') {
      const blamesNeighbour = describeError(error).includes('another of its calls');
      if (blamesNeighbour && kind.hasRiskyNeighbours && this.isolation === 'process')
        return 'shared its fate';
      if (!blamesNeighbour && this.killer.hasKilledSince(madeAt)) return 'killed';
    }
    const detail = error === undefined ? '' : ` (${describeError(error)})`;
    throw new Error(`it ended in ${end}, not ${kind.ends.join(' or ')}${detail}`);
  }
}
