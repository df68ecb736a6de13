import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { formatDuration, formatExact } from '../base/format';
import { keyOf, lengthOf } from '../base/time';
import { addMark, removeMark, renameMark, showMark, unnamedMarks } from '../state/marks';
import type { Mark } from '../state/view';
import { useView, useWorkspace } from '../ui/hooks';
import { TextField } from '../ui/text_field';
import type { Panel } from './panel';

function MarkRow({ mark }: { mark: Mark }): JSX.Element {
  const workspace = useWorkspace();
  const { span, name } = mark;
  const ref = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => {
    const field = unnamedMarks.delete(mark) ? ref.current?.querySelector('input') : undefined;
    field?.focus();
    field?.select();
  }, []);
  return (
    <li class="group" ref={ref}>
      <TextField
        id={`mark-${keyOf(span)}`}
        label="Name of the mark"
        placeholder="Name"
        value={name}
        onChange={(text) => renameMark(workspace, mark, text)}
        onEnter={() => ref.current?.querySelector('input')?.blur()}
      />
      <button onClick={() => showMark(workspace, mark)}>Go there</button>
      <button onClick={() => removeMark(workspace, mark)}>Remove</button>
      <span class="note">
        at {formatExact(span.from)}
        {lengthOf(span) > 1 && `, ${formatDuration(span.to - span.from)} long`}
      </span>
    </li>
  );
}

function Marks(): JSX.Element {
  const workspace = useWorkspace();
  return (
    <div class="column">
      <div class="bar wraps">
        <button onClick={() => addMark(workspace)}>Add a mark</button>
        <span class="note">
          It marks the selected range, or else what you clicked. Marks are part of the address, so a link
          shares them.
        </span>
      </div>
      <ul class="column scrolls marks">
        {useView('marks').map((mark) => (
          <MarkRow key={keyOf(mark.span)} mark={mark} />
        ))}
      </ul>
    </div>
  );
}

export const marksPanel: Panel = { id: 'marks', title: 'Marks', isInMenu: () => true, Content: Marks };
