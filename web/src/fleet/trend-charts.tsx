// Utilisation and waiting times, of the whole cluster or of a part of it.
import { type Schemas, useApi } from "../api";
import { count, DAY, duration, HOUR, MINUTE, percent, plural } from "../lib/format";
import { sumOf } from "../lib/groups";
import { Card, Empty, Loaded, Notice, Stat } from "../ui";
import { Chart, type Series } from "../ui/chart";

type Trends = Schemas["Trends"];

const TIME_STEPS = [
  ...[1, 2, 5, 15, 30].flatMap((amount) => [amount, amount * MINUTE]),
  ...[1, 2, 3, 6, 12].map((amount) => amount * HOUR),
  ...[1, 2, 5, 10, 20, 50, 100].map((amount) => amount * DAY),
].sort((a, b) => a - b);

const mean = (values: number[]) => sumOf(values, (value) => value) / (values.length || 1);
const parts = (values: number[], total: number) => values.map((value) => value / (total || 1));

function Figures({ trends }: { trends: Trends }) {
  const starts = sumOf(trends.starts, (amount) => amount);
  const waited = trends.mean_wait_s.map((wait, at) => (wait ?? 0) * (trends.starts[at] ?? 0));
  const longest = Math.max(0, ...trends.longest_wait_s.map((wait) => wait ?? 0));
  return (
    <div class="grid narrow">
      <Stat
        label="Mean CPU use"
        value={percent(mean(trends.utilisation))}
        detail={`of ${plural(trends.total_cpus, "CPU")}`}
      />
      {trends.total_gpus > 0 && (
        <Stat
          label="Mean GPU use"
          value={percent(mean(trends.gpus) / trends.total_gpus)}
          detail={`of ${plural(trends.total_gpus, "GPU")}`}
        />
      )}
      <Stat label="Jobs started" value={count(starts)} detail="in this period" />
      <Stat
        label="Mean wait"
        value={starts ? duration(sumOf(waited, (wait) => wait) / starts) : "–"}
        detail={starts > 0 && `The longest was ${duration(longest)}`}
      />
    </div>
  );
}

function utilisation(trends: Trends): Series[] {
  const series: Series[] = [{ label: "CPUs", values: trends.utilisation }];
  if (trends.guest_cpus.some(Boolean))
    series.push({ label: "CPUs of guests", values: parts(trends.guest_cpus, trends.total_cpus) });
  if (trends.total_gpus > 0) {
    const values = parts(trends.gpus, trends.total_gpus);
    series.push({ label: "GPUs", values, style: "line", colour: "--series-3" });
  }
  return series;
}

function Charts({ trends }: { trends: Trends }) {
  const times = trends.time_s;
  const note = <span class="small muted">In steps of {duration(trends.step_s)}</span>;
  const waits: Series[] = [
    { label: "Longest", values: trends.longest_wait_s, style: "bars", colour: "--line-strong" },
    { label: "Mean", values: trends.mean_wait_s, style: "bars", colour: "--series-2" },
  ];
  const starts: Series[] = [
    { label: "Jobs", values: trends.starts, style: "bars", colour: "--series-3" },
  ];
  return (
    <>
      {trends.is_partial && (
        <Notice>
          Some of this period's jobs have been archived, so its start shows too little.
        </Notice>
      )}
      <Figures trends={trends} />
      <Card title="Utilisation" actions={note}>
        <Chart
          label="Utilisation"
          times={times}
          series={utilisation(trends)}
          format={percent}
          max={1}
          steps={[0.25, 0.5]}
          height={240}
        />
      </Card>
      <div class="grid">
        <Card title="Waiting time">
          <Chart
            label="Waiting time"
            times={times}
            series={waits}
            format={duration}
            steps={TIME_STEPS}
          />
        </Card>
        <Card title="Jobs started">
          <Chart label="Jobs started" times={times} series={starts} steps={COUNT_STEPS} />
        </Card>
      </div>
    </>
  );
}

const COUNT_STEPS = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((power) =>
  [1, 2, 5].map((n) => n * 10 ** power),
);

export function TrendCharts(query: { period_s: number; partition?: string; condo?: string }) {
  return (
    <Loaded resource={useApi("/trends", { query })}>
      {(trends) =>
        trends.cpus.some(Boolean) || trends.starts.some(Boolean) ? (
          <Charts trends={trends} />
        ) : (
          <Card>
            <Empty icon="chart" title="No job ran here in this period">
              The charts are drawn from the history of jobs, so they fill as jobs run.
            </Empty>
          </Card>
        )
      }
    </Loaded>
  );
}
