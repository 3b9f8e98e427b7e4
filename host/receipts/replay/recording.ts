/**
 * A recording: all that one call depended on, and all that it did. Values are their JSON text.
 * It is stored, in version 2, as a line that names the format and then a MessagePack map.
 * @module
 */
import type { ProvedOperation } from '../../../shared/contract-texts.js';
import type { SizeLimits } from '../../../shared/limits.js';
import { overlay } from '../../../shared/options.js';
import type { Isolation, ProfileName, Receipt } from '../../../shared/receipt.js';
import type {
  CallStart,
  Delivery,
  GrantRequest,
  PeerSpec,
  RunStart,
} from '../../../shared/worker-messages.js';
import { ENTRY_LENGTH } from '../../core/call/machine/run-log.js';
import type { RunReport } from '../../core/call/offline-peer.js';
import { MAX_RECORDED_LENGTH, type CallHistory } from '../../core/seams/journal.js';
import { emitWarning } from '../../support/process-warning.js';
import { packer } from '../store/format.js';

export const RECORDING_VERSION = 2;
export const RECORDING_MARK = 'peerward recording';

/** Changes with anything in the guest's environment that a peer could notice. */
const ENVIRONMENT = 'environment 2';

/** All that a call's answers depend on besides its recording. Dates and `Intl` follow the data in Node's ICU. */
export function engineOf(isolation: Isolation): string {
  const { v8, icu, tz } = process.versions;
  const engine = isolation === 'thread' ? 'quickjs-wasi 3.7.1' : `V8 ${v8}`;
  return `${engine}, ${ENVIRONMENT}, ICU ${icu}, tz ${tz}`;
}

export interface Recording extends CallStart, RunReport {
  /** The receipt's. */
  id: string;
  engine: string;
  isolation: Isolation;
  /** Absent where it goes without saying: a thread never shares state, and in version 1 a process always did. */
  sharesState?: boolean | undefined;
  locale?: string | undefined;
  timeZone?: string | undefined;
  structured?: PeerSpec['structured'];
  speaksJson?: true | undefined;
  isDurable?: true | undefined;
  /** The bundle's digest. */
  peer: string;
  name: string;
  operation: string;
  profile: ProfileName;
  grants: string[];
  methods?: string[] | undefined;
  fetchGrant?: string | undefined;
  proved?: ProvedOperation[] | undefined;
  limits: SizeLimits & { timeoutMs: number; cpuMs: number };
  callLimits?: SizeLimits | undefined;
  streams?: CallHistory['streams'];
  topLevel: RunStart & { deliveries: Delivery[]; requests?: GrantRequest[] | undefined };
  input: string;
  /** The deliveries of each turn after the first. */
  turns: Delivery[][];
  /** Each time at which the peer had asked to be woken. */
  timers: number[];
}

// Free text goes as JSON: it may hold a lone surrogate, which UTF-8 would lose.

function packDelivery(delivery: Delivery): object {
  return delivery.kind === 'failure' ? { ...delivery, failure: JSON.stringify(delivery.failure) } : delivery;
}

/** Gives nothing, with a warning, if the call passed the limit on a recording's size. */
export function packRecording(receipt: Receipt, history: CallHistory): Buffer | undefined {
  const { id, isolation, peer, name, operation, profile, errorCode } = receipt;
  const { spec, limits, start, input, log, logs, ending } = history;
  const length = logs.reduce(
    (sum, { message }) => sum + ENTRY_LENGTH + message.length,
    input.length + log.length,
  );
  if (!log.isWhole || length > MAX_RECORDED_LENGTH) {
    emitWarning(
      `the call ${id} has no recording: its input, logs and grant calls have more than ${MAX_RECORDED_LENGTH} characters`,
    );
    return undefined;
  }
  const { seed, now, deliveries, requests } = spec.topLevel;
  const fields: Record<keyof Recording, unknown> = {
    id,
    engine: engineOf(isolation),
    isolation,
    sharesState: isolation === 'process' ? spec.sharesState : undefined,
    locale: spec.locale,
    timeZone: spec.timeZone,
    structured: spec.structured,
    speaksJson: history.speaksJson,
    isDurable: spec.isDurable,
    peer,
    name,
    operation,
    profile,
    grants: spec.grants,
    methods: spec.methods,
    fetchGrant: spec.globals.fetch,
    proved: spec.proved && JSON.stringify(spec.proved),
    limits: { timeoutMs: limits.timeoutMs, cpuMs: limits.cpuMs, ...spec.limits },
    callLimits: history.callLimits,
    streams: history.streams,
    topLevel: { seed, now, deliveries: deliveries.map(packDelivery), ...(requests && { requests }) },
    seed: start.seed,
    now: start.now,
    timeOrigin: start.timeOrigin,
    deadline: start.deadline,
    input,
    grantCalls: log.requests,
    turns: log.turns.map((turn) => turn.map(packDelivery)),
    timers: [...log.timers],
    logs: JSON.stringify(logs),
    output: ending.output,
    fault: ending.fault && JSON.stringify(ending.fault),
    errorCode,
  };
  return Buffer.concat([
    Buffer.from(`${RECORDING_MARK} ${RECORDING_VERSION}\n`),
    packer.pack(overlay({}, fields)),
  ]);
}

/** For a bug report: the recording as it is stored, and then its bundle as a second MessagePack value. */
export function withBundle(recording: Buffer, bundle: string): Buffer {
  return Buffer.concat([recording, packer.pack(bundle)]);
}
