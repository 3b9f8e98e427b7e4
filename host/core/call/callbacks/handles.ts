/**
 * The handles of one call: the `methods` objects that grants have returned, or given to callbacks.
 * @module
 */
import { PeerwardError } from '../../../../shared/errors.js';
import { METHOD_TOKEN } from '../../../../shared/internal-requests.js';
import type { UseName } from '../../../../shared/use-names.js';
import type { TokenFor } from '../../../../shared/values/tokens.js';
import { isId } from '../../../../shared/wire/fields.js';
import { methodOf, type GrantedMethod } from '../../seams/methods.js';
import { brokenWorker } from '../machine/events.js';

/** Live at once. Each keeps an object of the application's from being collected. */
const MAX_HANDLES = 10_000;

/** Handles that come from one grant, and end together. */
export class Lifetime {
  /** By the `methods` object. */
  readonly numbers = new Map<object, number>();
  hasEnded = false;

  constructor(readonly grant: string) {}
}

interface Handle {
  lifetime: Lifetime;
  /** Only those that were sent, by the names under which they are used. */
  methods: Map<string, GrantedMethod>;
}

export class Handles {
  readonly #live = new Map<number, Handle>();
  /** Of every method that was sent. No other name may reach a receipt. */
  readonly #names = new Set<string>();
  readonly #untilCallEnds = new Map<string, Lifetime>();
  #lastNumber = 0;

  get isFull(): boolean {
    return this.#live.size >= MAX_HANDLES;
  }

  /** The lifetime of the handles that a grant returns. */
  untilCallEnds(grant: string): Lifetime {
    const lifetime = this.#untilCallEnds.get(grant) ?? new Lifetime(grant);
    this.#untilCallEnds.set(grant, lifetime);
    return lifetime;
  }

  /** Gives the method's token. */
  add(method: GrantedMethod, lifetime: Lifetime): string {
    const name = `${lifetime.grant}.${method.name}`;
    if (!isId(name))
      throw new PeerwardError('ERR_VALUE', "a handle's method has too long a name; shorten it");
    const number = lifetime.numbers.get(method.group) ?? this.#open(method.group, lifetime);
    this.#live.get(number)?.methods.set(name, method);
    this.#names.add(name);
    return `${METHOD_TOKEN}${number} ${name}`;
  }

  tokensFor(lifetime: Lifetime): TokenFor {
    return (value) => {
      const method = methodOf(value);
      return method && this.add(method, lifetime);
    };
  }

  /** Gives nothing if the handle has ended. */
  find({ name, handle }: UseName): { method: GrantedMethod; lifetime: Lifetime } | undefined {
    const found = this.#live.get(handle);
    const method = found?.methods.get(name);
    if (found && method) return { method, lifetime: found.lifetime };
    if (!found && handle <= this.#lastNumber && this.#names.has(name)) return undefined;
    throw brokenWorker('used a handle that the call does not have');
  }

  end(lifetime: Lifetime): void {
    lifetime.hasEnded = true;
    for (const number of lifetime.numbers.values()) this.#live.delete(number);
    lifetime.numbers.clear();
  }

  endAll(): void {
    this.#live.clear();
    this.#untilCallEnds.clear();
  }

  #open(group: object, lifetime: Lifetime): number {
    if (this.isFull)
      throw new PeerwardError(
        'ERR_LIMIT',
        `a call may hold at most ${MAX_HANDLES} handles at once; use several calls`,
      );
    const number = ++this.#lastNumber;
    if (lifetime.hasEnded) return number;
    lifetime.numbers.set(group, number);
    this.#live.set(number, { lifetime, methods: new Map() });
    return number;
  }
}
