import { Observable } from '../base/observable';
import type { Preferences } from './preferences';

const COLORS = [
  'surface',
  'panel',
  'line',
  'grid',
  'text',
  'faint',
  'accent',
  'muted',
  'flow',
  'band',
  'error',
] as const;

/** The style sheet's colours as "#rrggbb", for canvases. */
export type Theme = Readonly<Record<(typeof COLORS)[number], string> & { dark: boolean }>;

/** Applies the preferred theme to the page, now and when it changes. */
export function followTheme(preferences: Observable<Preferences>): Observable<Theme> {
  const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
  const isDark = (): boolean =>
    preferences.value.theme === 'system' ? systemIsDark.matches : preferences.value.theme === 'dark';
  const apply = (): Theme => {
    document.documentElement.dataset.theme = isDark() ? 'dark' : 'light';
    const style = getComputedStyle(document.documentElement);
    const colors = COLORS.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]);
    return { ...Object.fromEntries(colors), dark: isDark() } as Theme;
  };
  const theme = new Observable(apply());
  const refresh = (): void => {
    if (isDark() !== theme.value.dark) theme.set(apply());
  };
  preferences.subscribe(refresh);
  systemIsDark.addEventListener('change', refresh);
  return theme;
}
