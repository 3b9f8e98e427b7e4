/**
 * Starts the report's page, in the browser.
 * @module
 */
import type { ReportData } from '../data.js';
import { byId, moveWithArrows } from './dom.js';
import { Explorer } from './explorer.js';
import { showLegend, showStateFilter } from './legend.js';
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
showSummary(model.data, (finding) => {
  explorer.enter(finding);
  byId('graph').scrollIntoView({ block: 'nearest' });
});
showLegend(model);
showStateFilter(model, () => explorer.refilter());
const explorer = new Explorer(model);

function changeTheme(isDark: boolean): void {
  setTheme(isDark);
  explorer.drawing.restyle();
}

prefersDark.addEventListener('change', ({ matches }) => changeTheme(matches));
byId('theme').addEventListener('click', () => changeTheme(document.documentElement.dataset.theme !== 'dark'));
byId('fit').addEventListener('click', () => explorer.drawing.fit());
moveWithArrows(byId('findings'));
moveWithArrows(document.querySelector('aside')!);

document.addEventListener('keydown', (event) => {
  if (event.key === 'Escape') {
    if (byId('panel').contains(document.activeElement)) explorer.enter(undefined);
    else explorer.choose(undefined);
  } else if (event.key === '/' && event.target !== explorer.search) {
    event.preventDefault();
    explorer.search.focus();
  }
});
