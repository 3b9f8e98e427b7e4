/**
 * Makes the page's elements. A snapshot's text enters the document here alone, through `textContent`.
 * @module
 */
import { escapeLine } from '../../../support/terminal-text.js';

const ROWS_AT_ONCE = 50;

export function byId<Found extends HTMLElement = HTMLElement>(id: string): Found {
  return document.getElementById(id) as Found;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  content: string | Node[],
  className = '',
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  if (typeof content === 'string') made.textContent = escapeLine(content);
  else made.append(...content);
  return made;
}

export function rowButton(content: string | Node[], onClick: () => void): HTMLButtonElement {
  const button = element('button', content, 'row');
  button.addEventListener('click', onClick);
  return button;
}

/** A list that grows on request, so that a long one costs little. */
export function pagedList<Item>(items: readonly Item[], rowOf: (item: Item) => Node[]): HTMLUListElement {
  const list = element('ul', []);
  const showFrom = (start: number): HTMLElement | undefined => {
    const end = start + ROWS_AT_ONCE;
    const rows = items.slice(start, end).map((item) => element('li', rowOf(item)));
    list.append(...rows);
    if (end < items.length) {
      const more = rowButton(`Show more (${(items.length - end).toLocaleString('en')} left)`, () => {
        list.lastChild!.remove();
        showFrom(end)?.querySelector('button')?.focus();
      });
      list.append(element('li', [more], 'quiet'));
    }
    return rows[0];
  };
  showFrom(0);
  return list;
}

/** The up and down arrows move between the buttons and fields within `container`. */
export function moveWithArrows(container: HTMLElement): void {
  container.addEventListener('keydown', (event) => {
    if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
    const stops = [...container.querySelectorAll<HTMLElement>('input, h3, button')];
    const ordered = event.key === 'ArrowDown' ? stops : stops.reverse();
    const ahead = ordered.slice(ordered.indexOf(event.target as HTMLElement) + 1);
    ahead.find((stop) => stop.tabIndex >= 0)?.focus();
    event.preventDefault();
  });
}
