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

export function button(content: string | Node[], onClick: () => void, className = ''): HTMLButtonElement {
  const made = element('button', content, className);
  made.addEventListener('click', onClick);
  return made;
}

export function rowButton(content: string | Node[], onClick: () => void): HTMLButtonElement {
  return button(content, onClick, 'row');
}

/** A line that opens to show more. The rest exists only while it is open. */
export function disclosure(line: string, rest: () => Node): HTMLDetailsElement {
  const details = element('details', [element('summary', line, 'quiet')]);
  details.addEventListener('toggle', () => {
    details.children[1]?.remove();
    if (details.open) details.append(rest());
  });
  return details;
}

/** A list that grows on request, so that a long one costs little. It starts long enough to hold `items[shown]`. */
export function pagedList<Item>(
  items: readonly Item[],
  rowOf: (item: Item) => Node[],
  shown = 0,
): HTMLUListElement {
  const list = element('ul', []);
  const showFrom = (start: number): HTMLElement | undefined => {
    const end = Math.max(start + ROWS_AT_ONCE, shown + 1);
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

/** The first click of a double click may change what is under the pointer. The second must not act on that. */
export function ignoreStrayClicks(): void {
  let first: EventTarget | null = null;
  let isStray = false;
  const onMouse = (event: MouseEvent): void => {
    if (event.type === 'mousedown') {
      if (event.detail <= 1) first = event.target;
      isStray = event.target !== first;
    }
    if (!isStray || event.detail <= 1) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener('mousedown', onMouse, { capture: true });
  addEventListener('click', onMouse, { capture: true });
}

/** The up and down arrows move between the field and the rows within `container`. */
export function moveWithArrows(container: HTMLElement): void {
  container.addEventListener('keydown', (event) => {
    if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
    const stops = [...container.querySelectorAll<HTMLElement>('input, h3, :is(li, p) > button, summary')];
    const ordered = event.key === 'ArrowDown' ? stops : stops.reverse();
    const ahead = ordered.slice(ordered.indexOf(event.target as HTMLElement) + 1);
    ahead.find((stop) => stop.tabIndex >= 0)?.focus();
    event.preventDefault();
  });
}
