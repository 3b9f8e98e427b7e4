/**
 * What a waiting call's state follows from: its command and its deliveries. While that is small and quick to run again,
 * the process can free the call's sandbox and rebuild it when the wait is over.
 * @module
 */
import { digestOf } from '../../shared/digest.js';
import {
  deliveryLength,
  type CallCommand,
  type Delivery,
  type GrantRequest,
} from '../../shared/worker-messages.js';

/** Counted for the command and for each delivery, beside its text. */
const ENTRY_LENGTH = 256;

/** A call that has run for longer than this keeps its sandbox. No limit of the call's own bounds a rebuild. */
const MAX_CPU_MS = 1000;

/** Stands for a call's requests so far, so that a rebuild can be checked against them. */
export function addToDigest(digest: string, { name, input }: GrantRequest): string {
  return digestOf(`${digest} ${name} ${digestOf(input)}`);
}

export class CallRecord {
  readonly deliveries: Delivery[] = [];
  /** In characters. */
  length: number;
  requestsDigest = '';
  cpuMs = 0;

  constructor(readonly command: CallCommand) {
    this.length = ENTRY_LENGTH + command.input.length;
  }

  get isQuickToRebuild(): boolean {
    return this.cpuMs <= MAX_CPU_MS;
  }

  addDeliveries(deliveries: readonly Delivery[]): void {
    for (const delivery of deliveries) {
      this.deliveries.push(delivery);
      this.length += ENTRY_LENGTH + deliveryLength(delivery);
    }
  }
}
