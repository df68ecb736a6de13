import type { Info } from 'proto/rankscope_pb';

const KEPT_MS = 60_000;

/** A file name after the trace, such as "my_run.png". */
export const fileNameOf = ({ name }: Info, suffix: string): string => name.replace(/[^\w-]+/g, '_') + suffix;

/** Hands a file to the browser's downloads. */
export function saveFile(name: string, content: Blob): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEPT_MS);
}
