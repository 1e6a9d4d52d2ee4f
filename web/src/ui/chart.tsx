// A chart over time. It is not in ui/index.ts, so that only pages with charts load uPlot.
import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { theme, token } from "../frame/theme";
import { count, dateTime, dayOrTime } from "../lib/format";
import { useStore } from "../lib/store";

export interface Series {
  label: string;
  values: readonly (number | null)[];
  /** An area by default. "limit" is a dashed grey line. */
  style?: "area" | "line" | "bars" | "limit";
  /** A design token such as "--bad". By default, the next of the --series colours. */
  colour?: string;
}

interface ChartProps {
  /** What a screen reader says. */
  label: string;
  /** Seconds since 1970, rising. */
  times: readonly number[];
  series: readonly Series[];
  format?: (value: number) => string;
  /** The top of the scale, if it should not follow the values. */
  max?: number;
  /** The distances allowed between the scale's marks, for units that do not count in tens. */
  steps?: number[];
  height?: number;
}

export const BYTE_STEPS = Array.from({ length: 60 }, (_, power) => 2 ** power);

function seriesOptions(
  series: Series,
  index: number,
  format: (value: number) => string,
): uPlot.Series {
  const style = series.style ?? "area";
  const colour = token(series.colour ?? `--series-${style === "limit" ? 6 : (index % 6) + 1}`);
  return {
    label: series.label,
    stroke: colour,
    width: style === "limit" ? 1 : 1.75,
    dash: style === "limit" ? [5, 4] : undefined,
    fill: { area: `${colour}22`, bars: `${colour}bb`, line: undefined, limit: undefined }[style],
    paths: style === "bars" ? uPlot.paths.bars?.({ size: [0.7, 40] }) : undefined,
    points: { show: (plot) => style !== "bars" && plot.data[0].length === 1 },
    value: (_, value: number | null) => (value === null ? "–" : format(value)),
  };
}

function options(props: ChartProps, width: number): uPlot.Options {
  const format = props.format ?? count;
  const axis = {
    stroke: token("--muted"),
    font: `12px ${token("--sans")}`,
    ticks: { show: false },
  };
  return {
    width,
    height: props.height ?? 200,
    padding: [10, 24, 0, 0],
    cursor: { y: false },
    legend: {
      markers: { width: 0, fill: (plot, index) => (plot.series[index]?.stroke as () => string)() },
    },
    scales: { y: { range: (_plot, _least, most) => [0, props.max ?? (most * 1.1 || 1)] } },
    axes: [
      {
        ...axis,
        size: 28,
        space: 80,
        grid: { show: false },
        values: (_plot, marks, _axis, _space, step) => marks.map((mark) => dayOrTime(mark, step)),
      },
      {
        ...axis,
        size: (_, labels: string[] | null) =>
          12 + 7 * Math.max(2, ...(labels ?? []).map(({ length }) => length)),
        incrs: props.steps,
        grid: { stroke: token("--line"), width: 1 },
        values: (_, marks) => marks.map((mark) => format(mark)),
      },
    ],
    series: [
      { label: "Time", value: (_, time: number | null) => (time === null ? "–" : dateTime(time)) },
      ...props.series.map((series, index) => seriesOptions(series, index, format)),
    ],
  };
}

const dataOf = ({ times, series }: ChartProps) =>
  [times, ...series.map(({ values }) => values)] as uPlot.AlignedData;

export function Chart(props: ChartProps) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const latest = useRef(props);
  latest.current = props;
  const looks = JSON.stringify([
    useStore(theme),
    props.max,
    props.height,
    props.series.map(({ label }) => label),
  ]);

  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return;
    const made = new uPlot(
      options(latest.current, element.clientWidth),
      dataOf(latest.current),
      element,
    );
    const watcher = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: made.height }),
    );
    watcher.observe(element);
    plot.current = made;
    return () => {
      watcher.disconnect();
      made.destroy();
    };
  }, [looks]);
  useLayoutEffect(() => plot.current?.setData(dataOf(props)), [props]);

  return <div ref={holder} class="chart" role="img" aria-label={props.label} />;
}
