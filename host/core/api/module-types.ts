/**
 * Reads a peer's operations and grants off the type of its module, and says what a grant is given.
 * @module
 */

import type { ValueMode } from '../../../shared/values/format.js';

/** Identifies a peer. */
export interface PeerIdentity {
  /** The `name` that the peer was loaded with, or else the name of its file. */
  readonly name: string;
  /** `sha256:` followed by the hash of the peer's bundle. */
  readonly digest: string;
}

/** The second argument of a grant. It describes the call that is using the grant. */
export interface GrantContext<Context = unknown> {
  /** Fires when the call fails, is aborted, or ends without waiting for this grant. */
  readonly signal: AbortSignal;
  /** The call's `context` option. The peer never sees it. */
  readonly context: Context;
  /** The `id` of the call's receipt. */
  readonly callId: string;
  /** A unique id for this use of the grant. You can use it as an idempotency key. */
  readonly useId: string;
  /**
   * In a durable job, `return suspend(details)` pauses the job until `jobs.answer` supplies this grant's
   * result. Outside a job, it fails the call.
   */
  readonly suspend: (details?: unknown) => never;
  /** True if a job is running this grant again because `jobs.answer` was called with `{ proceed: true }`. */
  readonly proceeding: boolean;
  /** The name and digest of the peer that is calling. */
  readonly peer: PeerIdentity;
}

type AnyFunction = (...inputs: never[]) => unknown;

/**
 * Tells a function that `methods` made from a plain grant. It exists only as a type. It cannot be called, so a plain
 * grant's parameters are still inferred where either would do.
 */
export interface MethodMark<Signature = AnyFunction> {
  readonly '~method': Signature;
}

export type MethodNames<Owner> = {
  [Name in keyof Owner & string]: NonNullable<Owner[Name]> extends AnyFunction ? Name : never;
}[keyof Owner & string];

/** What `methods` returns. */
export type Methods<Owner, Name extends keyof Owner> = {
  readonly [Key in Name]-?: NonNullable<Owner[Key]> & MethodMark<NonNullable<Owner[Key]>>;
};

type Primitive = string | number | boolean | null | undefined | void;

type CannotCross = AnyFunction | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown> | bigint | symbol;

type IsAny<Type> = 0 extends 1 & Type ? true : false;

/** What a value of type `Value` is once it has crossed the boundary: a `Date` arrives as a string. */
export type Crossed<Value> =
  IsAny<Value> extends true
    ? Value
    : unknown extends Value
      ? unknown
      : Value extends Uint8Array
        ? Uint8Array
        : Value extends Primitive
          ? Value
          : Value extends { toJSON(...inputs: never[]): infer Json }
            ? Crossed<Json>
            : Value extends CannotCross
              ? never
              : Value extends readonly (infer Item)[]
                ? Item[] extends Value
                  ? Crossed<Item>[]
                  : { [Index in keyof Value]: Crossed<Value[Index]> }
                : { [Key in keyof Value]: Crossed<Value[Key]> };

/** No value has this type, so the compiler's message quotes `Reason`. */
type Refused<Reason extends string> = { readonly [Key in Reason]: never };

interface WithToJson<Json> {
  toJSON(key: string): Json;
}

/** All that is a `Declared` once it has crossed: a `Date` will do for a string, and nothing for a `Date`. */
export type Sendable<Declared> = unknown extends Declared
  ? Declared
  : IsLiteral<Declared> extends true
    ? Declared
    : SentAsItIs<Declared> | WithToJson<SentAsItIs<Declared>>;

/** These stay as they are, so that they still tell the members of a union apart. */
type IsLiteral<Type> = string extends Type
  ? false
  : number extends Type
    ? false
    : [Type] extends [Primitive]
      ? true
      : false;

/** The peer gets a `ReadableStream` only for one of those, and an async iterator for any other stream. */
type SentStream<Declared, Chunk> = Declared extends { getReader: AnyFunction }
  ? AsyncIterable<Chunk> & { getReader: AnyFunction }
  : AsyncIterable<Chunk>;

