/**
 * Rewrites an engine's stack trace to the author's files and lines. The peer controls every byte of a stack.
 * @module
 */
import { setImmediate } from 'node:timers/promises';
import { BUNDLE_FILE_NAME } from '../../shared/bundle-format.js';
import type { SourceLocation } from '../support/source-location.js';
import type { StackMapper } from '../core/call/thrown.js';
import { PACKAGE_PREFIX } from './layout.js';
import { type FindOrigin, type Origin, originsOf } from './origins.js';

type MappedStack = ReturnType<StackMapper>;

interface Frame {
  text: string;
  origin?: Origin;
}

/** Frames are read from this much of a stack's end; V8 puts the message, of any length, before them. */
const MAX_STACK_LENGTH = 64 * 1024;
const MAX_FRAMES = 100;

/** The map of a bundle up to this length takes a few milliseconds to read, so that can wait for its first error. */
const MAX_LAZY_LENGTH = 256 * 1024;

const FRAME_LINE = /^ {4}at (.{1,500})$/gm;
const NATIVE_MARK = ' (native)';
/** QuickJS has no position for a function that is stopped in a loop before it has called anything. */
const UNPLACED_MARK = ' (missing)';
const POSITION = `${BUNDLE_FILE_NAME.replace('.', '\\.')}:([1-9]\\d{0,8}):([1-9]\\d{0,8})`;
const NAMED_FRAME = new RegExp(`^(.* \\()${POSITION}(\\))$`);
const BARE_FRAME = new RegExp(`^(async |)${POSITION}()$`);

/** Of all the logs of one call. Each takes a few microseconds of the main thread, and may add a long file name. */
const MAX_LOGGED_FRAMES = 2000;

/** A logged frame may be indented inside an object, or quoted inside a string. This is what precedes its position. */
const FRAME_START = /(?:(\n +)|\b)at (?:[^\n]* \(|async )?$/;
const MAX_FRAME_START_LENGTH = 160;
const LOGGED_POSITION = new RegExp(POSITION, 'g');

function mapFrame(text: string, findOrigin: FindOrigin | undefined): Frame | undefined {
  if (text.endsWith(NATIVE_MARK)) return { text };
  if (text.endsWith(UNPLACED_MARK)) return { text: text.slice(0, -UNPLACED_MARK.length) };
  const match = NAMED_FRAME.exec(text) ?? BARE_FRAME.exec(text);
  if (match === null) return undefined;
  if (findOrigin === undefined) return { text };
  const [, before = '', line, column, after = ''] = match;
  const origin = findOrigin(Number(line), Number(column));
  return origin && { text: `${before}${origin.file}:${origin.line}:${origin.column}${after}`, origin };
}

/** The first frame in the author's own files, or else the first in a package or a provided module. */
function locate(frames: Frame[]): SourceLocation | undefined {
  const origins = frames.flatMap((frame) => frame.origin ?? []);
  const outsidePackages = origins.filter(({ file }) => !file.startsWith(PACKAGE_PREFIX));
  const origin = outsidePackages.find(({ readLine }) => readLine) ?? outsidePackages[0] ?? origins[0];
  if (origin === undefined) return undefined;
  const { readLine, ...position } = origin;
  const text = readLine?.(origin.line);
  return text === undefined ? position : { ...position, text };
}

function mapStack(stack: string, findOrigin: FindOrigin | undefined): MappedStack {
  const frames: Frame[] = [];
  for (const [, text = ''] of stack.slice(-MAX_STACK_LENGTH).matchAll(FRAME_LINE)) {
    const frame = mapFrame(text, findOrigin);
    if (frame !== undefined) frames.push(frame);
    if (frames.length === MAX_FRAMES) break;
  }
  // Built-ins below the peer's last frame were called by the sandbox.
  const shown = frames.slice(0, frames.findLastIndex(({ text }) => !text.endsWith(NATIVE_MARK)) + 1);
  return { stack: shown.map(({ text }) => `    at ${text}`).join('\n'), location: locate(shown) };
}

function mapLogs(messages: string[], findOrigin: FindOrigin): string[] {
  let framesLeft = MAX_LOGGED_FRAMES;
  return messages.map((message) => {
    let mapped = '';
    let done = 0;
    // Finding the file's name first keeps the time linear, whatever else the message holds.
    for (const position of message.matchAll(LOGGED_POSITION)) {
      if (--framesLeft < 0) break;
      const [text, line, column] = position;
      const before = message.slice(done, position.index);
      const frameStart = FRAME_START.exec(before.slice(-MAX_FRAME_START_LENGTH));
      if (!frameStart) continue;
      done = position.index + text.length;
      const origin = findOrigin(Number(line), Number(column));
      if (origin) {
        mapped += `${before}${origin.file}:${origin.line}:${origin.column}`;
      } else if (frameStart[1]) {
        // The bundler wrote this code, so its frame is left out.
        mapped += before.slice(0, -frameStart[0].length);
        if (message[done] === ')') done++;
      } else {
        mapped += before + text;
      }
    }
    return mapped + message.slice(done);
  });
}

/** Reads the bundle's map at first use, unless `prepare` has. Without a usable map, frames stay as they are. */
export function createStackMapper(bundle: string): StackMapper {
  const steps = originsOf(bundle);
  const isLazy = bundle.length <= MAX_LAZY_LENGTH;
  let progress: ReturnType<typeof steps.next> | undefined;

  function readMap(): FindOrigin | undefined {
    while (!progress?.done) progress = steps.next();
    return progress.value;
  }

  function inLogs(messages: string[]): string[] {
    const hasFrames = messages.some((message) => message.includes(`${BUNDLE_FILE_NAME}:`));
    const findOrigin = hasFrames ? readMap() : undefined;
    return findOrigin ? mapLogs(messages, findOrigin) : messages;
  }

  async function prepare(): Promise<void> {
    if (isLazy) return;
    while (!progress?.done) {
      progress = steps.next();
      await setImmediate();
    }
  }

  return Object.assign((stack: string) => mapStack(stack, readMap()), { prepare, inLogs });
}
