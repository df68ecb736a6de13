import type { Rgb } from '../base/color';
import { Store } from '../base/observable';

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

function remembered(): Partial<Preferences> {
  try {
    return JSON.parse(localStorage.getItem(KEY) ?? '{}') as Partial<Preferences>;
  } catch {
    return {};
  }
}

export function loadPreferences(): Store<Preferences> {
  const preferences = new Store({ ...DEFAULTS, ...remembered() });
  preferences.subscribe(() => {
    localStorage.setItem(KEY, JSON.stringify(preferences.value));
  });
  return preferences;
}
