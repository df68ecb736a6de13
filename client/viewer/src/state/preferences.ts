import type { Rgb } from '../base/color';
import { Store } from '../base/observable';
import { store, storedFields } from '../base/storage';

/** What belongs to the user rather than to a view. The browser remembers it. */
export interface Preferences {
  readonly theme: 'light' | 'dark' | 'system';
  /** The user's own colours, by function name. */
  readonly colors: readonly (readonly [string, Rgb])[];
  readonly fileColors: boolean;
  readonly legend: boolean;
  /** The panel's share of the window's height. */
  readonly panelShare: number;
}

const KEY = 'rankscope preferences';
const DEFAULTS: Preferences = {
  theme: 'system',
  colors: [],
  fileColors: true,
  legend: true,
  panelShare: 0.28,
};

const isColor = (item: unknown): boolean =>
  Array.isArray(item) && typeof item[0] === 'string' && typeof item[1] === 'number';

/** A field of another type than its default is left out. */
function remembered(): Preferences {
  const fits = ([name, value]: [string, unknown]): boolean =>
    name === 'colors'
      ? Array.isArray(value) && value.every(isColor)
      : typeof value === typeof DEFAULTS[name as keyof Preferences];
  return { ...DEFAULTS, ...Object.fromEntries(Object.entries(storedFields(KEY)).filter(fits)) };
}

/** Those fields of `now` that differ from `before`. */
function changesOf(before: Preferences, now: Preferences): Partial<Preferences> {
  const differs = ([name, value]: [string, unknown]): boolean =>
    JSON.stringify(value) !== JSON.stringify(before[name as keyof Preferences]);
  return Object.fromEntries(Object.entries(now).filter(differs));
}

/** All tabs share them. Each writes only what its user has changed, and follows the others. */
export function loadPreferences(): Store<Preferences> {
  const preferences = new Store(remembered());
  let known = preferences.value;
  preferences.subscribe(() => {
    const changes = changesOf(known, preferences.value);
    known = preferences.value;
    if (Object.keys(changes).length > 0)
      store('localStorage', KEY, JSON.stringify({ ...remembered(), ...changes }));
  });
  addEventListener('storage', ({ key }) => {
    if (key === KEY) preferences.update(changesOf(preferences.value, (known = remembered())));
  });
  return preferences;
}
