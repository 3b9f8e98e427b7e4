/**
 * The code that runs in a peer's contexts: the harness, the lazy modules and the bundle. Each is compiled once, and
 * can then be run in any number of contexts.
 * @module
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { constants, createContext, Script, type Context } from 'node:vm';
import { BUNDLE_FILE_NAME } from '../../shared/bundle-format.js';
import { WORKER_FILE_NAME } from '../../shared/process-channel.js';
import type { PeerSpec } from '../../shared/worker-messages.js';
import { LAZY_MODULES } from '../runtime/lazy-modules/index.js';
import { RejectFunctions } from './reject-functions.js';

/** Otherwise Node would read and rewrite the stack of whatever is thrown. */
const RUN_OPTIONS = { displayErrors: false };

export class PeerCode {
  readonly rejectFunctions: RejectFunctions;
  /** Why the bundle is not JavaScript, if it is not. */
  readonly compileError: Error | undefined;
  readonly #bundle: Script | undefined;
  readonly #harness: Script;
  readonly #modules = new Map<string, Script>();
  readonly #importModuleDynamically: (specifier: string) => never;

  /** `refuseImport` throws an error of the context that is running. Node's own would belong to this realm. */
  constructor(
    readonly spec: PeerSpec,
    refuseImport: (specifier: string) => never,
  ) {
    this.#importModuleDynamically = refuseImport;
    this.rejectFunctions = new RejectFunctions(spec.code);
    this.#harness = this.#compileFile('harness.js');
    try {
      this.#bundle = this.#compile(spec.code, BUNDLE_FILE_NAME);
    } catch (error) {
      this.compileError = error as Error;
    }
  }

  /** Its global object is an ordinary one, with no object of this realm behind it. */
  newContext(): Context {
    const options = {
      codeGeneration: { strings: true, wasm: false },
      importModuleDynamically: this.#importModuleDynamically,
    };
    return createContext(constants.DONT_CONTEXTIFY, options);
  }

  runHarness(context: Context): unknown {
    return this.#harness.runInContext(context, RUN_OPTIONS);
  }

  runBundle(context: Context): unknown {
    return this.#bundle?.runInContext(context, RUN_OPTIONS);
  }

  runModule(context: Context, moduleName: string): unknown {
    if (!Object.hasOwn(LAZY_MODULES, moduleName)) return undefined;
    const script = this.#modules.get(moduleName) ?? this.#compileFile(join('modules', `${moduleName}.js`));
    this.#modules.set(moduleName, script);
    return script.runInContext(context, RUN_OPTIONS);
  }

  #compileFile(file: string): Script {
    return this.#compile(readFileSync(join(__dirname, file), 'utf8'), WORKER_FILE_NAME);
  }

  #compile(source: string, filename: string): Script {
    return new Script(source, { filename, importModuleDynamically: this.#importModuleDynamically });
  }
}
