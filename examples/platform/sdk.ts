// What plugins import as `platform:sdk`. It runs in the sandbox, so it holds no secret and enforces nothing.
export interface Rows {
  get<Value>(key: string): Promise<Value | undefined>;
  set(key: string, value: unknown): Promise<void>;
}

/** The second parameter of every operation. */
export interface Platform {
  kv: Rows & {
    entries<Value>(): Promise<AsyncIterable<[string, Value]>>;
    /** Commits when `work` resolves, so await every write inside it. */
    transaction<Result>(work: (tx: Rows) => Promise<Result>): Promise<Result>;
  };
  secrets: { get(name: string): Promise<string | undefined> };
}

export function csvLine(...fields: unknown[]): string {
  const quoted = fields.map((field) => `"${String(field).replaceAll('"', '""')}"`);
  return `${quoted.join(',')}\r\n`;
}
