// The parts of requests that say which time, tracks and functions they are about.
import type { MessageInitShape } from '@bufbuild/protobuf';
import {
  Pattern_Syntax,
  type Selection_Order,
  type SelectionSchema,
  type WindowSchema,
} from 'proto/scope_pb';
import { expressible, type Span } from '../base/time';

export type Selection = Omit<MessageInitShape<typeof SelectionSchema>, '$typeName' | '$unknown'>;

/** As on the command line: part of a name, "=whole name" or "/regular expression/". */
export function patternOf(text: string): { text: string; syntax: Pattern_Syntax } {
  if (/^\/.+\/$/s.test(text)) return { text: text.slice(1, -1), syntax: Pattern_Syntax.REGEX };
  if (/^=./s.test(text)) return { text: text.slice(1), syntax: Pattern_Syntax.EXACT };
  return { text, syntax: Pattern_Syntax.SUBSTRING };
}

/** The pattern text that matches this name alone. */
export const exactly = (name: string): string => `=${name}`;

export function windowOf(span: Span | undefined): MessageInitShape<typeof WindowSchema> {
  if (!span) return {};
  const { from, to } = expressible(span);
  return { fromNs: from, toNs: to };
}

export function onlyTracks(tracks: readonly number[]): Selection {
  return { tracks: tracks.map((track) => ({ first: track, last: track })) };
}

export const onlyProcess = (process: number): Selection => ({
  processes: [{ first: process, last: process }],
});

/** Reads "0-7,12". Undefined for any other text. */
export function parseRanges(text: string): { first: number; last: number }[] | undefined {
  const ranges = [];
  for (const part of text.split(',')) {
    const [, first, last = first] = /^\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?$/.exec(part) ?? [];
    if (first === undefined || Number(last) < Number(first)) return undefined;
    ranges.push({ first: Number(first), last: Number(last) });
  }
  return ranges;
}

/** A filter is either process numbers or a pattern for names. */
export function selectionOf(filter: string, order?: Selection_Order): Selection {
  const processes = parseRanges(filter);
  if (processes) return { processes, order };
  return filter ? { name: patternOf(filter), order } : { order };
}
