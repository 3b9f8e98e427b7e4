/**
 * The lazy modules behind the language's own built-ins and `console`.
 * @module
 */
import { inspectDescription } from '../inspect.js';
import type { LazyModules } from './definition.js';

export const LANGUAGE_MODULES: LazyModules = {
  format: {
    source: 'console/format.ts',
    usedBy: /\bconsole\b/,
    bridged: {
      inspect: (_run, description, options) =>
        inspectDescription(String(description), Object(options) as Record<string, unknown>),
    },
  },
};
