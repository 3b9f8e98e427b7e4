/**
 * Starts the report's page, in the browser.
 * @module
 */
import type { ReportData } from '../data.js';
import { byId, ignoreStrayClicks, moveWithArrows } from './dom.js';
import { Explorer } from './explorer.js';
import { showLegend } from './legend.js';
import { Model } from './model.js';
import { showSummary } from './summary.js';

function readData(): ReportData {
  const binary = atob(byId('data').textContent);
  const bytes = new Uint8Array(binary.length).map((_, place) => binary.charCodeAt(place));
  return JSON.parse(new TextDecoder().decode(bytes)) as ReportData;
}

function setTheme(isDark: boolean): void {
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  byId('theme').textContent = isDark ? 'Light theme' : 'Dark theme';
}

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
setTheme(prefersDark.matches);

const model = new Model(readData());
showSummary(model.data);
showLegend(model);
const explorer = new Explorer(model);

function changeTheme(isDark: boolean): void {
  setTheme(isDark);
  explorer.drawing.restyle();
}

prefersDark.addEventListener('change', ({ matches }) => changeTheme(matches));
byId('theme').addEventListener('click', () => changeTheme(document.documentElement.dataset.theme !== 'dark'));
byId('zoom-in').addEventListener('click', () => explorer.drawing.viewport.zoom(1));
byId('zoom-out').addEventListener('click', () => explorer.drawing.viewport.zoom(-1));
byId('fit').addEventListener('click', () => explorer.drawing.fit());
byId('to-drawing').addEventListener('click', () => {
  byId('stage').scrollIntoView();
  byId('canvas').focus({ preventScroll: true });
});
ignoreStrayClicks();
moveWithArrows(byId('findings'));
moveWithArrows(document.querySelector('aside')!);

const SHORTCUTS = new Map([
  ['/', () => explorer.search.focus()],
  ['+', () => byId('zoom-in').click()],
  ['=', () => byId('zoom-in').click()],
  ['-', () => byId('zoom-out').click()],
  ['0', () => byId('fit').click()],
]);

document.addEventListener('keydown', (event) => {
  if (event.key === 'Escape') return explorer.choose(undefined);
  const shortcut = SHORTCUTS.get(event.key);
  if (!shortcut || event.target === explorer.search || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  shortcut();
});
