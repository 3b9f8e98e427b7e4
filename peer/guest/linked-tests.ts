/**
 * Runs a bundle of tests against a component. Each is compiled by itself, so neither can alter the other's text.
 * @module
 */
import { TEST_PREFIX, type BundleMain } from '../../shared/bundle-format.js';

type Namespace = Record<string, unknown>;

/** Each answers only whether it passed, so a test may return what could not leave the sandbox. */
function verdictsOf(tests: Namespace): Namespace {
  const verdicts: Namespace = {};
  for (const name of Object.keys(tests)) {
    if (!name.startsWith(TEST_PREFIX)) continue;
    const test = tests[name];
    verdicts[name] = async (): Promise<boolean> => {
      if (typeof test !== 'function') throw new TypeError('it is not a function');
      return (await (test as () => unknown)()) !== false;
    };
  }
  return verdicts;
}

/** A module whose operations are the tests. */
export function linkTests(component: BundleMain, tests: BundleMain): BundleMain {
  return async (link) => {
    let exported: Namespace = {};
    await component({ ...link, export: (namespace) => (exported = namespace) });
    await tests({ ...link, component: exported, export: (namespace) => link.export(verdictsOf(namespace)) });
  };
}
