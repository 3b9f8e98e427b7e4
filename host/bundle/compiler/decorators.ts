/**
 * Compiles TypeScript's older decorators. esbuild takes one configuration for a whole build, so each file whose own
 * configuration asks for them is compiled before the build.
 * @module
 */
import { transform } from 'esbuild';
import type { Problem } from '../job.js';
import { BUILD_OPTIONS } from './options.js';
import { type Source, withoutInputMap } from './sources.js';
import type { Tsconfig } from './tsconfig.js';

/** Under these targets, TypeScript assigns class fields, so that a decorator's accessor sees them. */
const TARGET_BEFORE_FIELDS = /^es(?:[356]|201\d|202[01])$/i;

/** The helper that esbuild's output calls for every older decorator. */
const DECORATING = '__decorateClass(';

const READS_TYPE_METADATA = /["'`]design:/;

function definesFields({ useDefineForClassFields, target }: Tsconfig): boolean {
  if (typeof useDefineForClassFields === 'boolean') return useDefineForClassFields;
  return typeof target === 'string' && !TARGET_BEFORE_FIELDS.test(target);
}

/** Rejects as esbuild's `transform` does. */
export async function compileDecorators(source: Source, config: Tsconfig): Promise<Source> {
  const isAsked = config.experimentalDecorators === true;
  const isInDoubt = config.experimentalDecorators === undefined && config.gap !== undefined;
  if (!isAsked && !(isInDoubt && source.text.includes('@'))) return source;
  const { code, map } = await transform(source.contents, {
    loader: source.loader,
    target: BUILD_OPTIONS.target,
    // The main build reads these, and the target would drop them.
    supported: { 'import-attributes': true },
    keepNames: true,
    sourcemap: 'external',
    sourcesContent: false,
    logLevel: 'silent',
    tsconfigRaw: {
      compilerOptions: { experimentalDecorators: true, useDefineForClassFields: definesFields(config) },
    },
  });
  const isDecorated = code.includes(DECORATING);
  if (!isAsked) {
    const warning = `${source.name}: its decorators are compiled as standard ones, because ${config.gap}; for the older kind, set experimentalDecorators in a tsconfig.json under root`;
    return isDecorated ? { ...source, warning } : source;
  }
  // A file that imported only types has lost the syntax that made it an ES module, and so strict.
  const contents = /^(?:import|export)\s(?!\w+\s*=|=)/m.test(source.text) ? `${code}export {};\n` : code;
  return {
    ...source,
    contents: withoutInputMap(contents),
    mappings: (JSON.parse(map) as { mappings: string }).mappings,
    lacksTypeMetadata: isDecorated && config.emitDecoratorMetadata === true,
  };
}

/** Type metadata needs a type checker. Leaving it out changes nothing unless the bundle's code asks for it. */
export function checkTypeMetadata(sources: Iterable<Source>, code: string): Problem | undefined {
  const names = [...sources].filter((source) => source.lacksTypeMetadata).map(({ name }) => name);
  if (names.length === 0 || !READS_TYPE_METADATA.test(code)) return undefined;
  return {
    text: `${names.sort()[0]}: emitDecoratorMetadata is not supported, and this peer reads such metadata; compile it with tsc first, or turn the option off and name each type in its decorator`,
  };
}
