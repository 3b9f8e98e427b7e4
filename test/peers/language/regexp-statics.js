const NAMES = ['$1', '$2', '$3', '$9', '$_', 'input', '$&', 'lastMatch', '$+', 'lastParen', '$`', "$'"];

const USES = {
  exec: (pattern, text) => pattern.exec(text)?.fill('changed'),
  test: (pattern, text) => pattern.test(text),
  match: (pattern, text) => text.match(pattern),
  remove: (pattern, text) => text.replace(pattern, ''),
  replace: (pattern, text) => text.replace(pattern, '<$1>'),
  callback: (pattern, text) => text.replace(pattern, () => '.'),
  split: (pattern, text) => text.split(pattern),
  search: (pattern, text) => text.search(pattern),
  matchAll: (pattern, text) => pattern.global && [...text.matchAll(pattern)],
};

export const uses = () => Object.keys(USES);

export const statics = (cases) =>
  cases.map(([use, source, flags, text]) => {
    /(e)(arlier)/.test('an earlier match');
    USES[use](new RegExp(source, flags), text);
    return [
      use,
      source,
      flags,
      text,
      ...NAMES.map((name) => RegExp[name]),
      RegExp.leftContext,
      RegExp.rightContext,
    ];
  });
