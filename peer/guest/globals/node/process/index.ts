/**
 * The global `process`, and `node:process`. Nothing in it comes from the machine.
 *
 * Packages compare `version` and `versions.node` to learn which APIs they may use, and some cannot load without them.
 * A client that finds a `process` that prints as `[object process]` goes on to use `http`, so this one does not.
 * @module
 */
import { nodeModuleNamed } from '../../../../../shared/node-modules.js';
import type { Install, ModuleScope } from '../../../lazy-modules/scope.js';
import { invalidType, unavailable, type AnyFunction } from '../errors.js';
import { createNextTick } from './next-tick.js';

/** The Node whose modules these follow. */
const VERSION = 'v24.0.0';

const EMITTER_METHODS = [
  ...['on', 'once', 'off', 'emit', 'addListener', 'prependListener', 'prependOnceListener', 'removeListener'],
  ...['removeAllListeners', 'listeners', 'rawListeners', 'listenerCount', 'eventNames'],
  ...['setMaxListeners', 'getMaxListeners'],
];

const NEEDING_AUTHORITY = [
  ...['abort', 'exit', 'kill', 'chdir', 'umask', 'binding', 'dlopen', 'loadEnvFile', 'openStdin'],
  ...['cpuUsage', 'memoryUsage', 'resourceUsage', 'availableMemory', 'constrainedMemory'],
  ...['getActiveResourcesInfo', 'setUncaughtExceptionCaptureCallback'],
];

type Emitter = Record<string, AnyFunction>;

interface WarningOptions {
  type?: string;
  code?: string;
  detail?: string;
}

/** A prototype with the methods of `EventEmitter`, which installs `events` only when one of them is called. */
function lazyEmitter({ load }: ModuleScope): Emitter {
  const emitter: Emitter = {};
  for (const name of EMITTER_METHODS) {
    emitter[name] = function (...inputs) {
      const { prototype } = load('events')['node:events'] as { prototype: Emitter };
      return prototype[name]?.apply(this, inputs);
    };
  }
  return emitter;
}

function hrtime(since?: [number, number]): [number, number] {
  if (since !== undefined && !Array.isArray(since)) throw invalidType('time', 'an instance of Array', since);
  const nanoseconds = Math.round(performance.now() * 1e6) - (since ? since[0] * 1e9 + since[1] : 0);
  const seconds = Math.floor(nanoseconds / 1e9);
  return [seconds, nanoseconds - seconds * 1e9];
}
hrtime.bigint = (): bigint => BigInt(Math.round(performance.now() * 1e6));

function warningOf(warning: unknown, second: unknown, third: unknown): Error & WarningOptions {
  if (warning instanceof Error) return warning;
  if (typeof warning !== 'string')
    throw invalidType('warning', 'of type string or an instance of Error', warning);
  const options = (
    typeof second === 'string' ? { type: second, code: third } : (second ?? {})
  ) as WarningOptions;
  const error: Error & WarningOptions = Object.assign(new Error(warning), {
    name: options.type || 'Warning',
  });
  if (typeof options.code === 'string') error.code = options.code;
  if (typeof options.detail === 'string') error.detail = options.detail;
  return error;
}

/** On Node, setting `TZ` moves every date, which a peer cannot do. */
function setVariable(env: object, name: string | symbol, value: unknown): boolean {
  const zoneOf = (timeZone?: string): string =>
    new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  if (name === 'TZ' && value !== undefined && zoneOf(value as string) !== zoneOf()) {
    throw new Error(
      'process.env.TZ cannot change the time zone in a peer; pass the timeZone option to host.load or host.run',
    );
  }
  return Reflect.set(env, name, String(value));
}

export const install: Install = (scope) => {
  const emitter = lazyEmitter(scope);
  const nextTick = createNextTick(scope);
  const process = Object.create(emitter) as Emitter & { noDeprecation?: unknown; throwDeprecation?: unknown };

  /** Each write is one entry in the call's logs. */
  function output(fd: number, level: 'log' | 'error'): object {
    // A character may be split between two writes.
    let decoder: TextDecoder | undefined;
    const decode = (bytes: unknown): string =>
      (decoder ??= new TextDecoder()).decode(bytes as Uint8Array, { stream: true });
    function write(chunk: unknown, ...rest: unknown[]): boolean {
      const text = typeof chunk === 'string' ? chunk : decode(chunk);
      if (text !== '') scope.currentRun()?.bridge.log(level, text.replace(/\n$/, ''));
      const callback = rest.at(-1);
      if (typeof callback === 'function') nextTick(callback as AnyFunction);
      return true;
    }
    function end(this: Emitter, ...inputs: unknown[]): object {
      const hasChunk = inputs[0] !== undefined && typeof inputs[0] !== 'function';
      write(hasChunk ? inputs.shift() : '', ...inputs);
      nextTick(() => this.emit?.('finish'));
      return this;
    }
    return Object.assign(Object.create(emitter) as object, { fd, writable: true, write, end });
  }

  function emitWarning(given: unknown, second?: unknown, third?: unknown): void {
    const warning = warningOf(given, second, third);
    const isDeprecation = warning.name === 'DeprecationWarning';
    if (isDeprecation && process.noDeprecation) return;
    nextTick(() => {
      if (isDeprecation && process.throwDeprecation) throw warning;
      const { code, name, message, detail } = warning;
      const text = `${code ? `[${code}] ` : ''}${name}: ${message}${detail ? `\n${detail}` : ''}`;
      scope.currentRun()?.bridge.log('warn', text);
      if ('_events' in process) process.emit?.('warning', warning);
    });
  }

  function getBuiltinModule(specifier: string): unknown {
    const name = nodeModuleNamed(specifier);
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- a lazy module's own `require`.
    return name && require(`node:${name}`);
  }

  const stdin = unavailable('process.stdin', ['on', 'once', 'read', 'pipe', 'resume', 'setEncoding']);
  Object.assign(process, {
    ...unavailable('process', NEEDING_AUTHORITY),
    title: 'peerward',
    version: VERSION,
    versions: { node: VERSION.slice(1) },
    release: { name: 'peerward' },
    features: {},
    platform: 'linux',
    arch: 'x64',
    pid: 1,
    ppid: 0,
    argv: ['peerward', '/peer'],
    argv0: 'peerward',
    execArgv: [],
    exitCode: undefined,
    env: new Proxy({}, { set: setVariable }),
    cwd: () => '/',
    uptime: () => performance.now() / 1000,
    hrtime,
    nextTick,
    emitWarning,
    getBuiltinModule,
    stdin: { fd: 0, ...stdin, [Symbol.asyncIterator]: stdin.read },
    stdout: output(1, 'log'),
    stderr: output(2, 'error'),
  });
  return { process, 'node:process': process };
};
