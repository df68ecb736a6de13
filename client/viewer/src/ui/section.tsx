// Parts of the details of what was clicked.
import type { ComponentChildren, JSX } from 'preact';
import type { Span } from '../base/time';
import { fitSpan } from '../state/navigation';
import { useWorkspace } from './hooks';

export function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="column scrolls">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function ZoomButton({ span }: { span: Span }): JSX.Element {
  const workspace = useWorkspace();
  return <button onClick={() => fitSpan(workspace, span)}>Zoom to it</button>;
}
