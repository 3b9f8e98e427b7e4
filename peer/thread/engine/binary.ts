/**
 * Reads the QuickJS binary and changes it in these ways, all by byte offset, which is why any binary but
 * the tested one is refused.
 *
 * 1. Its memory gets a maximum.
 * 2. Its allocator no longer asks WebAssembly where memory ends, or for more. It calls the `fd_close`
 *    import instead, which has the right signature and no other use. Real memory can never shrink; this
 *    way the worker owns the end of the heap, and can move it back between calls.
 * 3. `pow`, which is behind both `**` and `Math.pow`, calls the function in a new slot of the table.
 * 4. A stack keeps the frame of the constructor that made the error, so that the harness can tell the engine's own
 *    errors from a peer's. And if the harness's hook for stacks overflows the stack, the engine calls it again
 *    from the frame above.
 * 5. A date's setter that is given `NaN` makes the date invalid, as the language requires.
 * 6. A negative BigInt is compared with a negative float in the right order.
 * @module
 */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { digestOf } from '../../../shared/digest.js';
import { PeerwardError } from '../../../shared/errors.js';
import type { EngineExports } from './exports.js';

const TESTED_DIGEST = 'sha256:4dc2ff0d041a35fa89e2b08158c4fd4b625aafd134a297eb8da33a99f776ee21';

export const PAGE_BYTES = 64 * 1024;

/** One page short of 2 GiB, so that every address is a positive 32-bit integer. */
export const MAX_PAGES = 32_767;

/** The argument with which the allocator asks for the heap's end in bytes, rather than for more pages. */
export const SIZE_QUERY = -1;

/** The first slot past the binary's own table of functions. */
export const POW_SLOT = 533;

const CALL_FD_CLOSE = '1007';

interface Patch {
  offsets: number[];
  before: string;
  after: string;
}

/** Later offsets first: the last patch alone changes the length. */
const PATCHES: Patch[] = [
  // memory.size; i32.const 16; i32.shl  becomes  i32.const -1; call; nop
  { offsets: [496_271, 496_640, 500_815], before: '3f00411074', after: `417f${CALL_FD_CLOSE}01` },
  // memory.grow  becomes  call
  { offsets: [496_603, 500_846], before: '4000', after: CALL_FD_CLOSE },
  // In a date's setters:  if (!isValid) return NaN  becomes  argc *= isValid, and with no arguments they store NaN
  {
    offsets: [375_354],
    before: '20074504404280808080e07e210a0c010b',
    after: '200220076c210201010101010101010101',
  },
  // The flag that skips the first frame, in the errors' constructor:  i32.const 1  becomes  i32.const 0
  { offsets: [143_161], before: '4101', after: '4100' },
  // Comparing a BigInt with a float of another exponent:  f < e ? -1 : 1  becomes  (f < e) ^ isNegative ? -1 : 1
  {
    offsets: [136_305],
    before: '2200200541ff076b2202470440417f410120002002481b2102',
    after: '200541ff076b6b22000440417f4101200067452003731b2102',
  },
  // The start of pow  becomes  local.get 0; local.get 1; i32.const POW_SLOT; call_indirect; return
  { offsets: [115_537], before: '2001bd2203423488a741ff0f71', after: '20002001419504111f000f0101' },
  // The stack of an error whose hook threw:  null  becomes  undefined
  { offsets: [96_904], before: '428080808020', after: '428080808030' },
  // The memory section: at least 18 pages  becomes  from 18 to MAX_PAGES
  { offsets: [2993], before: '0503010012', after: '0506010112ffff01' },
];

/** The path of a file that the engine's package exports. */
function engineFile(name: string): string {
  return createRequire(import.meta.url).resolve(`quickjs-wasi/${name}`);
}

function applyPatch(binary: Buffer, offset: number, { before, after }: Patch): Buffer {
  const end = offset + before.length / 2;
  if (binary.toString('hex', offset, end) !== before) throw new Error(`unexpected engine code at ${offset}`);
  if (before.length !== after.length) {
    return Buffer.concat([binary.subarray(0, offset), Buffer.from(after, 'hex'), binary.subarray(end)]);
  }
  binary.write(after, offset, 'hex');
  return binary;
}

export function compileEngine(): WebAssembly.Module {
  let binary: Buffer = readFileSync(engineFile('quickjs.wasm'));
  if (digestOf(binary) !== TESTED_DIGEST) {
    throw new PeerwardError(
      'ERR_CRASHED',
      'quickjs.wasm is not the binary that peerward was tested with; install quickjs-wasi 3.7.1, with no override',
    );
  }
  for (const patch of PATCHES) {
    for (const offset of patch.offsets) binary = applyPatch(binary, offset, patch);
  }
  return new WebAssembly.Module(binary as Uint8Array<ArrayBuffer>);
}

interface Linker {
  loadExtension(extension: { name: string; wasm: WebAssembly.Module }, main: EngineExports): Promise<object>;
  initExtension(extension: object, main: EngineExports): void;
}

/** Adds the native `TextEncoder` and `TextDecoder`. The package does not export its linker, so it is found by path. */
export async function linkTextEncoding(exports: EngineExports): Promise<void> {
  const linkerUrl = new URL('dist/extensions.js', pathToFileURL(engineFile('quickjs.wasm')));
  const linker = (await import(linkerUrl.href)) as Linker;
  const wasm = new WebAssembly.Module(readFileSync(engineFile('encoding.so')));
  linker.initExtension(await linker.loadExtension({ name: 'encoding', wasm }, exports), exports);
}
