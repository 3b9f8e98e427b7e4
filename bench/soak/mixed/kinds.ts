/**
 * The kinds of call in the mix, and how each may end.
 * @module
 */
import { randomBytes, randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallResult, ErrorCode, Host, Isolation, Limits, Peer } from 'peerward';
import { openSession } from 'peerward/wire';
import { scopeFor } from '../../scope.js';
import { checkAlive, corpusFile, PATIENT } from '../calls.js';

/** No two calls have the same. */
export interface Input {
  call: number;
  text: string;
}

/** A reply frame that tells of a failure. */
export class WireFailure extends Error {}

export interface Kind {
  name: string;
  /** How many calls in 10,000 are of this kind. */
  share: number;
  /** If it succeeds, its value must be its input. */
  send(input: Input): Promise<{ value: unknown }>;
  /** How it may end, unless its worker dies. */
  ends: ('success' | ErrorCode)[];
  /** Another call of its peer may have to be stopped, which in a process ends them all. */
  hasRiskyNeighbours?: boolean;
}

const SHARES = 10_000;

const HOG_TIMEOUT_MS = 20;

/** Under process isolation each script is a process. */
const SCRIPT_SHARE = { thread: 200, process: 2 };

const SCRIPT_GRANTS = { answer: (input: unknown) => input };

function frameDoor(peer: Peer, operation: string): Kind['send'] {
  const scope = scopeFor(randomBytes(32));
  scope.admitted.operation.capability_id = operation;
  const session = peer.accept(scope);
  const caller = openSession(scope);
  return async (input) => {
    const { frame, digest } = caller.request(JSON.stringify(input), PATIENT);
    const response = caller.receive(await session.exchange(frame));
    if (response.request_digest !== digest) throw new Error('the reply is to another request');
    const { failure } = response.observation;
    if (failure) throw new WireFailure(failure.code);
    return { value: JSON.parse(response.output ?? '') as unknown };
  };
}

function abortedSoon(peer: Peer, operation: string): Kind['send'] {
  return (input) => peer.call(operation, input, { signal: AbortSignal.timeout(randomInt(20)) });
}

function calling(peer: Peer, operation: string, timeoutMs?: number): Kind['send'] {
  return (input) => peer.call(operation, input, { timeoutMs });
}

export interface Mix {
  kinds: Kind[];
  /** Starts again any process that has died, so that memory at rest is that of the same workers. */
  revive(): Promise<void>;
}

/** `onCharge` hears of each run of the grant `charge`, which a call uses at most once. */
export async function loadMix(
  host: Host,
  isolation: Isolation,
  onCharge: (call: number) => void,
): Promise<Mix> {
  const grants = {
    answer: (input: unknown) => (randomInt(4) === 0 ? sleep(1, input) : input),
    charge(input: Input): Input {
      onCharge(input.call);
      return input;
    },
    silent: () => new Promise(() => {}),
  };
  const load = (file: string | URL, limits: Limits = {}): Promise<Peer> =>
    host.load(typeof file === 'string' ? corpusFile(file) : file, { isolation, grants, limits });
  const steadyFile = new URL('../soak/peers/steady.ts', import.meta.url);
  const [first, second, aborted] = [await load(steadyFile), await load(steadyFile), await load(steadyFile)];
  const hurried = await load(steadyFile);
  const timeHog = await load('time-hogs');
  const memoryHog = await load('memory-hogs', { memoryMb: 16 });
  const flood = await load('floods', { grantCalls: 50 });

  const script = (input: Input): Promise<CallResult> =>
    host.run(`return host.answer({ ...input, call: ${input.call} });`, {
      isolation,
      input,
      grants: SCRIPT_GRANTS,
    });

  const good = (name: string, share: number, send: Kind['send']): Kind => ({
    name,
    share,
    send,
    ends: ['success'],
  });
  const bad = (name: string, share: number, send: Kind['send'], code: ErrorCode): Kind => ({
    name,
    share,
    send,
    ends: [code],
  });
  const risky = (kind: Kind): Kind => ({ ...kind, hasRiskyNeighbours: true });

  // These shares make 1%.
  const misbehaving = [
    bad('throw', 25, calling(first, 'fail'), 'ERR_THROWN'),
    bad('throw by frame', 15, frameDoor(second, 'fail'), 'ERR_THROWN'),
    bad('unsendable value', 15, calling(second, 'unsendable'), 'ERR_VALUE'),
    risky(bad('recursion', 17, calling(flood, 'recursion'), 'ERR_STACK')),
    risky(bad('flood of grants', 3, calling(flood, 'caughtGrants'), 'ERR_LIMIT')),
    risky(bad('flood of output', 5, calling(flood, 'output'), 'ERR_LIMIT')),
    risky(bad('silent grant', 10, calling(timeHog, 'silentGrant', HOG_TIMEOUT_MS), 'ERR_TIMEOUT')),
    risky(bad('loop', 3, calling(timeHog, 'loop', HOG_TIMEOUT_MS), 'ERR_TIMEOUT')),
    risky(bad('microtasks', 2, calling(timeHog, 'microtasks', HOG_TIMEOUT_MS), 'ERR_TIMEOUT')),
    risky(bad('growing array', 2, calling(memoryHog, 'array'), 'ERR_MEMORY')),
    risky(bad('buffers', 3, calling(memoryHog, 'buffers'), 'ERR_MEMORY')),
  ];
  const kinds: Kind[] = [
    ...misbehaving,
    good('echo by frame', 2000, frameDoor(second, 'echo')),
    good('grant', 1500, calling(second, 'ask')),
    good('grant by frame', 500, frameDoor(first, 'ask')),
    good('three grants at once', 500, calling(first, 'askThrice')),
    good('timer', 800, calling(second, 'wait')),
    good('charge', 500, calling(first, 'pay')),
    risky({
      ...good('charge under a tight limit', 2000, calling(hurried, 'pay', HOG_TIMEOUT_MS)),
      ends: ['success', 'ERR_TIMEOUT'],
    }),
    good('grant that is not awaited', 300, calling(second, 'payLater')),
    good('script', SCRIPT_SHARE[isolation], script),
    risky(bad('abort in a wait', 100, abortedSoon(aborted, 'askInVain'), 'ERR_ABORTED')),
    risky({ ...good('abort in a race', 200, abortedSoon(aborted, 'ask')), ends: ['success', 'ERR_ABORTED'] }),
  ];
  const rest = kinds.reduce((left, { share }) => left - share, SHARES);
  kinds.push(good('echo', rest, calling(first, 'echo')));

  async function revive(): Promise<void> {
    for (const peer of [first, second, aborted, hurried, timeHog, memoryHog, flood]) await checkAlive(peer);
  }
  return { kinds, revive };
}
