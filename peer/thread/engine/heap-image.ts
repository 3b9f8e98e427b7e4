/**
 * A copy of the engine's state at one moment. It is only bytes, so any instance of the engine can take it.
 * An image shares with its parent every block that is the same: a small peer's snapshot, or a parked call,
 * costs what it changed.
 * @module
 */

/**
 * The size of the blocks that are compared. Smaller ones share more and take longer, so they suit a snapshot,
 * which is made once and read for every call.
 */
export const Grain = { fine: 1024, coarse: 4096 } as const;

const ZEROS = Buffer.alloc(1024 * 1024);

interface Span {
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

function findStretches(memory: Buffer, references: Span[], grain: number): Stretch[] {
  const stretches: Stretch[] = [];
  for (const span of references) {
    const spanEnd = span.address + span.bytes.length;
    for (let start = span.address; start < spanEnd; start += grain) {
      const end = Math.min(start + grain, spanEnd);
      const isSame = memory.compare(span.bytes, start - span.address, end - span.address, start, end) === 0;
      const source = isSame ? span : undefined;
      const last = stretches.at(-1);
      if (last && last.source === source) last.end = end;
      else stretches.push({ start, end, source });
    }
  }
  return stretches;
}

/** `parent` must end no later than `end`. */
export function captureImage(
  memory: Buffer,
  { start, end }: { start: number; end: number },
  grain: number,
  parent: HeapImage | undefined,
): HeapImage {
  const references = [...(parent?.spans ?? []), ...zeroSpans(parent?.end ?? start, end)];
  const stretches = findStretches(memory, references, grain);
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
