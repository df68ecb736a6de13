import type { JSX } from 'preact';
import { useSelected, useWorkspace } from './hooks';

/** Its number stands in until the name has arrived. */
export function TrackName({ track }: { track: number | undefined }): JSX.Element {
  const { arrivals, tracks } = useWorkspace().trace;
  const name = useSelected(arrivals, () =>
    track === undefined ? '' : (tracks.get(track)?.name ?? `track ${track}`),
  );
  return <span class="track-name">{name}</span>;
}
