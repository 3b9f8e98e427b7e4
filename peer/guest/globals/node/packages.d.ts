declare module 'readable-stream/lib/stream.js' {
  import Stream from 'stream';
  export default Stream;
}

declare module 'buffer/index.js' {
  export * from 'buffer';
}

declare module 'events/events.js' {
  import EventEmitter from 'events';
  export default EventEmitter;
}

declare module 'string_decoder/lib/string_decoder.js' {
  export * from 'string_decoder';
}
