/**
 * The `Intl` global. It has the classes and members that the worker's own has, and passes each call on to those.
 * An object holds only the text of its settings, so one that is made in a snapshot works on any worker.
 * @module
 */
import type { Install, ModuleScope } from '../../lazy-modules/scope.js';
import { isObject, toText, writeText } from '../locale/coercions.js';
import type { LocaleModule } from '../locale/methods.js';
import { ARGUMENT_WRITERS, type WriteArgument } from './arguments.js';
import {
  createMethod,
  defineGetter,
  defineMethod,
  defineTag,
  defineValue,
  named,
  wrongReceiver,
} from './members.js';
import { createSegments } from './segments.js';

/** A member of a prototype. A getter has no `length`. */
export type MemberShape = [name: string, length?: number];
export type ClassShape = [name: string, length: number, members: MemberShape[]];

interface State {
  settings: string;
  /** What the `format` or `compare` getter gives. */
  bound?: unknown;
  /** Of a segmenter, once it has been asked. */
  isByWord?: boolean;
}

type Member = (state: State, first?: unknown, second?: unknown) => unknown;
type IntlClass = new (...inputs: unknown[]) => object;

const CALLABLE_WITHOUT_NEW = ['Collator', 'DateTimeFormat', 'NumberFormat'];

class IntlBuilder {
  readonly #callWorker: ModuleScope['callWorker'];
  readonly #locale: LocaleModule;

  constructor({ callWorker, load }: ModuleScope) {
    this.#callWorker = callWorker;
    this.#locale = load('locale') as unknown as LocaleModule;
  }

  build(): object {
    const intl = {};
    defineMethod(intl, 'getCanonicalLocales', 1, (_self, locales) =>
      this.#callWorker('intl.getCanonicalLocales', this.#locale.settings.read('Intl', locales, undefined)),
    );
    defineMethod(intl, 'supportedValuesOf', 1, (_self, key) =>
      this.#callWorker('intl.supportedValuesOf', writeText(key)),
    );
    for (const shape of this.#callWorker('intl.describe') as ClassShape[]) {
      defineValue(intl, shape[0], this.#buildClass(shape));
    }
    defineTag(intl, 'Intl');
    return intl;
  }

  #buildClass([kind, length, members]: ClassShape): IntlClass {
    const states = new WeakMap<object, State>();
    const initialize = (self: object, locales: unknown, options: unknown): object => {
      states.set(self, { settings: this.#checkedSettings(kind, self, locales, options) });
      return self;
    };
    const Class = function (this: unknown, locales: unknown, options: unknown): object {
      if (new.target as unknown) return initialize(this as object, locales, options);
      if (!CALLABLE_WITHOUT_NEW.includes(kind))
        throw new TypeError(`Constructor Intl.${kind} requires 'new'`);
      // As in `Intl.NumberFormat.call(this)`, the way to subclass before there were classes.
      const isInherited = kind !== 'Collator' && this instanceof Class && !states.has(this);
      return initialize(isInherited ? this : (Object.create(prototype) as object), locales, options);
    } as unknown as IntlClass;
    const prototype = Class.prototype as object;
    Object.defineProperty(named(Class, kind, length), 'prototype', { writable: false });

    if (kind !== 'Locale') {
      defineMethod(Class, 'supportedLocalesOf', 1, (_self, locales, options) => {
        const matcher = isObject(options) ? { localeMatcher: options.localeMatcher } : options;
        return this.#callWorker(
          'intl.supportedLocalesOf',
          this.#locale.settings.read(kind, locales, matcher),
        );
      });
    }
    for (const [name, count] of members) {
      const member = this.#memberFor(Class, kind, name, count);
      const body = (self: unknown, first: unknown, second: unknown): unknown => {
        const state = states.get(self as object);
        if (!state) throw wrongReceiver(`Intl.${kind}.prototype.${name}`, self);
        return member(state, first, second);
      };
      if (count === undefined) defineGetter(prototype, name, body);
      else defineMethod(prototype, name, count, body);
    }
    defineTag(prototype, `Intl.${kind}`);
    return Class;
  }

  /** Has the worker make the object once, so that a constructor throws what Node's does. */
  #checkedSettings(kind: string, self: object, locales: unknown, options: unknown): string {
    const reader = this.#locale.settings;
    const settings = reader.read(kind, kind === 'Locale' ? [locales] : locales, options);
    if (kind === 'Locale') {
      reader.localeTags.set(self, this.#callWorker('intl.invoke', settings, 'toString') as string);
    } else {
      this.#callWorker('intl.check', settings);
    }
    return settings;
  }

  #memberFor(Class: IntlClass, kind: string, name: string, length: number | undefined): Member {
    if (name === 'compare') return this.#boundCompare;
    if (name === 'segment') return this.#segment;
    const forward = this.#forwarder(kind, name, name === 'format' ? (length ?? 1) : (length ?? 0));
    if (name === 'maximize' || name === 'minimize') return (state) => new Class(forward(state));
    if (name === 'format' && length === undefined) {
      return (state) => (state.bound ??= createMethod('', 1, (_self, value) => forward(state, value)));
    }
    return forward;
  }

  #forwarder(kind: string, name: string, count: number): Member {
    const callWorker = this.#callWorker;
    const [writeFirst, writeSecond] = (ARGUMENT_WRITERS[kind] ?? []) as [WriteArgument, WriteArgument];
    if (count === 0) return ({ settings }) => callWorker('intl.invoke', settings, name);
    if (count === 1)
      return ({ settings }, first) => callWorker('intl.invoke', settings, name, writeFirst(first));
    return ({ settings }, first, second) =>
      callWorker('intl.invoke', settings, name, writeFirst(first), writeSecond(second));
  }

  readonly #boundCompare: Member = (state) => {
    const { comparerFor } = this.#locale;
    const { settings } = state;
    return (state.bound ??= named(
      (left: unknown, right: unknown) => comparerFor(settings).compare(toText(left), toText(right)),
      '',
      2,
    ));
  };

  readonly #segment: Member = (state, text) => {
    const callWorker = this.#callWorker;
    const { settings } = state;
    state.isByWord ??=
      (callWorker('intl.invoke', settings, 'resolvedOptions') as Intl.SegmenterOptions).granularity ===
      'word';
    return createSegments(
      toText(text),
      state.isByWord,
      (window, isLast) => callWorker('intl.segment', settings, window, isLast) as number[],
    );
  };
}

export const install: Install = (scope) => ({ Intl: new IntlBuilder(scope).build() });
