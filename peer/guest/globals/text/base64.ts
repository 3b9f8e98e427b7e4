/**
 * `atob` and `btoa`.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { requireArguments, toText } from '../web-idl/web-idl.js';

/** The most characters that one bridged call converts. A multiple of both 3 and 4, so the parts need no padding. */
export const MAX_BASE64_STEP = 96 * 1024;

export const install: Install = (scope) => {
  const engine = scope.engineText;

  /** An error always comes from the worker, so that it is Node's. */
  function tryEngine(name: 'atob' | 'btoa', text: string): string | undefined {
    try {
      return engine?.[name](text);
    } catch {
      return undefined;
    }
  }

  function convertInSteps(name: 'atob' | 'btoa', text: string): string {
    let converted = '';
    for (let start = 0; start < text.length; start += MAX_BASE64_STEP) {
      converted += scope.callWorker(`base64.${name}`, text.slice(start, start + MAX_BASE64_STEP)) as string;
    }
    return converted;
  }

  function decodeInSteps(text: string): string {
    if (text.length <= MAX_BASE64_STEP) return convertInSteps('atob', text);
    const compact = text.replace(/[\t\n\f\r ]+/g, '');
    const paddingAt = compact.indexOf('=');
    // Padding at the end of a part would pass for the end of the text. Here it is followed by more, and refused.
    if (paddingAt >= 0 && paddingAt < compact.length - 2) convertInSteps('atob', 'AA=A');
    return convertInSteps('atob', compact);
  }

  function atob(input: unknown): string {
    if (arguments.length === 0) requireArguments(0, 'input');
    const text = toText(input);
    return tryEngine('atob', text) ?? decodeInSteps(text);
  }

  function btoa(input: unknown): string {
    if (arguments.length === 0) requireArguments(0, 'input');
    const text = toText(input);
    return tryEngine('btoa', text) ?? convertInSteps('btoa', text);
  }

  return { atob, btoa };
};
