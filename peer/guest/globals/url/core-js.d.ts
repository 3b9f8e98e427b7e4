declare module 'core-js-pure/web/*' {
  const polyfill: unknown;
  export default polyfill;
}
