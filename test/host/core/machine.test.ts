import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RunMachine } from '../../../host/core/call/machine/machine.js';
import { PeerwardError } from '../../../shared/errors.js';

const TIMEOUT_MS = 1000;

/**
 * A worker running a made-up peer, whose every step depends on all that it has been given. In each step it logs a line
 * and starts as many grant uses as `plan` says, or for 0 sets a timer. It answers once the plan is done and nothing is pending.
 */
class FakeWorker {
  /** Events that the host has not yet been given. */
  outbox = [];
  #plan;
  #turn;
  #history = '';
  #now;
  #steps = 0;
  #uses = 0;
  #pending = 0;
  #timerAt;

  constructor(plan, start, turn) {
    this.#turn = turn;
    this.#plan = plan;
    this.#now = start.now;
    this.#history = start.seed;
    this.#step();
    this.#closeTurn();
  }

  resume(deliveries) {
    for (const delivery of deliveries) {
      this.#now = delivery.now;
      if (delivery.kind === 'timer' && !(this.#timerAt <= delivery.now)) continue;
      if (delivery.kind === 'timer') this.#timerAt = undefined;
      else this.#pending--;
      this.#history += `|${delivery.grant}@${delivery.now}`;
      this.#step();
    }
    this.#closeTurn();
  }

  #step() {
    const uses = this.#plan[this.#steps++];
    if (uses === undefined) return;
    this.outbox.push({ type: 'log', entry: { level: 'log', message: `step ${this.#steps}` } });
    if (uses === 0) this.#timerAt = this.#now + 10;
    for (let count = 0; count < uses; count++, this.#pending++) {
      this.outbox.push({ type: 'grant', grant: this.#uses++, name: 'pay', input: this.#history });
    }
  }

  #closeTurn() {
    const isDone = this.#pending === 0 && this.#timerAt === undefined;
    const closing = isDone
      ? { type: 'answered', output: this.#history }
      : { type: 'waiting', timerAt: this.#timerAt };
    this.outbox.push({ ...closing, ...this.#turn });
  }
}

/** Performs a machine's effects on a fake clock, and lets a test choose what happens next. */
class World {
  now = 0;
  /** Each run of a grant, by the number of its use. */
  ran = [];
  settlements = [];
  losses = 0;
  pausedMs = 0;
  room;
  machine;
  #plan;
  #worker;
  #sent;
  #lastEvent;
  #outcome;
  #unanswered = [];
  #dueAt = { 'set-timer': Infinity, 'set-limit': Infinity };
  #seeds = 0;
  #turn;
  #pauses = [];
  error;

  constructor(
    plan,
    { hasFreshState = true, maxLength = Infinity, cpuMs = TIMEOUT_MS, turn = { cpuMs: 1 } } = {},
  ) {
    this.#turn = turn;
    this.#plan = plan;
    this.room = { maxLength, shared: { freeLength: 1e9 } };
    this.machine = new RunMachine({
      time: { timeoutMs: TIMEOUT_MS, cpuMs },
      sizes: { memoryMb: 64, grantCalls: 1000, logBytes: 65_536 },
      logRoom: this.room,
      hasFreshState,
      startAt: ({ unixMs }) => ({ seed: `seed ${this.#seeds++}`, now: unixMs }),
      pausedMsSince: (since) => this.#pauses.reduce((sum, { at, ms }) => sum + (at >= since ? ms : 0), 0),
    });
    this.#send({ type: 'ready' });
  }

  #send(event) {
    for (const effect of this.machine.step(event, { monotonicMs: this.now, unixMs: 1e12 + this.now })) {
      expect(this.settlements, `${effect.type} came after the call had settled`).toEqual([]);
      if (effect.type === 'settle') this.error = effect.error;
      if (effect.type === 'settle') this.settlements.push(effect.error?.code ?? 'succeeded');
      if (effect.type === 'send-start' || effect.type === 'send-resume') this.#sent = effect;
      if (effect.type === 'leave-worker') this.#worker = this.#sent = this.#lastEvent = undefined;
      if (effect.type === 'read-outcome') this.#outcome = effect.outcome;
      if (effect.type in this.#dueAt) this.#dueAt[effect.type] = this.now + effect.ms;
      if (effect.type === 'use-grant') {
        this.ran.push(effect.request.grant);
        this.#unanswered.push(effect.request.grant);
      }
    }
  }

  /** The next thing that the dispatcher, the worker or the host would do. Says whether there was one. */
  work() {
    const sent = this.#sent;
    this.#sent = undefined;
    if (this.machine.state === 'queued') this.#send({ type: 'dispatched', isWorkerIdle: false });
    else if (sent?.type === 'send-start') this.#worker = new FakeWorker(this.#plan, sent.start, this.#turn);
    else if (sent) this.#worker.resume(sent.deliveries);
    else if (this.#worker?.outbox.length) this.#send((this.#lastEvent = this.#worker.outbox.shift()));
    else if (this.machine.state === 'finishing' && this.#outcome) this.#send({ type: 'ended' });
    else return false;
    return true;
  }

  answer(choice = 0) {
    const [grant] = this.#unanswered.splice(choice % this.#unanswered.length, 1);
    if (grant !== undefined) this.#send({ type: 'arrived', arrival: { kind: 'answer', grant, value: '1' } });
    return grant !== undefined;
  }

  tick(ms = 1) {
    this.now += ms;
    for (const [kind, type] of [
      ['set-timer', 'timer-fired'],
      ['set-limit', 'limit-reached'],
    ]) {
      if (this.#dueAt[kind] > this.now) continue;
      this.#dueAt[kind] = Infinity;
      this.#send({ type });
    }
  }

  pause(amount) {
    const ms = amount * TIMEOUT_MS;
    this.#pauses.push({ at: this.now, ms });
    this.now += ms;
    this.pausedMs += ms;
    this.#dueAt['set-limit'] += ms;
  }

  putBack() {
    if (!this.#sent) return;
    this.#sent = undefined;
    this.#send({ type: 'put-back' });
  }

  loseWorker() {
    if (!this.#worker) return;
    this.losses++;
    this.#send({ type: 'lost', cpuMs: 0, fate: 'died' });
  }

  move() {
    this.#send({ type: 'moved' });
  }

  repeatMessage() {
    if (this.#lastEvent) this.#send(this.#lastEvent);
  }

  abort() {
    this.#send({ type: 'ended', error: new PeerwardError('ERR_ABORTED', 'aborted') });
  }

  play(actions) {
    for (const [action, amount] of actions) this[action](amount);
    while (this.settlements.length === 0) {
      if (!this.work() && !this.answer()) this.tick(10);
      expect(this.now - this.pausedMs, 'the call never settled').toBeLessThan(100 * TIMEOUT_MS);
    }
    // Nothing that comes late may have an effect.
    for (const [action, amount] of actions) if (action !== 'work') this[action](amount);
    return this;
  }
}

const plans = fc.array(fc.nat(3), { minLength: 1, maxLength: 6 });

function actionsOf(weights, maxAmount) {
  const names = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
  return fc.array(fc.tuple(fc.constantFrom(...names), fc.nat(maxAmount)), { maxLength: 80, size: 'max' });
}

const RUNS = { numRuns: 2000 };
const inOrder = (count) => [...Array(count).keys()];

test('whatever happens in whatever order, a call settles once and no grant runs twice', () => {
  const actions = actionsOf(
    { work: 50, answer: 12, tick: 8, putBack: 4, move: 4, loseWorker: 4, repeatMessage: 2, abort: 1 },
    700,
  );
  const settings = fc.record({ hasFreshState: fc.boolean(), maxLength: fc.constantFrom(0, 300, Infinity) });
  const endings = new Set();
  fc.assert(
    fc.property(plans, actions, settings, (plan, chosen, given) => {
      const { settlements, ran, room } = new World(plan, given).play(chosen);
      expect(settlements).toHaveLength(1);
      expect(ran).toEqual(inOrder(ran.length));
      expect(room.shared.freeLength).toBe(1e9);
      endings.add(settlements[0]);
    }),
    RUNS,
  );
  expect([...endings].sort()).toEqual([
    'ERR_ABORTED',
    'ERR_CRASHED',
    'ERR_PROTOCOL',
    'ERR_TIMEOUT',
    'succeeded',
  ]);
});

test('a call survives any moves and two lost workers, with each grant run and each line logged once', () => {
  const actions = actionsOf({ work: 30, answer: 8, tick: 4, putBack: 2, move: 6, loseWorker: 3 }, 12);
  let rebuilt = 0;
  fc.assert(
    fc.property(plans, actions, (plan, chosen) => {
      const { settlements, machine, ran } = new World(plan).play(chosen);
      expect(settlements).toEqual([machine.workersLost < 3 ? 'succeeded' : 'ERR_CRASHED']);
      const lines = machine.progress.logs.map(({ message }) => message);
      expect(lines).toEqual(inOrder(lines.length).map((index) => `step ${index + 1}`));
      if (machine.workersLost >= 3) return;
      expect(ran).toEqual(inOrder(plan.slice(0, lines.length).reduce((sum, uses) => sum + uses)));
      if (machine.workersLost > 0 && ran.length > 0) rebuilt++;
    }),
    RUNS,
  );
  expect(rebuilt).toBeGreaterThan(200);
});

test.each([
  ['shares its state', { hasFreshState: false }],
  ['has outgrown its log', { maxLength: 10 }],
])('a call that %s is not rebuilt once it has used a grant', (_, settings) => {
  const untilWaiting = Array(10).fill(['work']);
  expect(new World([1], settings).play([...untilWaiting, ['loseWorker']]).settlements).toEqual([
    'ERR_CRASHED',
  ]);
  expect(new World([0], settings).play([...untilWaiting, ['loseWorker']]).settlements).toEqual(['succeeded']);
});

test('turns that are repeated are not charged again', () => {
  const untilWaiting = Array(10).fill(['work']);
  const twoTurns = [...untilWaiting, ['answer', 0], ...untilWaiting];
  const [calm, rebuilt] = [[], [['loseWorker']]].map((loss) =>
    new World([1, 1]).play([...twoTurns, ...loss]),
  );
  expect([rebuilt.machine.workersLost, rebuilt.machine.time.cpuMs]).toEqual([1, calm.machine.time.cpuMs]);
});

test('pauses of any length, at any points, fail no call and are not charged', () => {
  const actions = actionsOf({ work: 30, answer: 8, tick: 4, pause: 6, putBack: 2 }, 9);
  fc.assert(
    fc.property(plans, actions, (plan, chosen) => {
      const { settlements, machine, now, pausedMs } = new World(plan).play(chosen);
      expect(settlements).toEqual(['succeeded']);
      expect(machine.time.waitedMs).toBeLessThanOrEqual(now - pausedMs);
    }),
    RUNS,
  );
});

test('wall time is held to timeoutMs and processor time to cpuMs, and the error names a limit that was spent', () => {
  const reported = fc.oneof({ arbitrary: fc.nat(600), weight: 6 }, fc.constantFrom(-1e6, NaN, undefined));
  const turns = fc.record({ cpuMs: fc.nat(400), wallMs: reported });
  const endings = new Set();
  fc.assert(
    fc.property(fc.nat(4), turns, fc.integer({ min: 1, max: 1200 }), (grants, turn, cpuMs) => {
      const { error, machine } = new World([...Array(grants).fill(1)], { cpuMs, turn }).play([]);
      const named = error?.message.match(/limits\.(\w+)/)[1];
      const wallMs = Math.max(turn.cpuMs, turn.wallMs || 0);
      endings.add(named);
      if (named === 'cpuMs') expect(machine.time.cpuMs).toBeGreaterThanOrEqual(cpuMs);
      if (named === 'timeoutMs') expect(machine.time.turnsMs).toBeGreaterThanOrEqual(TIMEOUT_MS);
      if (named) return;
      expect(machine.time.cpuMs).toBe((grants + 1) * turn.cpuMs);
      expect(machine.time.cpuMs).toBeLessThanOrEqual(cpuMs);
      expect((grants + 1) * wallMs).toBeLessThanOrEqual(TIMEOUT_MS);
    }),
    RUNS,
  );
  expect(endings).toEqual(new Set([undefined, 'cpuMs', 'timeoutMs']));
});
