import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Values } from '../api/types.js';
import { clock } from '../ui/format.js';
import { Card } from '../ui/parts.js';
import { ceiling, pathsOf, peak } from './series.js';

export interface Series {
  name: string;
  values: Values;
  /** The class that colours it. */
  colour: string;
}

function Lines({ series, top }: { series: Omit<Series, 'name'>[]; top: number }): JSX.Element {
  return (
    <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
      {series.map(({ values, colour }) => {
        const { line, area } = pathsOf(values, top);
        return (
          <g class={colour}>
            <path class="area" d={area} />
            <path class="line" d={line} />
          </g>
        );
      })}
    </svg>
  );
}

export function Sparkline({ values = [], colour = 'c0' }: { values?: Values; colour?: string }): JSX.Element {
  return (
    <div class="sparkline">
      <Lines series={[{ values, colour }]} top={peak(values) || 1} />
    </div>
  );
}

interface ChartProps {
  title: string;
  unit: string;
  times: number[];
  series: Series[];
  format(value: number): string;
}

/** The legend gives each line's peak, or its value at the time that the pointer or the arrow keys pick. */
export function Chart({ title, unit, times, series, format }: ChartProps): JSX.Element {
  const [at, setAt] = useState<number>();
  const last = times.length - 1;
  const top = ceiling(peak(series.map(({ values }) => peak(values))));
  const pick = (index: number): void => setAt(Math.max(0, Math.min(last, Math.round(index))));
  const read = (values: Values): string => {
    const value = at === undefined ? values.some((one) => one !== null) && peak(values) : values[at];
    return typeof value === 'number' ? format(value) : '–';
  };
  return (
    <Card title={title} aside={`${unit} · ${at === undefined ? 'peak' : clock(times[at]!)}`}>
      <div class="chart">
        <div class="axis y">
          {[top, top / 2, 0].map((value) => (
            <span>{format(value)}</span>
          ))}
        </div>
        <div
          class="plot"
          tabIndex={0}
          role="img"
          aria-label={`${title} over time. The arrow keys pick a time for the legend.`}
          onPointerMove={({ clientX, currentTarget }) => {
            const { left, width } = currentTarget.getBoundingClientRect();
            pick(((clientX - left) / width) * last);
          }}
          onKeyDown={({ key }) => {
            if (key === 'ArrowLeft' || key === 'ArrowRight')
              pick((at ?? times.length) + (key === 'ArrowLeft' ? -1 : 1));
          }}
          onPointerLeave={() => setAt(undefined)}
          onBlur={() => setAt(undefined)}
        >
          <Lines series={series} top={top} />
          {at !== undefined && <i class="cursor" style={{ left: `${(100 * at) / last}%` }} />}
        </div>
        <div class="axis x">
          {[0, last].map((index) => (
            <span>{clock(times[index] ?? Date.now())}</span>
          ))}
        </div>
      </div>
      <ul class="legend">
        {series.length === 0 && <li class="muted">Nothing in this period.</li>}
        {series.map(({ name, values, colour }) => (
          <li>
            <i class={colour} /> <span>{name}</span> <b>{read(values)}</b>
          </li>
        ))}
      </ul>
    </Card>
  );
}
