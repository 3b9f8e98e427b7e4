/**
 * The modules that a build makes up: links to what the worker supplies, and stand-ins for what a peer lacks.
 * @module
 */
import type { OnResolveResult } from 'esbuild';
import { digestOf } from '../../../shared/digest.js';
import { NODE_MODULES, type NodeModuleName } from '../../../shared/node-modules.js';
import { LINK_NAME } from '../layout.js';
import type { DefaultUse } from './default-imports.js';
import { IS_BUILT_IN } from './import-rules.js';
import {
  createIdleChannels,
  createLateRequire,
  createStandIn,
  runCommonJs,
  withDefaultFor,
} from './runtime.js';

export const STUB_NAMESPACE = 'stub';

/** Any module may import this. The sandbox supplies it, through the bundle's link. */
const PEER_ENTRY = 'peerward/peer';

/** The component's exports are not known here. esbuild looks up those of a CommonJS module as the code runs. */
const COMPONENT_EXPORTS = 'component-exports';

export const RUN_COMMON_JS = 'peerward:run-commonjs';
export const LATE_REQUIRE = 'peerward:late-require';
const CREATE_STAND_IN = 'peerward:create-stand-in';
const WITH_DEFAULT_FOR = 'peerward:with-default-for';

/** Put before the id of one of the build's files, in a stub that requires it. */
export const FILE_PREFIX = 'peerward:file:';

/** What a package's `import.meta` is rewritten to import. */
export const IMPORT_META = 'peerward:import-meta';

/** Put before a Node module's name in a `require` that should get a stand-in. */
export const STAND_IN_PREFIX = 'peerward:stand-in:';

const { stringify } = JSON;

const FIXED_STUBS = new Map([
  [PEER_ENTRY, `export const { contract } = ${LINK_NAME};`],
  [RUN_COMMON_JS, `module.exports = ${String(runCommonJs)};`],
  [
    LATE_REQUIRE,
    `module.exports = (${String(createLateRequire)})(${stringify(NODE_MODULES)}, ${LINK_NAME});`,
  ],
  [CREATE_STAND_IN, `module.exports = ${String(createStandIn)};`],
  [WITH_DEFAULT_FOR, `module.exports = ${String(withDefaultFor)};`],
]);

/** The members of refused modules that packages use while they load. They agree with a peer's `process`. */
const KNOWN_MEMBERS = new Map([
  ['diagnostics_channel', `(${String(createIdleChannels)})()`],
  ['module', `{ createRequire: () => require("${LATE_REQUIRE}") }`],
  [
    'os',
    '{ EOL: "\\n", endianness: () => "LE", platform: () => "linux", hostname: () => "localhost", homedir: () => "/", tmpdir: () => "/tmp" }',
  ],
  ['perf_hooks', '{ get performance() { return performance; } }'],
  ['tty', '{ isatty: () => false }'],
  ['worker_threads', '{ isMainThread: true, parentPort: null, workerData: null, threadId: 0 }'],
]);

function stub(id: string, contents: string): OnResolveResult {
  return { namespace: STUB_NAMESPACE, path: id, pluginData: contents };
}

export const EMPTY_STUB = stub('empty', 'module.exports = {};');

export const COMPONENT_STUB = stub(
  'component',
  `export * from "${COMPONENT_EXPORTS}"; export default ${LINK_NAME}.component.default;`,
);

/** The stub of this name, if any module may import it. */
export function fixedStub(specifier: string): OnResolveResult | undefined {
  const contents = FIXED_STUBS.get(specifier);
  return contents === undefined ? undefined : stub(specifier, contents);
}

/** Resolves what one stub imports. */
export function importedByStub(specifier: string): OnResolveResult {
  return fixedStub(specifier) ?? stub(COMPONENT_EXPORTS, `module.exports = ${LINK_NAME}.component;`);
}

/** As CommonJS, so that the worker installs the module only when the import is evaluated. */
export function nodeModuleStub(name: NodeModuleName): OnResolveResult {
  const specifier = `node:${name}`;
  return { ...stub(specifier, `module.exports = ${LINK_NAME}.require("${specifier}");`), sideEffects: false };
}

/** Packages recognise a missing optional dependency by this error code. */
export function throwingStub(message: string): OnResolveResult {
  const contents = `throw Object.assign(new Error(${stringify(message)}), { code: "MODULE_NOT_FOUND" });`;
  return stub(`absent-${digestOf(message).slice(-12)}`, contents);
}

export function hasKnownMembers(builtIn: string): boolean {
  return KNOWN_MEMBERS.has(builtIn);
}

/** `builtIn` is the name of a refused Node module, without `node:`. */
export function standInStub(builtIn: string): OnResolveResult {
  const given = [stringify(builtIn), stringify(IS_BUILT_IN), KNOWN_MEMBERS.get(builtIn) ?? '{}'];
  const contents = `module.exports = require("${CREATE_STAND_IN}")(${given.join(', ')});`;
  return { ...stub(`stand-in:${builtIn}`, contents), sideEffects: false };
}

/** Stands between a CommonJS file and an importer that reads members of its default export. */
export function defaultImportStub(fileId: string, use: DefaultUse): OnResolveResult {
  const given = `require(${stringify(FILE_PREFIX + fileId)}), ${stringify(use)}`;
  const contents = `module.exports = require("${WITH_DEFAULT_FOR}")(${given});`;
  return stub(`default-import-${digestOf(contents).slice(-12)}`, contents);
}

/** A file's place is its name in the bundle, under a root that is no real folder. */
export function importMetaStub(fileName: string): OnResolveResult {
  const filename = `/${fileName}`;
  const dirname = filename.slice(0, filename.lastIndexOf('/'));
  const meta = { url: `file://${encodeURI(filename)}`, filename, dirname };
  return stub(`import-meta:${fileName}`, `export default ${stringify(meta)};`);
}
