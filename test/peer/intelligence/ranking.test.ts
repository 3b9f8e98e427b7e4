// The texts, the queries and the expected answers are model-written and model-labelled.
import { describe, expect, test } from 'vitest';
import { select } from './peer.js';

const handbook = `# Shop handbook

## Refunds

We pay the money back to the original card within five working days.

Gift cards are excluded.

## Shipping

### Europe

Parcels arrive in three days and cost 4 euros.

### Canada

Parcels arrive in nine days and cost 12 dollars.

Accounts
--------

To change a forgotten password, follow the link in the email that we send.

The privacy policy says what we store. It is what it is, and it is how we do what we do.

## Tools

Install the JavaScript client like this:

\`\`\`sh
# Warehouse mirror

npm install shop-client
\`\`\`

It reconnects over a websocket when the line drops.
`;

const typescript = `import { readFile } from 'node:fs/promises';

/** Splits a raw line at its colon. */
export function parseHTTPHeader(line: string) {
  const [name, value] = line.split(':');

  return { name, value };
}

export function handle(request: string) {
  return request.split('|').map((line) => parseHTTPHeader(line));
}
export function describeParser(header: string, http: boolean) {
  return 'cannot parse ' + header;
}

export class SessionStore {
  private items = new Map();

  evictExpired(now: number) {
    for (const [key, item] of this.items) if (item.until < now) this.items.delete(key);

    return this.items.size;
  }

  authenticateUser(token: string) {
    return this.items.get(token);
  }
}
`;

const python = `# Helpers for billing
import math

def compute_sales_tax(amount, rate):
    cents = amount * rate

    return math.ceil(cents)

# Sends nothing when the address is empty
@retry
def send_invoice(address):
    return mailer.post(address)
`;

const library = { 'handbook.md': handbook, 'server.ts': typescript, billing: python };

async function best(query, texts = library) {
  return (await select(query, texts)).passages[0];
}

describe('prose', () => {
  test.each([
    ['How long does a refund take?', 'five working days'],
    ['shipping cost to Canada', '12 dollars'],
    ['when do parcels arrive in europe', '4 euros'],
    ['changing passwords', 'forgotten password'],
    ['POLICIES', 'privacy policy'],
    ['accounts link', 'forgotten password'],
    ['javascript', 'npm install shop-client'],
    ['WebSocket', 'reconnects'],
    ['it is what it is', 'privacy policy'],
  ])('%s', async (query, answer) => {
    expect((await best(query)).text).toContain(answer);
  });

  test('a heading reaches every paragraph below it, and no further', async () => {
    const { passages } = await select('refunds', library);
    expect(passages.map((passage) => [passage.start_line, passage.end_line])).toEqual([
      [1, 5],
      [7, 7],
    ]);
  });

  test('a comment in fenced code is no heading, and the code stays with its lead-in', async () => {
    const { passages } = await select('warehouse mirror', library);
    expect(passages).toMatchObject([{ start_line: 26, end_line: 34 }]);
  });

  test('words that stand together beat the same words apart', async () => {
    const apart = 'The memory of that trip has no real limit for me.';
    const together = 'The trip of that call has no real memory limit set.';
    expect((await best('memory limit', { apart, together })).id).toBe('together');
  });

  test('all of the words beat one of them repeated', async () => {
    const texts = {
      one: 'Cache, cache, cache, cache.',
      all: 'The size of the disk and of the cache is fixed.',
    };
    expect((await best('disk cache', texts)).id).toBe('all');
  });

  test('the id of a document settles a tie', async () => {
    const texts = { 'mysql.md': 'The port is 3306.', 'redis.md': 'The port is 6379.' };
    expect((await best('redis port', texts)).id).toBe('redis.md');
  });

  test.each(['giraffe', 'what is the giraffe for?', '?!', ' ', '量子力学'])(
    'nothing matches %j',
    async (query) => {
      expect(await select(query, { ...library, zh: '学生在图书馆看书。' })).toEqual({
        passages: [],
        used_tokens: 0,
      });
    },
  );
});

describe('code', () => {
  test.each([
    ['parse http header', 'server.ts', 3, 8],
    ['parseHTTPHeader', 'server.ts', 3, 8],
    ['parse_http_header', 'server.ts', 3, 8],
    ['parsehttpheader', 'server.ts', 3, 8],
    ['handle', 'server.ts', 10, 12],
    ['evicting expired sessions', 'server.ts', 20, 24],
    ['auth', 'server.ts', 26, 29],
    ['computeSalesTax', 'billing', 4, 7],
    ['where are invoices sent', 'billing', 9, 12],
  ])('%s gives the whole function', async (query, id, start_line, end_line) => {
    expect(await best(query)).toMatchObject({ id, start_line, end_line });
  });
});

