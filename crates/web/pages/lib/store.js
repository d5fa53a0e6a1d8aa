// Values that several parts of a page share.

import { h, useLayoutEffect, useMemo, useState } from "../vendor/preact.js";

/** @template T */
export class Store {
  /** @type {Set<() => void>} */
  #watchers = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    for (const watcher of this.#watchers) watcher();
  }

  /** @param {() => void} watcher @returns {() => void} stops the watching */
  watch(watcher) {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }
}

/** @template T @param {Store<T>} store @returns {T} */
export function useStore(store) {
  const [, redraw] = useState(0);
  useLayoutEffect(() => store.watch(() => redraw((count) => count + 1)), [store]);
  return store.value;
}

/**
 * A component that is drawn again only when a prop is another object. Long threads depend on it.
 * @template {object} Props
 * @param {(props: Props) => import("../vendor/preact.js").View} component
 */
export function memo(component) {
  return (/** @type {Props} */ props) => useMemo(() => h(component, props), Object.values(props));
}

/**
 * A store that this browser remembers.
 * @param {string} key
 * @param {string} fallback
 */
export function remembered(key, fallback) {
  const store = new Store(localStorage.getItem(`collie.${key}`) ?? fallback);
  store.watch(() => localStorage.setItem(`collie.${key}`, store.value));
  return store;
}
