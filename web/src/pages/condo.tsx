import { api, type Schemas, useApi, useWholeList } from "../api";
import { Action, filled, REASON } from "../fleet/action";
import { CondoReport } from "../fleet/condo-report";
import { CondoUse, guestTerms } from "../fleet/condo-use";
import { Hosts, When } from "../fleet/parts";
import { useRights } from "../fleet/roles";
import { TrendCharts } from "../fleet/trend-charts";
import { useQuery, withQuery } from "../frame/router";
import { DAY, plural, words } from "../lib/format";
import {
  Badge,
  Button,
  Card,
  type Column,
  Empty,
  Facts,
  Loaded,
  PagedTable,
  PageHeader,
  Tabs,
  usePaging,
} from "../ui";

type Person = Schemas["CondoPerson"];

const AddMembers = ({ condo, onDone }: { condo: string; onDone: () => void }) => (
  <Action
    button={{ label: "Add members", icon: "plus", small: true }}
    title={`Add members to ${condo}`}
    verb="Add"
    done="Added."
    fields={{
      users: { label: "User names", placeholder: "ada, bob", required: true },
      reason: REASON,
    }}
    run={({ users, reason }) =>
      api.post("/condos/{condo}/members", {
        path: { condo },
        body: { users: users.split(/[\s,;]+/).filter(Boolean), ...filled({ reason }) },
      })
    }
    onDone={onDone}
  >
    Members have an owner's rights on the condo's nodes, from now on.
  </Action>
);

const RemoveMember = ({ onDone, ...path }: { condo: string; user: string; onDone: () => void }) => (
  <Action
    button={{
      label: `Remove ${path.user}`,
      icon: "trash",
      iconOnly: true,
      small: true,
      kind: "quiet",
    }}
    title={`Remove ${path.user} from ${path.condo}`}
    verb="Remove"
    danger
    done="Removed."
    fields={{ reason: REASON }}
    run={(query) => api.delete("/condos/{condo}/members/{user}", { path, query })}
    onDone={onDone}
  >
    Their jobs on these nodes become guests at once.
  </Action>
);

function People({ condo }: { condo: string }) {
  const manages = useRights().manages(condo);
  const paging = usePaging(25);
  const people = useApi("/condos/{condo}/members", { path: { condo }, query: paging.query });
  const props = { condo, onDone: people.reload };
  const columns: Column<Person>[] = [
    {
      title: "Name",
      cell: ({ name, kind }) => (
        <>
          {name} {kind === "group" && <Badge>Unix group</Badge>}
        </>
      ),
    },
    { title: "Role", cell: (person) => words(person.role) },
    {
      title: "Added",
      wideOnly: true,
      cell: ({ added, added_by }) => (
        <span class="muted">
          {added ? (
            <>
              <When time={added} /> by {added_by}
            </>
          ) : (
            "In the site file"
          )}
        </span>
      ),
    },
    {
      title: "",
      right: true,
      cell: ({ name, role }) =>
        manages && role === "member" && <RemoveMember {...props} user={name} />,
    },
  ];
  return (
    <Card flush title="People" actions={manages && <AddMembers {...props} />}>
      <PagedTable
        label="People"
        resource={people}
        paging={paging}
        columns={columns}
        rowKey={({ role, kind, name }) => role + kind + name}
      />
    </Card>
  );
}

const views = [
  { id: "overview", label: "Overview" },
  { id: "use", label: "Last 30 days" },
];

function Details({ condo }: { condo: Schemas["Condo"] }) {
  const [view, setView] = useQuery("view", "overview");
  const facts = {
    Nodes: <Hosts list={condo.nodes} />,
    Partition: condo.name,
    Guests: guestTerms(condo),
  };
  return (
    <>
      <Tabs label="View" tabs={views} value={view} onChange={setView} />
      {view === "use" ? (
        <TrendCharts period_s={30 * DAY} condo={condo.name} />
      ) : (
        <>
          <div class="split">
            <People condo={condo.name} />
            <Card title="Now">
              <CondoUse condo={condo} />
              <Facts facts={facts} />
            </Card>
          </div>
          <CondoReport condo={condo.name} />
        </>
      )}
    </>
  );
}

export default function Condo({ name }: { name: string }) {
  const condos = useWholeList("/condos", {}, { nodes: true });
  const condo = condos.data?.items.find((each) => each.name === name);
  return (
    <>
      <PageHeader
        title={name}
        back={{ href: "/condos", label: "Condos" }}
        lede={condo && `A condo of ${plural(condo.node_count, "node")}`}
      >
        {condo && (
          <Button
            icon="nodes"
            label="On the map"
            href={withQuery("/nodes", { view: "condo", search: name })}
          />
        )}
      </PageHeader>
      <Loaded resource={condos}>
        {() =>
          condo ? <Details condo={condo} /> : <Empty icon="search" title="There is no such condo" />
        }
      </Loaded>
    </>
  );
}