describe('other languages', () => {
  const texts = {
    fr1: 'Le délai de livraison est de trois jours.',
    fr2: 'Les élèves déjeunent à la cantine de l’école.',
    de1: 'Die Kündigung des Vertrags muss schriftlich erfolgen.',
    de2: 'Die Straße ist für Fahrräder gesperrt.',
    tr: 'İSTANBUL için kargo ücreti IŞIK hızında hesaplanır.',
    pl: 'Sklep w Łodzi jest zamknięty.',
    vi: 'Đơn hàng được giao trong ba ngày.',
    el: 'Ο δρόμος είναι κλειστός.',
    ru1: 'Возврат денег занимает пять дней.',
    ru2: 'Доставку заказов выполняет курьер, ёлки тоже.',
    ar1: 'يَسْتَغْرِقُ الشَّحْنُ ثلاثة أيام.',
    ar2: 'يمكنك تغيير كلمة المرور من الإعدادات.',
    he: 'הַמִּשְׁלוֹחַ מגיע תוך שלושה ימים.',
    hi1: 'यह काम कल पूरा होगा।',
    hi2: 'दाम कम है और किताबें नई हैं।',
    zh1: '退款将在五个工作日内退回原支付账户。',
    zh2: '我们的猫喜欢吃鱼，付款以后发货。',
    ja1: 'パスワードを忘れた場合は、設定画面から変更できます。',
    ja2: '配送には三日かかります。Node.jsのサーバーで追跡します。',
    ko1: '환불은 영업일 기준 오일이 걸립니다.',
    ko2: '비밀번호를 설정에서 변경할 수 있습니다.',
    th1: 'การคืนเงินใช้เวลาห้าวันทำการ',
    th2: 'การจัดส่งสินค้าใช้เวลาสามวัน',
  };

  test.each([
    ['quel est le delai des livraisons', 'fr1'],
    ['ÉLÈVE'.normalize('NFD'), 'fr2'],
    ['Wie kündige ich Verträge?', 'de1'],
    ['STRASSE', 'de2'],
    ['istanbul ışık', 'tr'],
    ['lodzi', 'pl'],
    ['don hang', 'vi'],
    ['ΔΡΟΜΟΣ', 'el'],
    ['как оформить ВОЗВРАТЫ', 'ru1'],
    ['доставка заказа', 'ru2'],
    ['елка', 'ru2'],
    ['شحن', 'ar1'],
    ['اعدادات', 'ar2'],
    ['الكلمة', 'ar2'],
    ['משלוח', 'he'],
    ['काम', 'hi1'],
    ['कम', 'hi2'],
    ['किताब', 'hi2'],
    ['退款需要多久', 'zh1'],
    ['猫', 'zh2'],
    ['猫吃什么', 'zh2'],
    ['ﾊﾟｽﾜｰﾄﾞの変更', 'ja1'],
    ['ｎｏｄｅ', 'ja2'],
    ['환불 기간', 'ko1'],
    ['비밀번호 변경', 'ko2'],
    ['คืนเงินกี่วัน', 'th1'],
    ['จัดส่ง', 'th2'],
  ])('%s', async (query, id) => {
    expect((await best(query, texts))?.id).toBe(id);
  });
});

