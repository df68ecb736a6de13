/** A value that tells its listeners when it is replaced. */
export class Observable<T> {
  readonly #listeners = new Set<() => void>();
  #value: T;

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T): void {
    if (value === this.#value) return;
    this.#value = value;
    for (const listener of [...this.#listeners]) listener();
  }

  /** Returns the function that ends the subscription. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

/** An observable record whose fields are changed a few at a time. */
export class Store<T extends object> extends Observable<T> {
  update(changes: Partial<T>): void {
    const differs = (key: string): boolean => changes[key as keyof T] !== this.value[key as keyof T];
    if (Object.keys(changes).some(differs)) this.set({ ...this.value, ...changes });
  }
}
