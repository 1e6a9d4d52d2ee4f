// What the reader should know before anything else.
import { type Schemas, useWholeList } from "../api";
import { bytes, date, dateTime, DAY, now, plural, relative, timeOf } from "../lib/format";
import { sumOf } from "../lib/groups";
import { Button, Notice } from "../ui";

const WARN_AHEAD_S = 30 * DAY;
const MOST_WINDOWS = 2;

export function MaintenanceAlerts({ status }: { status: Schemas["ClusterStatus"] }) {
  const near = status.maintenance.filter(({ starts }) => timeOf(starts) < now() + WARN_AHEAD_S);
  return (
    <>
      {near.slice(0, MOST_WINDOWS).map(({ name, purpose, starts, ends, active, nodes }) => (
        <Notice
          key={name}
          icon="wrench"
          title={`Maintenance ${active ? "is under way" : relative(timeOf(starts))}${purpose && `: ${purpose}`}`}
        >
          {plural(nodes, "node")}, from {dateTime(timeOf(starts))}
          {ends && ` to ${dateTime(timeOf(ends))}`}.
          {!active && " A job that would run into it waits until it is over."}
        </Notice>
      ))}
    </>
  );
}

function sum(items: readonly Schemas["PurgeSummary"][] = []) {
  const files = sumOf(items, (item) => item.files);
  const size = bytes(sumOf(items, (item) => item.bytes));
  const [soonest] = items
    .flatMap(({ until }) => (until ? [timeOf(until)] : []))
    .sort((a, b) => a - b);
  return (
    files > 0 && {
      what: `${plural(files, "file")} (${size})`,
      when: soonest ? `, from ${date(soonest)}` : "",
    }
  );
}

export function PurgeAlerts() {
  const due = sum(useWholeList("/purge/due/summary", {}, { notices: true }).data?.items);
  const held = sum(useWholeList("/purge/quarantine/summary", {}, { notices: true }).data?.items);
  return (
    <>
      {due && (
        <Notice
          tone="warn"
          icon="clock"
          title={`${due.what} will be purged${due.when}`}
          actions={<Button small label="Review" href="/files/restore?tab=due" />}
        >
          They have not been used for a while. Move what you want to keep.
        </Notice>
      )}
      {held && (
        <Notice
          tone="warn"
          icon="trash"
          title={`${held.what} in quarantine will be deleted${held.when}`}
          actions={<Button small label="Restore" href="/files/restore" />}
        >
          Until then you can bring them back.
        </Notice>
      )}
    </>
  );
}
