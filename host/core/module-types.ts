/**
 * Reads a peer's operations and grants off the type of its module.
 * @module
 */
import type { GrantContext } from './types.js';

type AnyFunction = (...inputs: never[]) => unknown;

type IsAny<Type> = 0 extends 1 & Type ? true : false;

/** What a value of type `Value` is once it has crossed the boundary: a `Date` arrives as a string. */
export type Crossed<Value> =
  IsAny<Value> extends true
    ? Value
    : unknown extends Value
      ? unknown
      : Value extends Uint8Array
        ? Uint8Array
        : Value extends string | number | boolean | null | undefined | void
          ? Value
          : Value extends { toJSON(...inputs: never[]): infer Json }
            ? Crossed<Json>
            : Value extends
                  AnyFunction | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown> | bigint | symbol
              ? never
              : Value extends readonly (infer Item)[]
                ? Item[] extends Value
                  ? Crossed<Item>[]
                  : { [Index in keyof Value]: Crossed<Value[Index]> }
                : { [Key in keyof Value]: Crossed<Value[Key]> };

type FunctionsOf<Owner> = {
  [Name in keyof Owner as Owner[Name] extends AnyFunction ? Name & string : never]: Owner[Name];
};

/** The module of a peer that was loaded without a type. */
export type UntypedModule = Record<string, (input?: unknown) => unknown>;

/** The exported functions, and those of a default-exported object. */
export type Operations<Module> = Module extends { default: infer Owner extends object }
  ? Owner extends AnyFunction
    ? FunctionsOf<Module>
    : FunctionsOf<Module> & Omit<FunctionsOf<Owner>, keyof FunctionsOf<Module>>
  : FunctionsOf<Module>;

export type InputOf<Operation> = Operation extends (...inputs: infer Inputs) => unknown
  ? Inputs extends []
    ? undefined
    : Inputs[0]
  : never;

export type OutputOf<Operation> = Operation extends (...inputs: never[]) => infer Result
  ? Crossed<Awaited<Result>>
  : never;

/** A function that takes the operation's `host`, so that a union of them infers the intersection. */
type HostTaker<Operation> = Operation extends (input: never, host: infer Host) => unknown
  ? unknown extends Host
    ? never
    : (host: NonNullable<Host>) => void
  : never;

type HostTakers<Module> = {
  [Name in keyof Operations<Module>]: HostTaker<Operations<Module>[Name]>;
}[keyof Operations<Module>];

/** All that the module's operations ask of their second parameter. */
export type HostOf<Module> = [HostTakers<Module>] extends [never]
  ? unknown
  : HostTakers<Module> extends (host: infer Host) => void
    ? Host
    : never;

/** The application's side of each function on a peer's `host`. */
export type GrantsFor<Host, Context> = {
  [Name in keyof Host]: NonNullable<Host[Name]> extends (...inputs: never[]) => infer Result
    ? (
        input: Crossed<InputOf<NonNullable<Host[Name]>>>,
        context: GrantContext<Context>,
      ) => Answer<Awaited<Result>> | PromiseLike<Answer<Awaited<Result>>>
    : GrantsFor<NonNullable<Host[Name]>, Context>;
};

/** A peer that expects nothing back does not mind what a grant returns. */
type Answer<Expected> = [Expected] extends [void] ? unknown : Expected;
