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

interface Region {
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

function findRegions(memory: Buffer, references: Span[], grain: number): Region[] {
  const regions: Region[] = [];
  for (const span of references) {
    const spanEnd = span.address + span.bytes.length;
    for (let start = span.address; start < spanEnd; start += grain) {
      const end = Math.min(start + grain, spanEnd);
      const isSame = memory.compare(span.bytes, start - span.address, end - span.address, start, end) === 0;
      const source = isSame ? span : undefined;
      const last = regions.at(-1);
      if (last && last.source === source) last.end = end;
      else regions.push({ start, end, source });
    }
  }
  return regions;
}

/** `parent` must end no later than `end`. */
export function captureImage(
  memory: Buffer,
  { start, end }: { start: number; end: number },
  grain: number,
  parent: HeapImage | undefined,
): HeapImage {
  const references = [...(parent?.spans ?? []), ...zeroSpans(parent?.end ?? start, end)];
  const regions = findRegions(memory, references, grain);
  const changed = regions.filter((region) => !region.source);
  const own = Buffer.allocUnsafeSlow(changed.reduce((sum, region) => sum + region.end - region.start, 0));

  let used = 0;
  const spans = regions.map(({ start: address, end: stop, source }): Span => {
    if (source)
      return { address, bytes: source.bytes.subarray(address - source.address, stop - source.address) };
    const bytes = own.subarray(used, (used += stop - address));
    memory.copy(bytes, 0, address, stop);
    return { address, bytes };
  });
  return { spans, end, ownBytes: own.length };
}
