/**
 * Tests that never import their component pass whatever it does. A store may hold such an entry, which still
 * resolves, with a warning.
 * @module
 */
import { LINK_NAME } from '../bundle/layout.js';

export const UNTESTED = 'the tests do not import the component, so they test nothing of it';

/** `tests` is their bundle, in which the import has become a use of the sandbox's link. */
export function importsComponent(tests: string): boolean {
  return tests.includes(`${LINK_NAME}.component`);
}
