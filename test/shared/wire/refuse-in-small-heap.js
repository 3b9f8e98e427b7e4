// Run with a small heap: building any of these values would end the process. Prints each refusal's kind.
import { hash } from 'node:crypto';
import { decodeRequest, encodeRequest, profiles } from 'peerward/wire';

const SIZE = 40_000_000;
const profile = profiles.artifact_reader;
const valid = process.argv[2];

function report(work) {
  try {
    work();
    console.log('accepted');
  } catch (error) {
    console.log(error.kind);
  }
}

function decodeWith(mark, filler) {
  const at = valid.indexOf(mark) + mark.length;
  const flood = Buffer.alloc(SIZE - (SIZE % filler.length), filler);
  const bytes = Buffer.concat([Buffer.from(valid.slice(0, at)), flood, Buffer.from(valid.slice(at))]);
  report(() => decodeRequest(bytes, { profile, now: JSON.parse(valid).deadline_unix_ms - 1 }));
}

decodeWith('', '[');
decodeWith('"input":', '[');
decodeWith('"invocation":', '{"engine":');
decodeWith('"source_refs":[', '"a",');
decodeWith('"source_refs":[', '{},');
decodeWith('"sequence":', '9');
decodeWith('{"', '\\"');
decodeWith('"session_id":"', '\\u0041');
decodeWith('{', '"lease_b64":null,');

const request = JSON.parse(valid);
request.input = '\u0001'.repeat(SIZE);
request.invocation.input_digest = `sha256:${hash('sha256', request.input)}`;
report(() => encodeRequest(request, { profile }));
