import { type Schemas, useApi } from "../api";
import { TwoLines, When } from "../fleet/parts";
import { useQuery } from "../frame/router";
import { useSettled } from "../lib/hooks";
import {
  Button,
  Card,
  type Column,
  Empty,
  PagedTable,
  PageHeader,
  Select,
  TextField,
  usePaging,
} from "../ui";

const ages = [
  { value: "", label: "Any time" },
  { value: "1d", label: "The last day" },
  { value: "7d", label: "The last week" },
  { value: "30d", label: "The last 30 days" },
  { value: "365d", label: "The last year" },
];

const columns: Column<Schemas["AuditEntry"]>[] = [
  { title: "When", cell: (row) => <When time={row.time} /> },
  {
    title: "Who",
    cell: (row) => <TwoLines top={<span class="nowrap">{row.who}</span>} below={row.origin} />,
  },
  {
    title: "What",
    cell: ({ action, target, detail }) => (
      <TwoLines
        top={
          <>
            <strong>{action}</strong> <code>{target}</code>
          </>
        }
        below={detail}
      />
    ),
  },
  { title: "Why", cell: (row) => row.reason && <TwoLines top={row.reason} /> },
];

function useFilter(name: string, label: string) {
  const [value, onChange] = useQuery(name);
  const field = <TextField bare {...{ label, value, onChange }} placeholder={label} />;
  return [useSettled(value).trim(), field] as const;
}

export default function Audit() {
  const [user, userField] = useFilter("user", "User");
  const [action, actionField] = useFilter("action", "Action, such as node");
  const [target, targetField] = useFilter("target", "Target");
  const [since, setSince] = useQuery("since");
  const filter = { user, action, target, since };
  const paging = usePaging(50, filter);
  const log = useApi("/audit", { query: { ...filter, ...paging.query } });
  const filters = (
    <div class="grid narrow filters grow">
      {userField}
      {actionField}
      {targetField}
      <Select bare label="Since" choices={ages} value={since} onChange={setSince} />
    </div>
  );
  const empty = Object.values(filter).some(Boolean) ? (
    <Empty
      icon="search"
      title="No entry matches"
      actions={<Button label="Show all" href="/audit" />}
    />
  ) : (
    <Empty icon="history" title="The log is empty">
      Every administrative action is recorded here, whether it came by command or through the
      portal.
    </Empty>
  );
  return (
    <>
      <PageHeader title="Audit log" lede="Who changed what, when and why. The newest comes first.">
        <Button icon="refresh" label="Refresh" onClick={log.reload} />
      </PageHeader>
      <Card flush actions={filters}>
        <PagedTable
          stacks
          label="Audit log"
          resource={log}
          paging={paging}
          columns={columns}
          rowKey={(row) => `${row.number}`}
          empty={empty}
        />
      </Card>
    </>
  );
}
