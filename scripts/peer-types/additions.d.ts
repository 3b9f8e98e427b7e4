// What a peer has in another form than a web worker or Node 20.

declare var self: typeof globalThis;

type Transferable = ArrayBuffer | MessagePort | ReadableStream | TransformStream | WritableStream;
type MessageEventSource = MessagePort;

interface Navigator {
  readonly userAgent: string;
  /** The peer's locale. */
  readonly language: string;
  readonly languages: readonly string[];
  readonly platform: string;
  readonly hardwareConcurrency: number;
}
declare var Navigator: { prototype: Navigator };
declare var navigator: Navigator;

declare namespace NodeJS {
  interface ProcessEnv extends Dict<string> {}

  /** Each write adds an entry to the call's logs. */
  interface LogStream extends EventEmitter {
    readonly fd: number;
    readonly writable: boolean;
    write: WritableStream['write'];
    end(chunk?: string | Uint8Array, callback?: () => void): this;
    end(callback: () => void): this;
  }

  /** Nothing in it comes from the machine. */
  interface Process extends EventEmitter {
    title: string;
    readonly version: string;
    readonly versions: { node: string };
    readonly release: { name: string };
    readonly features: Dict<boolean>;
    readonly platform: string;
    readonly arch: string;
    readonly pid: number;
    readonly ppid: number;
    argv: string[];
    argv0: string;
    execArgv: string[];
    exitCode: number | string | undefined;
    /** It starts empty. */
    env: ProcessEnv;
    readonly stdin: { readonly fd: number };
    readonly stdout: LogStream;
    readonly stderr: LogStream;
    cwd(): string;
    uptime(): number;
    hrtime: { (since?: [number, number]): [number, number]; bigint(): bigint };
    nextTick<Inputs extends unknown[]>(callback: (...inputs: Inputs) => void, ...inputs: Inputs): void;
    emitWarning(warning: string | Error, type?: string, code?: string): void;
    emitWarning(warning: string | Error, options: { type?: string; code?: string; detail?: string }): void;
    getBuiltinModule<Name extends keyof BuiltinModules>(name: Name | `node:${Name}`): BuiltinModules[Name];
    getBuiltinModule(name: string): object | undefined;
  }
}

declare module '*.txt' {
  const text: string;
  export default text;
}

declare module 'process' {
  const process: NodeJS.Process;
  export = process;
}

declare module 'crypto' {
  type Cipher = Cipheriv;
  type Decipher = Decipheriv;
}

declare module 'buffer' {
  export { SlowBuffer };
}

declare module 'stream' {
  namespace Stream {
    function compose(...streams: (NodeJS.ReadableStream | NodeJS.WritableStream | object)[]): Duplex;
    function destroy(stream: NodeJS.ReadableStream | NodeJS.WritableStream, error?: Error): void;
    function isDestroyed(stream: NodeJS.ReadableStream | NodeJS.WritableStream): boolean | null;
    function isDisturbed(stream: NodeJS.ReadableStream): boolean;
    function isWritable(stream: NodeJS.WritableStream): boolean | null;
  }
}

declare module 'stream/consumers' {
  function bytes(stream: NodeJS.ReadableStream | AsyncIterable<unknown>): Promise<Uint8Array<ArrayBuffer>>;
}

declare module 'util' {
  /** The places are in the bundle. */
  export function getCallSites(
    frameCount?: number,
  ): { functionName: string; scriptName: string; lineNumber: number; columnNumber: number }[];
}

declare module 'util/types' {
  function isFloat16Array(value: unknown): boolean;
}

declare module 'url' {
  const Url: new () => Url;
  export import URLPattern = globalThis.URLPattern;
  function urlToHttpOptions(url: URL): {
    protocol: string;
    hostname: string;
    hash: string;
    search: string;
    pathname: string;
    path: string;
    href: string;
    port?: number;
    auth?: string;
  };
}
