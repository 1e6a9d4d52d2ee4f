import { useApi, type Schemas } from "../api";
import { bytes, count, plural, timeOf } from "../lib/format";
import { useInterval } from "../lib/hooks";
import { Card, Loaded, Notice } from "../ui";
import { BYTE_STEPS, Chart } from "../ui/chart";

const LEAST_REFRESH_S = 5;

function Charts({ series }: { series: Schemas["JobSeries"] }) {
  if (series.elapsed_s.length === 0 || !series.started) {
    return (
      <p class="muted">
        {series.running
          ? "Plots of CPU and memory appear once the job has run for some seconds."
          : "There are no plots of CPU and memory for this job."}
      </p>
    );
  }
  const start = timeOf(series.started);
  const times = series.elapsed_s.map((elapsed) => start + elapsed);
  const held = (amount: number) =>
    amount > 0 ? [{ label: "Held", values: times.map(() => amount), style: "limit" as const }] : [];
  const note = (text: string) => <span class="muted small">{text}</span>;
  const mean = series.cpus.reduce((sum, busy) => sum + busy, 0) / times.length;
  return (
    <>
      {series.missing_nodes > 0 && (
        <Notice tone="warn">
          The plots leave out {plural(series.missing_nodes, "node")} that did not answer.
        </Notice>
      )}
      <div class="grid">
        <Card
          title="CPU"
          actions={note(`${count(mean)} of ${count(series.held_cpus)} busy, on average`)}
        >
          <Chart
            label="Busy CPUs over time"
            height={160}
            times={times}
            series={[{ label: "Busy", values: series.cpus }, ...held(series.held_cpus)]}
          />
        </Card>
        <Card
          title="Memory"
          actions={note(`${bytes(Math.max(...series.memory_bytes))} at its peak`)}
        >
          <Chart
            label="Memory over time"
            height={160}
            times={times}
            format={bytes}
            steps={BYTE_STEPS}
            series={[
              { label: "Used", values: series.memory_bytes, colour: "--series-3" },
              ...held(series.held_memory_bytes),
            ]}
          />
        </Card>
      </div>
    </>
  );
}

export function Plots({ job }: { job: string }) {
  const series = useApi("/jobs/{job}/series", { path: { job } });
  // Samples are taken by the clock, and no event tells of them.
  useInterval(
    series.data?.running ? Math.max(series.data.step_s, LEAST_REFRESH_S) : null,
    series.reload,
  );
  return <Loaded resource={series}>{(data) => <Charts series={data} />}</Loaded>;
}
