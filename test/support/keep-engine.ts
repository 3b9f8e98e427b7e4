// V8 shares the machine code of a WebAssembly binary within a process, for as long as something holds it. Holding the
// engine here spares each test's new threads from compiling it again.
import { readFileSync } from 'node:fs';

globalThis.keptEngine = new WebAssembly.Module(readFileSync('dist/guest/quickjs.wasm'));
