/**
 * The bridged functions behind `node:zlib` and the compression streams.
 *
 * The engines here are only a cache. A guest keeps the steps that it has taken, and repeats them when it is
 * answered with `null`. So an engine may be dropped at any time, and the output stays the same.
 * @module
 */
import { CODEC_KINDS, MAX_CRC_BYTES } from '../../guest/globals/zlib/steps.js';
import type { BridgedFunction, BridgedRun } from '../lazy-modules/definition.js';
import { bytesOf } from './inputs.js';
import { nodeZlib, ZlibEngine } from './zlib-engine.js';

interface Cached {
  /** Weak, so that an engine that was never closed does not keep its run's result in memory. */
  run: WeakRef<BridgedRun>;
  id: unknown;
  isBrotli: boolean;
  engine: ZlibEngine;
  /** How many steps it has taken. Absent during a step, so that one which throws spoils the engine. */
  position: number | undefined;
}

/** For all the runs of a worker. Each of zlib's holds under half a megabyte, and each of Brotli's up to a few tens. */
const MAX_ZLIB_ENGINES = 32;
const MAX_BROTLI_ENGINES = 4;

const MAX_DICTIONARY_BYTES = 256 * 1024;

/** The most recently used is last. */
const cache = new Set<Cached>();

function find(run: BridgedRun, id: unknown): Cached | undefined {
  return [...cache].find((each) => each.id === id && each.run.deref() === run);
}

function drop(cached: Cached | undefined): void {
  if (cached && cache.delete(cached)) cached.engine.close();
}

const open: BridgedFunction = (run, id, _position, name, settings, dictionary) => {
  const kind = CODEC_KINDS.find((each) => each === name);
  if (!kind || typeof id !== 'number') throw new TypeError('there is no such kind of compression');
  const words =
    dictionary === undefined ? undefined : bytesOf(dictionary, MAX_DICTIONARY_BYTES, 'a dictionary');
  drop(find(run, id));
  const isBrotli = kind.startsWith('Brotli');
  const alike = [...cache].filter((each) => each.isBrotli === isBrotli);
  if (alike.length >= (isBrotli ? MAX_BROTLI_ENGINES : MAX_ZLIB_ENGINES)) drop(alike[0]);
  cache.add({
    run: new WeakRef(run),
    id,
    isBrotli,
    engine: new ZlibEngine(kind, settings, words),
    position: 1,
  });
  return true;
};

function step(act: (engine: ZlibEngine, first: unknown, second: unknown) => unknown): BridgedFunction {
  return (run, id, position, first, second) => {
    const cached = find(run, id);
    if (!cached || typeof position !== 'number' || cached.position !== position) return null;
    cached.position = undefined;
    const answer = act(cached.engine, first, second);
    cached.position = position + 1;
    cache.delete(cached);
    cache.add(cached);
    return answer ?? true;
  };
}

export const CODEC_FUNCTIONS: Record<string, BridgedFunction> = {
  open,
  process: step((engine, input, flush) => engine.process(input, flush)),
  setLevel: step((engine, level, strategy) => engine.setLevel(level, strategy)),
  close: (run, id) => drop(find(run, id)),
};

export const ZLIB_FUNCTIONS: Record<string, BridgedFunction> = {
  crc32: (_run, input, start) =>
    nodeZlib().crc32(bytesOf(input, MAX_CRC_BYTES, 'a step of crc32'), start as number),
  // As text, since one is infinite.
  constants: () =>
    Object.entries(nodeZlib().constants)
      .filter(([name]) => !name.startsWith('ZSTD'))
      .map(([name, value]) => [name, String(value)]),
};
