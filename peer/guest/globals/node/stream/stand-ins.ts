/**
 * readable-stream reads three web globals as it loads, which would install them for every peer that uses a stream.
 * These stand-ins reach the real ones only when used. They go on the lazy module's own `globalThis`, not the peer's.
 * @module
 */

function LazyAbortController(): AbortController {
  return new AbortController();
}

Object.assign(globalThis, {
  AbortController: LazyAbortController,
  AbortSignal: { any: (signals: AbortSignal[]) => AbortSignal.any(signals) },
  Blob: {
    [Symbol.hasInstance]: (value?: Blob) => typeof value?.arrayBuffer === 'function' && value instanceof Blob,
  },
});
