export const prepareScript: (text: string, modules: readonly string[]) => string | Promise<string> = (text) =>
  `const tools = host; ${text}`;
