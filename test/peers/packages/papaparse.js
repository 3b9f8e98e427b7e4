import Papa from 'papaparse';

const EXPORT =
  '\ufeffsku;name;price;stocked\r\n1;"Käse; ""alt""";12.5;true\r\n\r\n2;"two\nlines";1e3;false\r\n3;short';

export function answer() {
  const parsed = Papa.parse(EXPORT, { header: true, dynamicTyping: true, skipEmptyLines: true });
  return [parsed, Papa.unparse(parsed.data)];
}

const early = answer();

export const atTopLevel = () => early;
