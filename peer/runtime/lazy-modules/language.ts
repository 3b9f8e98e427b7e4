/**
 * The lazy modules behind the language's own built-ins and `console`.
 * @module
 */
import { timeZoneNamed } from '../date/time-zones.js';
import { inspectDescription } from '../inspect.js';
import { nearestName } from '../nearest-name.js';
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
  // The harness loads these four by name.
  script: {
    source: 'script/script.ts',
    usedBy: /\b__peerward\.script\(/,
    bridged: { nearest: (_run, name, known) => nearestName(name, known) },
  },
  callbacks: { source: 'callbacks/callbacks.ts' },
  'host-streams': {
    source: 'host-streams/host-streams.ts',
    usedBy: /\bfor await\b|\basync function\s*\*|\bfetch\(/,
  },
  'structured-values': { source: 'values/structured.ts' },
  // These three are for QuickJS alone, whose harness and sandbox load them by name.
  'call-sites': { source: 'language/call-sites.ts' },
  'regexp-statics': { source: 'language/regexp-statics.ts' },
  'time-zone': {
    source: 'date/time-zone.ts',
    bridged: {
      offsetsOn: (run, day) => timeZoneNamed(run.timeZone).localTime.offsetsOn(Number(day) | 0),
    },
  },
};
