// The home page's cards about storage, share and the cluster.
import { type Schemas, useApi, useMe, useWholeList } from "../api";
import { folderHref } from "../files/paths";
import { bytes, count, dateTime, percent, sentence, timeOf, words } from "../lib/format";
import { BudgetMeter } from "../submit/limits";
import { Badge, Button, Card, Loaded, Meter } from "../ui";

function QuotaRow({ quota }: { quota: Schemas["Quota"] }) {
  const label = quota.kind === "user" ? quota.filesystem : `${quota.filesystem} · ${quota.name}`;
  const most = quota.soft_bytes ?? quota.hard_bytes;
  const mostFiles = quota.soft_files ?? quota.hard_files;
  const used = quota.bytes === null ? "Not counted" : bytes(quota.bytes);
  const remarks = [
    quota.files !== null && mostFiles && `${count(quota.files)} of ${count(mostFiles)} files`,
    quota.grace_end && `grace ends ${dateTime(timeOf(quota.grace_end))}`,
    quota.holds_jobs && "your jobs wait until there is room",
  ].filter(Boolean);
  const isOver = /over|ended/.test(quota.state);
  return (
    <a class="quota" href={folderHref(quota.path)}>
      <Meter
        label={label}
        value={quota.bytes ?? 0}
        max={most ?? 0}
        tone={isOver ? "bad" : undefined}
        detail={
          most && quota.bytes !== null
            ? `${used} of ${bytes(most)}`
            : most
              ? `Up to ${bytes(most)}`
              : used
        }
      />
      {(isOver || remarks.length > 0) && (
        <p class="muted small">
          {sentence([isOver && quota.state, ...remarks].filter(Boolean).join("; "))}
        </p>
      )}
    </a>
  );
}

export function QuotaCard() {
  const quotas = useWholeList("/quota", {}, { notices: true });
  return (
    <Card title="Storage" actions={<Button small kind="quiet" label="Files" href="/files" />}>
      <Loaded resource={quotas}>
        {({ items }) =>
          items.length === 0 ? (
            <p class="muted">No quota applies to you.</p>
          ) : (
            items.map((quota, index) => <QuotaRow key={index} quota={quota} />)
          )
        }
      </Loaded>
    </Card>
  );
}

function ShareRow({
  share,
  budget,
}: {
  share: Schemas["Share"];
  budget?: Schemas["Budget"] | null;
}) {
  return (
    <div class="stack tight">
      <Meter
        label={share.account}
        value={share.fair_share ?? 0}
        max={1}
        tone={share.over_share ? "warn" : "good"}
        detail={share.fair_share === null ? "" : `Standing ${share.fair_share.toFixed(2)} of 1`}
      />
      <p class="muted small">
        Your share is {percent(share.share)}; your recent use is {percent(share.usage)}.
        {share.over_share && " Others' jobs go first for now."}
      </p>
      {budget && <BudgetMeter label="Budget" budget={budget} />}
    </div>
  );
}

export function ShareCard() {
  const { user } = useMe();
  const shares = useWholeList("/shares", { mine: true });
  const accounts = useApi("/entitlements").data?.accounts;
  const mine = shares.data?.items.filter((share) => share.user === user);
  return (
    <Card title="Fair share">
      <Loaded resource={shares}>
        {() =>
          mine?.length ? (
            mine.map((share) => (
              <ShareRow
                key={share.account}
                share={share}
                budget={accounts?.find(({ name }) => name === share.account)?.budget}
              />
            ))
          ) : (
            <p class="muted">You have no recent use, so nothing counts against your jobs.</p>
          )
        }
      </Loaded>
    </Card>
  );
}

const MOST_PARTITIONS = 6;
const clusterTones = { up: "good", degraded: "warn", maintenance: "info", down: "bad" } as const;

export function ClusterCard({ status }: { status: Schemas["ClusterStatus"] }) {
  return (
    <Card
      title="CPUs in use"
      actions={
        <Badge dot tone={clusterTones[status.state]}>
          {words(status.state)}
        </Badge>
      }
    >
      {status.partitions.slice(0, MOST_PARTITIONS).map(({ name, load }) => (
        <Meter
          key={name}
          label={name}
          tone="info"
          value={load.used_cpus}
          max={load.cpus}
          detail={`${count(load.used_cpus)} of ${count(load.cpus)}`}
        />
      ))}
      {status.state !== "up" && <p class="muted small">{status.message}</p>}
    </Card>
  );
}