describe('near-duplicates', () => {
  const english =
    'Backups run every night at two and are kept for thirty days in a second region of the cloud.';

  test.each([
    ['backups', english, english.toUpperCase().replaceAll(' ', '  ')],
    ['backups', english, english.replace('thirty', '30')],
    [
      '备份',
      '备份每天夜里两点运行，并在另一个区域保留三十天。',
      '备份每天夜里两点运行，并且在另一个区域保留三十天！',
    ],
    [
      'คืนเงิน',
      'การคืนเงินใช้เวลาห้าวันทำการหลังจากได้รับสินค้าที่คลังของเรา',
      'การคืนเงินใช้เวลาห้าวันทำการหลังจากได้รับสินค้าที่คลังของเราครับ',
    ],
  ])('are left out (%#)', async (query, original, copy) => {
    expect((await select(query, { original, copy })).passages).toHaveLength(1);
  });

  test('do not crowd out another answer', async () => {
    const copies = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`copy${n}`, `${english} ${n}`]));
    const other = `To restore one of the backups, ask for it. ${'It may take a while. '.repeat(3)}`;
    const { passages } = await select('backups', { ...copies, other }, 100);
    expect(passages.map((passage) => passage.id)).toEqual(['copy0', 'other']);
  });

  test('are kept when they differ in a word of the query', async () => {
    const texts = { night: english, noon: english.replace('night', 'noon') };
    expect((await select('backups night noon', texts)).passages).toHaveLength(2);
    expect((await select('backups night', texts)).passages).toHaveLength(2);
  });

  const refund = (plan, time) =>
    `${plan} plan: a refund is paid to your original card ${time} of the request being approved by our support team.`;

  test.each([
    [2, refund('Pro', 'within 5 days'), refund('Free', 'within 30 days')],
    [2, refund('Pro', 'within five days'), refund('Pro', 'within thirty days')],
    [2, refund('Pro', 'within 1.5 days'), refund('Pro', 'within 15 days')],
    [2, refund('Pro', 'less $5 on the day'), refund('Pro', 'less €5 on the day')],
    [2, refund('Pro', 'on the day'), refund('Pro', 'but not on the day')],
    [2, refund('Pro', 'within 5 days'), refund('Pro', 'within days')],
    [1, refund('Pro', 'within 1,000 hours'), refund('Pro', 'within 1000 hours')],
    [1, refund('Pro', 'within 5 days'), refund('Pro', 'inside 5 days')],
    [1, `1. ${refund('Pro', 'within 5 days')}`, `2. ${refund('Pro', 'within 5 days')}`],
  ])('%i of two short statements are kept: %s / %s', async (count, a, b) => {
    expect((await select('refund', { a, b })).passages).toHaveLength(count);
    expect((await select('refund', { b, a })).passages).toHaveLength(count);
  });

  test('a long copy with a word and a number changed is left out', async () => {
    const original = `${refund('Pro', 'within 5 days')} ${english} Parcels that arrive damaged should be photographed
      before they are opened, so the carrier can be held to account. Gift cards, downloads and goods made to
      measure stay yours once bought, unless local law says otherwise.`;
    const copy = original.replace('5', '6').replace('Parcels', 'Boxes');
    expect((await select('refund', { original, copy })).passages).toHaveLength(1);
  });

  test.each(['C++', 'C#', 'C'])('%s is not taken for its namesakes', async (name) => {
    const texts = {
      'C#': 'The limit in C# is 4.',
      'C++': 'The limit in C++ is 9.',
      C: 'The limit in C is 2.',
    };
    const { passages } = await select(`what is the limit in ${name}`, texts);
    expect(passages[0].id).toBe(name);
  });
});

describe('a budget smaller than the passage', () => {
  const filler = 'Nothing of note happens here at all. '.repeat(10);

  test.each(['sites.csv', 'sites'])('gives whole rows of the table %s', async (id) => {
    const rows = Array.from(
      { length: 200 },
      (_, n) => `${n},St. Ives,"Old. Tall, ${n === 77 ? 'lighthouse' : 'mill'}",open`,
    );
    const { passages } = await select('lighthouse', { [id]: rows.join('\n') }, 60);
    const [{ text, start_line, end_line }] = passages;
    expect(text).toContain('lighthouse');
    expect(text).toBe(rows.slice(start_line - 1, end_line).join('\n'));
  });

  test('gives the sentence that answers', async () => {
    const { passages } = await select('lighthouse', { a: `${filler}\nThe lighthouse is red. ${filler}` }, 10);
    expect(passages).toMatchObject([{ start_line: 2, end_line: 2, text: 'The lighthouse is red.' }]);
  });

  test('gives the lines of code that answer', async () => {
    const { passages } = await select('ceil', library, 10);
    expect(passages).toMatchObject([{ start_line: 7, end_line: 7, text: '    return math.ceil(cents)' }]);
  });

  test.each([
    ['lighthouse', `${'and so on '.repeat(500)}lighthouse ${'and so on '.repeat(500)}`],
    ['灯塔', `${'山水'.repeat(900)}灯塔${'风雨'.repeat(900)}`],
    ['タワー', `${'あいう'.repeat(50)}タワー${'えお'.repeat(50)}`],
  ])('gives the words around %s', async (query, text) => {
    const { passages } = await select(query, { text }, 6);
    expect(passages[0].text).toContain(query);
  });
});