type SentAsItIs<Declared> = Declared extends Primitive
  ? Declared
  : Declared extends AsyncIterable<infer Chunk>
    ? SentStream<Declared, Sendable<Chunk>>
    : Declared extends Uint8Array
      ? keyof Declared extends keyof Uint8Array
        ? Uint8Array
        : Refused<'bytes arrive as a Uint8Array, so the peer must declare that'>
      : Declared extends { toJSON: AnyFunction }
        ? Refused<'this arrives as JSON (a Date as a string), so the peer must declare that'>
        : Declared extends CannotCross
          ? | Refused<'the peer declares a type that is not JSON, so no value can arrive as it'>
            | MethodFor<Declared, 'json'>
          : Declared extends readonly (infer Item)[]
            ? Item[] extends Declared
              ? readonly Sendable<Item>[]
              : { readonly [Index in keyof Declared]: Sendable<Declared[Index]> }
            : { [Key in keyof Declared]: Sendable<Declared[Key]> };

type KeptAsItIs = Primitive | bigint | Date | RegExp | ArrayBuffer | ArrayBufferView;

type CannotBeCloned = AnyFunction | symbol | Promise<unknown> | URL;

/** An object that only has a `name` and a `message` is no error. */
type IsError<Type> = Type extends Error ? ('stack' extends keyof Type ? true : false) : false;

/** What a grant gets for a function of the peer's. */
type Callback<Declared> = Declared extends (...inputs: infer Inputs) => infer Result
  ? (...inputs: { [Index in keyof Inputs]: Cloneable<Inputs[Index]> }) => Promise<Cloned<Awaited<Result>>>
  : never;

/**
 * What a structured value of type `Value` is once it has crossed: an instance of a class loses its methods.
 * In a grant's arguments, `Kept` is `AnyFunction`, since functions there become callbacks.
 */
type Cloned<Value, Kept = never> = unknown extends Value
  ? Value
  : Value extends Uint8Array
    ? Uint8Array
    : Value extends KeptAsItIs
      ? Value
      : Value extends CannotBeCloned
        ? Callback<Extract<Value, Kept>>
        : Value extends ReadonlyMap<infer Key, infer Member>
          ? Map<Cloned<Key, Kept>, Cloned<Member, Kept>>
          : Value extends ReadonlySet<infer Member>
            ? Set<Cloned<Member, Kept>>
            : Value extends readonly (infer Item)[]
              ? Item[] extends Value
                ? Cloned<Item, Kept>[]
                : { [Index in keyof Value]: Cloned<Value[Index], Kept> }
              : IsError<Value> extends true
                ? Error
                : {
                    [
                      Key in keyof Value as Value[Key] extends Exclude<AnyFunction, Kept> ? never : Key
                    ]: Cloned<Value[Key], Kept>;
                  };

/** All that is a `Declared` once it has crossed as a structured value. */
type Cloneable<Declared> = unknown extends Declared
  ? Declared
  : Declared extends Uint8Array
    ? SentAsItIs<Declared>
    : Declared extends AsyncIterable<infer Chunk>
      ? SentStream<Declared, Cloneable<Chunk>>
      : Declared extends KeptAsItIs
        ? Declared
        : Declared extends CannotBeCloned
          ? | Refused<'the peer declares a type that cannot be copied, so no value can arrive as it'>
            | MethodFor<Declared, 'structured'>
          : Declared extends ReadonlyMap<infer Key, infer Member>
            ? ReadonlyMap<Cloneable<Key>, Cloneable<Member>>
            : Declared extends ReadonlySet<infer Member>
              ? ReadonlySet<Cloneable<Member>>
              : Declared extends readonly (infer Item)[]
                ? Item[] extends Declared
                  ? readonly Cloneable<Item>[]
                  : { readonly [Index in keyof Declared]: Cloneable<Declared[Index]> }
                : IsError<Declared> extends true
                  ? Error extends Declared
                    ? Declared
                    : Refused<'an error arrives without its own fields, so the peer must declare Error'>
                  : { [Key in keyof Declared]: Cloneable<Declared[Key]> };

/** What the application gets for a `Value` of the peer's. */
type Received<Value, Values extends ValueMode> = Values extends 'structured' ? Cloned<Value> : Crossed<Value>;

/** What the application may give where the peer declares a `Declared`. */
export type Sent<Declared, Values extends ValueMode> = Values extends 'structured'
  ? Cloneable<Declared>
  : Sendable<Declared>;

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

export type OutputOf<Operation, Values extends ValueMode = 'json'> = Operation extends (
  ...inputs: never[]
) => infer Result
  ? Received<Awaited<Result>, Values>
  : never;

type ResultOf<Operation> = Operation extends (...inputs: never[]) => infer Result ? Awaited<Result> : never;

type AnyStream<Chunk, Value> = AsyncIterable<Chunk> | Iterator<Chunk, Value, never>;

