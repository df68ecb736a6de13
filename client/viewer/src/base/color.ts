import { SERIES_COLORS } from 'generated/colors';

/** 0xRRGGBB. */
export type Rgb = number;

export const cssColor = (color: Rgb): string => `#${color.toString(16).padStart(6, '0')}`;

/** Reads "#rrggbb", or "#rgb" as a minifier writes it. */
export function parseColor(text: string): Rgb {
  const digits = text.trim().slice(1);
  return parseInt(digits.length === 3 ? digits.replace(/./g, '$&$&') : digits, 16);
}

/** `share` is how much of `b` there is. */
export function mixed(a: Rgb, b: Rgb, share: number): Rgb {
  const channel = (shift: number): number =>
    Math.round(((a >> shift) & 255) * (1 - share) + ((b >> shift) & 255) * share) << shift;
  return channel(16) | channel(8) | channel(0);
}

/** The colour at `share`, from 0 to 1, of evenly spaced stops. */
export function ramp(stops: readonly Rgb[], share: number): Rgb {
  const place = Math.min(Math.max(share, 0), 1) * (stops.length - 1);
  const below = Math.floor(place);
  return mixed(stops[below] ?? 0, stops[below + 1] ?? 0, place - below);
}

/** A text colour that can be read on `background`. */
export function inkOn(background: Rgb): string {
  const light = (shift: number): number => (((background >> shift) & 255) / 255) ** 2.2;
  const luminance = 0.2126 * light(16) + 0.7152 * light(8) + 0.0722 * light(0);
  return luminance > 0.25 ? '#14181f' : '#ffffff';
}

/** The value of an ImageData's four bytes in a (little-endian) Uint32Array. */
export function pixelOf(color: Rgb, alpha = 255): number {
  return ((alpha << 24) | ((color & 255) << 16) | (color & 0xff00) | (color >> 16)) >>> 0;
}

/** What `pixel` looks like over the pixel `background`. */
export function opaqueOver(background: number, pixel: number): number {
  const alpha = pixel >>> 24;
  if (alpha === 255) return pixel;
  const blend = (mask: number): number =>
    (((pixel & mask) * alpha + (background & mask) * (256 - alpha)) >>> 8) & mask;
  return blend(0xff00ff) | blend(0xff00) | (255 << 24);
}

export const seriesColor = (index: number): Rgb => SERIES_COLORS[index % SERIES_COLORS.length] ?? 0;
