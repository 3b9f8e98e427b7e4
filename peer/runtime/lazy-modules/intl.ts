/**
 * The lazy modules that use the worker's ICU.
 * @module
 */
import { classFor, describeClasses, optionNamesOf } from '../intl/classes.js';
import { instanceFor, readSettings } from '../intl/instances.js';
import { invoke, readArgument } from '../intl/invoke.js';
import { rankAlphabet } from '../intl/ranks.js';
import { findSegments } from '../intl/segments.js';
import { caseLanguage, changeCase, compare } from '../intl/strings.js';
import type { LazyModules } from './definition.js';

export const INTL_MODULES: LazyModules = {
  locale: {
    source: 'locale/methods.ts',
    usedBy: /\.(?:localeCompare|toLocale\w+)\(/,
    bridged: {
      optionNames: (_run, kind) => optionNamesOf(String(kind)),
      compare,
      rank: rankAlphabet,
      caseLanguage,
      changeCase,
    },
  },
  intl: {
    source: 'intl/intl.ts',
    globals: ['Intl'],
    bridged: {
      describe: describeClasses,
      check: (run, settings) => void instanceFor(run, settings),
      invoke,
      segment: findSegments,
      getCanonicalLocales: (_run, settings) =>
        Intl.getCanonicalLocales(readSettings(settings).locales as string[]),
      supportedValuesOf: (_run, key) => Intl.supportedValuesOf(readArgument(key) as 'calendar'),
      supportedLocalesOf(_run, settings) {
        const { kind, locales, options } = readSettings(settings);
        return classFor(kind).supportedLocalesOf(locales, options);
      },
    },
  },
};
