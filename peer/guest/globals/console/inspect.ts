/**
 * `util.inspect` for a peer. The value is described here, where the peer's code may run, and laid out by the worker.
 * @module
 */
import { Describer } from './describe.js';
import { MAX_DESCRIPTION_LENGTH, UNREADABLE, type InspectOptions, type LayOut } from './description.js';

/** Besides its options, it takes Node's older arguments: `showHidden`, `depth` and `colors`. */
export type Inspect = ((value: unknown, ...settings: unknown[]) => string) & {
  custom: symbol;
  defaultOptions: InspectOptions;
};

const DEFAULT_OPTIONS: InspectOptions = {
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10_000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
};

/** The terminal codes that start and end each of Node's styles. */
const STYLE_CODES: Partial<Record<string, [number, number]>> = {
  special: [36, 39],
  number: [33, 39],
  bigint: [33, 39],
  boolean: [33, 39],
  undefined: [90, 39],
  null: [1, 22],
  string: [32, 39],
  symbol: [32, 39],
  date: [35, 39],
  regexp: [31, 39],
  module: [4, 24],
};

function stylizeInColor(text: string, style: string): string {
  const codes = STYLE_CODES[style];
  return codes ? `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m` : text;
}

function optionsFrom([first, depth, colors]: unknown[]): Partial<InspectOptions> {
  return {
    ...(depth !== undefined && { depth: depth as number }),
    ...(colors !== undefined && { colors: Boolean(colors) }),
    ...(typeof first === 'boolean' ? { showHidden: first } : (first as object)),
  };
}

export function createInspect(layOut: LayOut): Inspect {
  const defaultOptions = { ...DEFAULT_OPTIONS };

  function inspect(value: unknown, ...settings: unknown[]): string {
    const options = { ...defaultOptions, ...optionsFrom(settings) };
    if (typeof options.sorted === 'function') {
      throw new TypeError(
        'the sorted option of util.inspect cannot be a function in a peer; pass true or false',
      );
    }
    const stylize = options.colors ? stylizeInColor : String;
    const describer = new Describer({ ...options, stylize }, inspect);
    const description = JSON.stringify(describer.describe(value));
    if (description.length > MAX_DESCRIPTION_LENGTH) return UNREADABLE;
    const { compact, getters } = options;
    // JSON has no Infinity, so the numbers cross as text.
    return layOut(description, {
      depth: String(describer.maxDepth),
      maxArrayLength: String(describer.maxItems),
      maxStringLength: String(describer.maxCharacters),
      breakLength: String(options.breakLength),
      compact: typeof compact === 'boolean' ? compact : String(compact),
      getters: getters === 'get' || getters === 'set' ? getters : Boolean(getters),
      showHidden: Boolean(options.showHidden),
      colors: Boolean(options.colors),
      sorted: Boolean(options.sorted),
      numericSeparator: Boolean(options.numericSeparator),
    });
  }

  return Object.defineProperties(inspect, {
    custom: { value: Symbol.for('nodejs.util.inspect.custom'), enumerable: true },
    defaultOptions: {
      get: () => defaultOptions,
      set: (changes: object) => void Object.assign(defaultOptions, changes),
    },
  }) as Inspect;
}
