// The browser's storage. It may be denied or full, and then nothing is remembered.

type Area = 'localStorage' | 'sessionStorage';

export function stored(area: Area, key: string): string | undefined {
  try {
    return globalThis[area].getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Undefined removes it. */
export function store(area: Area, key: string, text: string | undefined): void {
  try {
    if (text === undefined) globalThis[area].removeItem(key);
    else globalThis[area].setItem(key, text);
  } catch {
    // The page works without.
  }
}

/** The fields of a stored JSON object, and none if it is damaged. */
export function storedFields(key: string): Readonly<Record<string, unknown>> {
  try {
    return { ...(JSON.parse(stored('localStorage', key) ?? '{}') as object) };
  } catch {
    return {};
  }
}
