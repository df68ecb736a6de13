import type { JSX } from 'preact';

const PATHS = {
  up: 'M4 10l4-4 4 4',
  down: 'M4 6l4 4 4-4',
  link: 'M7 9l2-2M7.5 4.5l1-1a2.8 2.8 0 014 4l-1 1M8.5 11.5l-1 1a2.8 2.8 0 01-4-4l1-1',
  image: 'M2 3h12v10H2zM2 11l4-4 3 3 2-2 3 3',
  report: 'M3.5 2h6l3 3v9h-9zM6 8h4M6 11h4',
  command: 'M2 3h12v10H2zM4.5 6l2 2-2 2M8.5 10h3',
  legend: 'M2 4h2M6.5 4H14M2 8h2M6.5 8H14M2 12h2M6.5 12H14',
  theme: 'M13.5 9.5a5.8 5.8 0 11-7-7 4.7 4.7 0 007 7z',
  help: 'M5.5 5.5a2.5 2.5 0 114 2c-1 .7-1.5 1.2-1.5 2.5M8 13v.1',
  close: 'M4 4l8 8M12 4l-8 8',
} as const;

export function IconButton(props: {
  icon: keyof typeof PATHS;
  label: string;
  pressed?: boolean;
  onClick: () => void;
}): JSX.Element {
  return (
    <button
      class="icon"
      title={props.label}
      aria-label={props.label}
      aria-pressed={props.pressed}
      onClick={props.onClick}
    >
      <svg viewBox="0 0 16 16" aria-hidden>
        <path d={PATHS[props.icon]} />
      </svg>
    </button>
  );
}
