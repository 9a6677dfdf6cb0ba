import type { ComponentChildren, JSX } from 'preact';
import { Card, type Parent } from './parts.js';

/** Names and values. Those without a value are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }): JSX.Element {
  return (
    <dl class="facts">
      {Object.entries(of)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Tile({
  title,
  figure,
  note,
  children,
}: Parent & { title: string; figure: string; note?: string }): JSX.Element {
  return (
    <Card title={title}>
      <p class="figure">
        {figure} <small>{note}</small>
      </p>
      {children}
    </Card>
  );
}

/** A figure, and a bar that is filled to `share`, from 0 to 1. */
export function Meter({ share, tone = 'c0', children }: Parent & { share: number; tone?: string }): JSX.Element {
  return (
    <span class={`meter ${tone}`}>
      <span>{children}</span>
      <span class="bar">
        <i style={{ width: `${100 * Math.min(1, Math.max(0, share))}%` }} />
      </span>
    </span>
  );
}

export function Tags({ of }: { of: readonly string[] }): JSX.Element {
  return (
    <span class="tags">
      {of.map((tag) => (
        <code>{tag}</code>
      ))}
    </span>
  );
}