export type YieldOf<Operation, Values extends ValueMode> =
  unknown extends ResultOf<Operation>
    ? unknown
    : ResultOf<Operation> extends AnyStream<infer Chunk, unknown>
      ? Received<Chunk, Values>
      : never;

/** What a generator returns, or else the operation's own result. */
export type ReturnOf<Operation, Values extends ValueMode> =
  ResultOf<Operation> extends
    AsyncIterator<unknown, infer Value, never> | Iterator<unknown, infer Value, never>
    ? Received<Value, Values>
    : ResultOf<Operation> extends AsyncIterable<unknown>
      ? undefined
      : OutputOf<Operation, Values>;

/** What an operation declares as its second parameter, or `never` if that asks for nothing. */
type SecondParameter<Operation> = Operation extends (
  input: never,
  host: infer Host,
  ...rest: never[]
) => unknown
  ? unknown extends Host
    ? never
    : NonNullable<Host>
  : never;

/** What is neither a grant nor a group of them. */
type Data = string | number | boolean | bigint | readonly unknown[] | Date | Uint8Array;

/** The names of the operations that take their second parameter for a second input. */
type WithTwoInputs<Module> = {
  [Name in keyof Operations<Module>]: [
    Extract<SecondParameter<Operations<Module>[Name]>, Data | AnyFunction>,
  ] extends [never]
    ? never
    : Name;
}[keyof Operations<Module>];

/** `Source`, unless an operation of the module could never be called as it is declared. */
export type SourceOf<Module, Source> = [WithTwoInputs<Module>] extends [never]
  ? Source
  : Refused<`the second parameter of ${WithTwoInputs<Module> & string} holds the grants; take all input in the first, as one object`>;

/** A function that takes the operation's `host`, so that a union of them infers the intersection. */
type HostTaker<Operation, Host = Exclude<SecondParameter<Operation>, Data | AnyFunction>> = [Host] extends [
  never,
]
  ? never
  : (host: Host) => void;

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
export type GrantsFor<Host, Context, Values extends ValueMode = 'json'> = {
  [Name in keyof Host]: MemberFor<NonNullable<Host[Name]>, Context, Values>;
};

type MemberFor<Member, Context, Values extends ValueMode> = [Member] extends [
  (...inputs: infer Inputs) => infer Result,
]
  ? | (GrantFor<Argument<InputOf<Member>, Values>, Answer<Awaited<Result>, Values>, Context> &
        CheckedGrant<Inputs, Result> &
        Partial<MethodMark<never>>)
    | MethodFor<Member, Values>
  : [Member] extends [Data]
    ? Refused<'the second parameter of an operation holds the grants, which are functions; put data in the first'>
    : GrantsFor<Member, Context, Values>;

type GrantFor<Input, Result, Context> = (
  input: Input,
  context: GrantContext<Context>,
) => Result | PromiseLike<Result>;

/** The method that serves a function which the peer declares, on its `host` or on a handle. */
type MethodFor<Declared, Values extends ValueMode> = [Declared] extends [
  (...inputs: infer Inputs) => infer Result,
]
  ? MethodMark<
      (
        ...inputs: Arguments<Inputs, Values>
      ) => Answer<Awaited<Result>, Values> | PromiseLike<Answer<Awaited<Result>, Values>>
    > &
      CheckedResult<Result>
  : never;

type Arguments<Inputs extends unknown[], Values extends ValueMode> = {
  [Index in keyof Inputs]: Argument<Inputs[Index], Values>;
};

/** What a grant gets for a `Value` of the peer's. */
type Argument<Value, Values extends ValueMode> = Values extends 'structured'
  ? Cloned<Value, AnyFunction>
  : Crossed<Value>;

type CheckedGrant<Inputs, Result> = Inputs extends [unknown, unknown, ...unknown[]]
  ? Refused<'a grant takes one argument, so the peer must declare one object'>
  : CheckedResult<Result>;

/** A peer may declare `void` for a grant whose promise it ignores. */
type CheckedResult<Result> =
  Promise<never> extends Result
    ? unknown
    : [Result] extends [void]
      ? unknown
      : Refused<'in the peer a grant always returns a promise, so the peer must declare one'>;

/** A peer that expects nothing back does not mind what a grant returns. */
type Answer<Expected, Values extends ValueMode> = [Expected] extends [void]
  ? unknown
  : Sent<Expected, Values>;
