// Strips for things that happen at instants: how many there are, and each marker when they are few.
import * as tables from 'generated/tables';
import type { DensityRow, MarkersRow } from 'generated/tables';
import { mixed, parseColor, type Rgb } from '../../base/color';
import { counted, formatCount } from '../../base/format';
import { type Box, inside } from '../../base/geometry';
import { greatest } from '../../base/lists';
import type { Span } from '../../base/time';
import { describeEvent, markerOf } from '../../data/events';
import { Latest } from '../../data/latest';
import { selectionOf, windowOf } from '../../data/scope';
import type { Trace } from '../../data/trace';
import { pick } from '../../state/navigation';
import type { Link } from '../../state/view';
import type { Theme } from '../../state/theme';
import type { Hit, Scene, Strip } from '../scene';
import { clipped, drawText } from './canvas';
import { type Chart, gridOver, labelStrip, paintStack, probeChart } from './columns';

const PIXELS_PER_COLUMN = 3;
const MOST_MARKERS = 500;
const NAMES = {
  messages: 'Messages',
  flows: 'Flows',
  collectives: 'Collectives',
  markers: 'Markers',
} as const;

type Kind = keyof typeof NAMES;

export function colorOfKind(kind: Kind, theme: Theme): string {
  return { messages: theme.text, flows: theme.flow, collectives: theme.band, markers: theme.accent }[kind];
}

export class Density {
  readonly #counts: Latest<{ span: Span; row: DensityRow | undefined }>;
  readonly #markers: Latest<readonly MarkersRow[]>;
  readonly #charts = new Map<Kind, { row: DensityRow; color: Rgb; chart: Chart; most: number }>();

  constructor(private readonly trace: Trace) {
    this.#counts = new Latest(trace);
    this.#markers = new Latest(trace);
  }

  /** `isDrawn` says whether the rows show each one too. */
  linkStrip(kind: Link, isDrawn: () => boolean): Strip {
    return {
      height: 13,
      paint: (scene, box) => {
        labelStrip(scene, box, isDrawn() ? NAMES[kind] : `${NAMES[kind]} (zoom in)`);
        this.#paintCounts(scene, box, kind);
      },
    };
  }

  markerStrip(): Strip {
    return {
      height: 13,
      paint: (scene, box) => {
        labelStrip(scene, box, NAMES.markers);
        const { filter } = scene.workspace.view.value;
        const { span, key } = gridOver(scene.scale, PIXELS_PER_COLUMN);
        const markers = this.#markers.get(`${key} ${filter}`, scene.settled, async (signal) => {
          const value = {
            window: windowOf(span),
            selection: selectionOf(filter),
            limit: BigInt(MOST_MARKERS + 1),
          };
          return (await this.trace.connection.table(tables.markers, { case: 'markers', value }, { signal }))
            .rows;
        });
        if (markers && markers.length <= MOST_MARKERS) paintMarkers(scene, box, markers);
        else this.#paintCounts(scene, box, 'markers');
      },
    };
  }

  #paintCounts(scene: Scene, box: Box, kind: Kind): void {
    const { filter } = scene.workspace.view.value;
    const { span, columns, key } = gridOver(scene.scale, PIXELS_PER_COLUMN);
    const counts = this.#counts.get(`${key} ${filter}`, scene.settled, async (signal) => {
      const value = { window: windowOf(span), selection: selectionOf(filter), columns };
      return {
        span,
        row: (await this.trace.connection.table(tables.density, { case: 'density', value }, { signal }))
          .rows[0],
      };
    });
    if (!counts?.row) return;
    const color = mixed(parseColor(scene.theme.surface), parseColor(colorOfKind(kind, scene.theme)), 0.55);
    let kept = this.#charts.get(kind);
    if (kept?.row !== counts.row || kept.color !== color) {
      const values = counts.row[kind];
      const chart = { span: counts.span, series: [{ name: 'Begin here', color, values }] };
      this.#charts.set(kind, (kept = { row: counts.row, color, chart, most: greatest(values, 1) }));
    }
    const { chart, most } = kept;
    const about = counts.row.exact ? '' : 'about ';
    paintStack(scene, scene.scale, box, chart, most);
    probeChart(scene, box, chart, NAMES[kind], (count) => about + formatCount(Math.round(count)));
  }
}

function markerHit({ workspace }: Scene, marker: MarkersRow, others: number): Hit {
  const event = markerOf(marker);
  const { title, facts } = describeEvent(event, workspace.trace.tracks);
  return {
    tip: { title, facts: [...facts, ['Nearby', others > 0 ? counted(others, 'more marker') : '']] },
    cursor: 'pointer',
    click: () => {
      pick(workspace, event);
    },
  };
}

function paintMarkers(scene: Scene, box: Box, markers: readonly MarkersRow[]): void {
  const { canvas, theme, scale } = scene;
  const xs = markers.map((marker) => scale.xOf(marker.time_ns));
  const middle = box.top + box.height / 2;
  clipped(canvas, box, () => {
    xs.forEach((x, index) => {
      if (x < scale.left - 5 || x > scale.right + 5) return;
      canvas.fillStyle = theme.accent;
      canvas.beginPath();
      canvas.moveTo(x - 4, middle - 4);
      canvas.lineTo(x + 4, middle - 4);
      canvas.lineTo(x, middle + 5);
      canvas.fill();
      const room = Math.min(xs[index + 1] ?? Infinity, scale.right) - x - 14;
      if (room > 30) drawText(canvas, markers[index]?.name ?? '', x + 7, middle, theme.faint, room);
    });
  });
  scene.probes.push((point) => {
    if (!inside(point, box)) return undefined;
    const distance = (index: number): number => Math.abs((xs[index] ?? Infinity) - point.x);
    const near = [...xs.keys()]
      .filter((index) => distance(index) <= 5)
      .sort((a, b) => distance(a) - distance(b));
    const marker = markers[near[0] ?? -1];
    return marker && markerHit(scene, marker, near.length - 1);
  });
}
