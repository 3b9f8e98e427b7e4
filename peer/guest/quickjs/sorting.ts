/**
 * Has the worker's V8 drive every sort that has a comparator. Only the algorithm decides what an inconsistent
 * comparator such as `(a, b) => a > b` leads to, and QuickJS has another.
 * @module
 */
import { MAX_SORTED_LENGTH, SortMethod, type LanguageNatives } from './language-natives.js';
import { replaceMethod } from './replace-method.js';

type Sort = (this: unknown, compare?: unknown) => unknown[];
type Sortable = Record<'sort' | 'toSorted' | 'toReversed' | 'reverse', Sort>;

const arrays = Array.prototype as unknown as Sortable;
const typedArrays = Object.getPrototypeOf(Uint8Array.prototype) as Sortable;
const typedLength = Reflect.getOwnPropertyDescriptor(typedArrays, 'length')?.get as () => number;
const { trunc } = Math;

export function patchSorting({ sortList }: LanguageNatives): void {
  /** As the language specifies: `undefined` goes last without being compared, and holes after it. */
  function sortWithGaps(array: unknown[], length: number, compare: unknown, method: number): void {
    const items: unknown[] = [];
    let present = 0;
    for (let index = 0; index < length; index++) {
      const item = array[index];
      if (item !== undefined) items[items.length] = item;
      if (index in array) present++;
    }
    sortList(items, items.length, compare, method);
    for (let index = 0; index < present; index++) array[index] = items[index];
    for (let index = present; index < length; index++) Reflect.deleteProperty(array, index);
  }

  for (const owner of [arrays, typedArrays]) {
    const { sort, toSorted, toReversed, reverse } = owner;
    const isTyped = owner === typedArrays;

    function sortInPlace(array: unknown[], compare: unknown, method: number): unknown[] {
      const length = isTyped ? typedLength.call(array) : trunc(array.length);
      if (length > MAX_SORTED_LENGTH) return sort.call(array, compare);
      if (length > 1 && !sortList(array, length, compare, method))
        sortWithGaps(array, length, compare, method);
      return array;
    }

    replaceMethod(owner, 'sort', function (this: unknown[], compare?: unknown) {
      if (typeof compare !== 'function' || typeof this !== 'object') return sort.call(this, compare);
      return sortInPlace(this, compare, isTyped ? SortMethod.typed : SortMethod.sort);
    });
    replaceMethod(owner, 'toSorted', function (this: unknown, compare?: unknown) {
      if (typeof compare !== 'function') return toSorted.call(this, compare);
      // Unlike `slice`, this copies into a plain array and fills the holes, as `toSorted` must.
      const copy = reverse.call(toReversed.call(this));
      return sortInPlace(copy, compare, isTyped ? SortMethod.typed : SortMethod.toSorted);
    });
  }
}
