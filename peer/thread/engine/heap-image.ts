/**
 * A copy of the engine's state at one moment. It is only bytes, so any instance of the engine can take it.
 * An image shares with its parent every block that is the same: a small peer's snapshot, or a parked call,
 * costs what it changed.
 * @module
 */

/** Smaller blocks share more, and take longer to compare. */
const BLOCK_BYTES = 4096;

const ZEROS = Buffer.alloc(256 * BLOCK_BYTES);

export interface Span {
  address: number;
  bytes: Buffer;
}

export interface HeapImage {
  /** In order and without gaps, up to `end`. */
  spans: Span[];
  end: number;
  /** The bytes that it does not share with its parent. */
  ownBytes: number;
}

interface Stretch {
  start: number;
  end: number;
  /** The parent's span that holds the same bytes, if they are unchanged. */
  source: Span | undefined;
}

/** Memory past a parent's end began as zeros, and often still is. */
function zeroSpans(start: number, end: number): Span[] {
  const spans: Span[] = [];
  for (let address = start; address < end; address += ZEROS.length) {
    spans.push({ address, bytes: ZEROS.subarray(0, Math.min(ZEROS.length, end - address)) });
  }
  return spans;
}

function findStretches(memory: Buffer, start: number, end: number, parent?: HeapImage): Stretch[] {
  const stretches: Stretch[] = [];
  function extend(from: number, to: number, source: Span | undefined): void {
    const last = stretches.at(-1);
    if (last && last.source === source) last.end = to;
    else stretches.push({ start: from, end: to, source });
  }

  for (const span of [...(parent?.spans ?? []), ...zeroSpans(parent?.end ?? start, end)]) {
    for (let offset = 0; offset < span.bytes.length; offset += BLOCK_BYTES) {
      const address = span.address + offset;
      const isSame =
        memory.compare(span.bytes, offset, offset + BLOCK_BYTES, address, address + BLOCK_BYTES) === 0;
      extend(address, address + BLOCK_BYTES, isSame ? span : undefined);
    }
  }
  return stretches;
}

/** `start` and `end` are multiples of the block size, and `parent` ends no later than `end`. */
export function captureImage(memory: Buffer, start: number, end: number, parent?: HeapImage): HeapImage {
  const stretches = findStretches(memory, start, end, parent);
  const changed = stretches.filter((stretch) => !stretch.source);
  const own = Buffer.allocUnsafeSlow(changed.reduce((sum, stretch) => sum + stretch.end - stretch.start, 0));

  let used = 0;
  const spans = stretches.map(({ start: address, end: stop, source }): Span => {
    if (source)
      return { address, bytes: source.bytes.subarray(address - source.address, stop - source.address) };
    const bytes = own.subarray(used, (used += stop - address));
    memory.copy(bytes, 0, address, stop);
    return { address, bytes };
  });
  return { spans, end, ownBytes: own.length };
}
