/** What `util.format` gives for plain words and numbers, or nothing if the values need the whole of it. */
export function plainText(values: unknown[]): string | undefined {
  const [template] = values;
  if (values.length > 1 && typeof template === 'string' && template.includes('%')) return undefined;
  for (const value of values) {
    const type = typeof value;
    const isPlain = type === 'string' || type === 'boolean' || (type === 'number' && !Object.is(value, -0));
    if (!isPlain) return undefined;
  }
  return values.join(' ');
}
