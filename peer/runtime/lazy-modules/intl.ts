/**
 * The lazy modules that use the worker's ICU.
 * @module
 */
import { compareText } from '../collation.js';
import type { LazyModules } from './definition.js';

export const INTL_MODULES: LazyModules = {
  intl: {
    source: 'locale/locale.ts',
    bridged: {
      compare: (_run, left, right, settings) => compareText(String(left), String(right), String(settings)),
    },
  },
};
