// Plays generated steps on a Transform, and lists what it emits and answers.
import { finished, Transform } from 'node:stream';
import { setImmediate as nextRound } from 'node:timers/promises';

const EVENTS = ['end', 'finish', 'close', 'drain', 'error'];
const DELAYS = { none: (done) => done(), tick: process.nextTick, immediate: setImmediate };

async function play({ options, delay, steps }) {
  const seen = [];
  const note = (name) => (value) => void seen.push(`${name} ${value?.code ?? value ?? ''}`);
  const transform = (chunk, _encoding, done) => DELAYS[delay](() => done(null, chunk));
  const stream = new Transform({ ...options, transform });
  for (const name of EVENTS) stream.on(name, note(name));
  finished(stream, note('finished'));
  const actions = {
    write: () => note('write')(stream.write('ab', note('written'))),
    read: () => note('read')(stream.read(1)),
    flow: () => stream.on('data', note('data')),
    end: () => stream.end(note('ended')),
    fail: () => stream.destroy(new Error('failed')),
    wait: () => nextRound(),
  };
  for (const step of steps) await (actions[step] ?? (() => void stream[step]()))();
  for (let round = 0; round <= steps.length; round++) await nextRound();
  return [...seen, stream.destroyed, stream.writableFinished, stream.readableEnded];
}

export async function playAll(plays) {
  const results = [];
  for (const each of plays) results.push(await play(each));
  return results;
}
