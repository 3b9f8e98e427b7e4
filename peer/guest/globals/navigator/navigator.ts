/**
 * `navigator`, which says nothing of the machine.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { scope, setScope } from '../web-idl/neighbours.js';
import { defineInterface, illegalConstructor } from '../web-idl/web-idl.js';

class Navigator {
  constructor() {
    throw illegalConstructor();
  }

  get userAgent(): string {
    return 'peerward';
  }

  get language(): string {
    return scope.callWorker('navigator.language') as string;
  }

  get languages(): readonly string[] {
    return Object.freeze([this.language]);
  }

  get platform(): string {
    return '';
  }

  get hardwareConcurrency(): number {
    return 1;
  }
}

defineInterface(Navigator);

export const install: Install = (given) => {
  setScope(given);
  return { Navigator, navigator: Object.create(Navigator.prototype) as Navigator };
};
