import { fetchGrant } from 'peerward/grants';
import { expect, test } from 'vitest';
import { failure, testHost } from '../../support/hosts.js';
import { testServer } from './fetch-support.js';

const KEY = 'plainlooking';

test("a key from a header's function is redacted from that call's logs and errors, and from no other's", async () => {
  const { origin } = await testServer();
  const headers = [{ origin, name: 'x-key', value: async () => KEY }];
  const grants = {
    fetch: fetchGrant({ allow: [origin], headers }),
  };
  const source = `export async function leak({ url, text }) {
    if (url) await fetch(url);
    console.log(text);
    throw new Error(text);
  }`;
  const peer = await testHost().load({ source }, { grants });
  const shownBy = async (url) => {
    const live = [];
    const options = { onLog: (entry) => live.push(entry) };
    const { message, logs } = await failure(
      peer.call('leak', { url, text: `saw ${KEY}` }, options),
      'ERR_THROWN',
    );
    return [message, logs[0].message, live[0].message].map((text) => text.includes(KEY));
  };
  expect(await shownBy(origin)).toEqual([false, false, false]);
  expect(await shownBy(null)).toEqual([true, true, true]);
});
