// The `rankscope` command line for what is on screen.
import type { Span } from '../base/time';
import { parseRanges } from '../data/scope';

/** One word for a POSIX shell. Control characters are escaped, so that pasting it never presses a key. */
export function shellWord(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (!/\p{C}/u.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  const octal = (text: string): string =>
    [...new TextEncoder().encode(text)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
  return `$'${word.replace(/[\p{C}'\\!]/gu, octal)}'`;
}

export interface CommandScope {
  readonly span?: Span | undefined;
  readonly filter?: string;
}

interface CommandSource {
  readonly sources: readonly string[];
  readonly store?: string;
  readonly clocksAligned?: boolean;
  readonly readingOptions?: readonly string[];
}

export function commandLine(
  command: string,
  { sources, store, clocksAligned, readingOptions = [] }: CommandSource,
  { span, filter = '' }: CommandScope,
  options: readonly string[] = [],
): string {
  const tracks = parseRanges(filter) ? `--processes=${filter.replace(/\s/g, '')}` : `--track-name=${filter}`;
  const words = [
    'rankscope',
    command,
    ...(store ? [store] : sources).map((source) => (/^[-@]/.test(source) ? `./${source}` : source)),
    ...(span ? [`--from=${span.from}ns`, `--to=${span.to}ns`] : []),
    ...(filter ? [tracks] : []),
    ...(clocksAligned ? ['--align-clocks'] : []),
    ...readingOptions,
    ...options,
  ];
  return words.map(shellWord).join(' ');
}
