/**
 * The lazy modules for the web's APIs, and for `node:zlib`, which shares its engines with the compression streams.
 * @module
 */
import { BASE64_FUNCTIONS, TEXT_FUNCTIONS } from '../web/text.js';
import { URL_FUNCTIONS } from '../web/url.js';
import { CODEC_FUNCTIONS, ZLIB_FUNCTIONS } from '../web/zlib.js';
import type { BridgedRun, LazyModules } from './definition.js';

const STREAM_CLASSES = [
  'ByteLengthQueuingStrategy',
  'CompressionStream',
  'CountQueuingStrategy',
  'DecompressionStream',
  'ReadableByteStreamController',
  'ReadableStream',
  'ReadableStreamBYOBReader',
  'ReadableStreamBYOBRequest',
  'ReadableStreamDefaultController',
  'ReadableStreamDefaultReader',
  'TextDecoderStream',
  'TextEncoderStream',
  'TransformStream',
  'TransformStreamDefaultController',
  'WritableStream',
  'WritableStreamDefaultController',
  'WritableStreamDefaultWriter',
];

/** It has the form of Node's, so a body has the same length. */
function multipartBoundary({ random }: BridgedRun): string {
  return `----formdata-undici-0${Array.from(random.bytes(11), (byte) => byte % 10).join('')}`;
}

export const WEB_MODULES: LazyModules = {
  base64: { source: 'text/base64.ts', globals: ['atob', 'btoa'], bridged: BASE64_FUNCTIONS },
  blob: { source: 'blob/blob.ts', globals: ['Blob', 'File'] },
  codec: { source: 'zlib/codec.ts', usedBy: /\bnew (?:Dec|C)ompressionStream\b/, bridged: CODEC_FUNCTIONS },
  'dom-events': {
    source: 'dom-events/index.ts',
    globals: ['AbortController', 'AbortSignal', 'CustomEvent', 'Event', 'EventTarget', 'reportError'],
  },
  'dom-exception': { source: 'dom-exception/dom-exception.ts', globals: ['DOMException'] },
  fetch: { source: 'fetch/index.ts', globals: ['fetch', 'Headers', 'Request', 'Response'] },
  'form-data': {
    source: 'form-data/index.ts',
    globals: ['FormData'],
    bridged: { boundary: multipartBoundary },
  },
  messaging: {
    source: 'messaging/index.ts',
    globals: ['ErrorEvent', 'MessageChannel', 'MessageEvent', 'MessagePort', 'PromiseRejectionEvent'],
  },
  navigator: {
    source: 'navigator/navigator.ts',
    globals: ['Navigator', 'navigator'],
    bridged: { language: (run) => run.locale },
  },
  performance: {
    source: 'performance/performance.ts',
    globals: ['Performance', 'performance'],
    bridged: {
      now: (run) => run.performanceNow(),
      timeOrigin: (run) => run.dateNow() - run.performanceNow(),
    },
  },
  'structured-clone': { source: 'structured-clone/index.ts', globals: ['structuredClone'] },
  text: { source: 'text/text.ts', globals: ['TextDecoder', 'TextEncoder'], bridged: TEXT_FUNCTIONS },
  url: { source: 'url/index.ts', globals: ['URL', 'URLSearchParams'], bridged: URL_FUNCTIONS },
  'url-pattern': { source: 'url/url-pattern.ts', globals: ['URLPattern'] },
  'web-streams': {
    source: 'web-streams/streams.ts',
    globals: STREAM_CLASSES,
    nodeModules: ['stream/web'],
    usedBy: /\.(?:getReader|pipeThrough|pipeTo)\(/,
  },
  zlib: { source: 'zlib/zlib.ts', nodeModules: ['zlib'], bridged: ZLIB_FUNCTIONS },
  'zlib-streams': {
    source: 'zlib/zlib-streams.ts',
    usedBy: /\bcreate(?:Gzip|Gunzip|Unzip|(?:De|In)flate|Brotli)/,
  },
};
