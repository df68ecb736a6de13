// Parts of the details of what was clicked.
import type { ComponentChildren, JSX } from 'preact';
import { briefName } from '../base/format';
import type { Span } from '../base/time';
import { fitSpan } from '../state/navigation';
import { useWorkspace } from './hooks';

/** A longer title may not fit on its line. */
const SHORT_TITLE = 40;

/** The title takes one line, so that a kernel's name of pages leaves the facts in sight. It follows them whole. */
export function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="column scrolls">
      <h2 class="one-line" title={title}>
        {briefName(title)}
      </h2>
      {children}
      {title.length > SHORT_TITLE && (
        <details>
          <summary class="note">Whole name</summary>
          <p class="whole-name">{title}</p>
        </details>
      )}
    </section>
  );
}

export function ZoomButton({ span }: { span: Span }): JSX.Element {
  const workspace = useWorkspace();
  return <button onClick={() => fitSpan(workspace, span)}>Zoom to it</button>;
}
