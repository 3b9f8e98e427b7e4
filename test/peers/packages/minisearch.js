import MiniSearch from 'minisearch';

const ARTICLES = [
  ['Resetting a password', 'Open settings, choose security, then reset your password.'],
  ['Invoices and receipts', 'Download an invoice from billing settings. Receipts arrive by e-mail.'],
  ['Sécurité', 'Two-factor security protects a stolen password.'],
  ['Closing an account', 'Pay any open invoices before closing the account.'],
].map(([title, text], id) => ({ id, title, text }));

export function answer() {
  const index = new MiniSearch({ fields: ['title', 'text'], storeFields: ['title'] });
  index.addAll(ARTICLES);
  // Math.log may differ between engines in its last digit.
  const rounded = (hit) => ({ ...hit, score: hit.score.toPrecision(12) });
  return [
    index.search('pasword secur', { fuzzy: 0.2, prefix: true, boost: { title: 2 } }).map(rounded),
    index.autoSuggest('invo').map(rounded),
  ];
}

const early = answer();

export const atTopLevel = () => early;
