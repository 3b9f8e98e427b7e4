declare module 'readable-stream/lib/stream.js' {
  import Stream from 'stream';
  export default Stream;
}
