import { type Schemas, useApi } from "../api";
import { AdvisoryControls, RecordAdvisory } from "../fleet/advisory-forms";
import { Hosts, When } from "../fleet/parts";
import { useRights } from "../fleet/roles";
import { useQuery } from "../frame/router";
import { words } from "../lib/format";
import {
  Badge,
  Card,
  Empty,
  Facts,
  Loaded,
  PageHeader,
  Pager,
  Tabs,
  type Tone,
  usePaging,
} from "../ui";

const tones: Record<string, Tone> = { critical: "bad", high: "warn", medium: "info" };

const views = [
  { id: "open", label: "With no fix" },
  { id: "all", label: "All" },
];

function Advisory({ advisory, onDone }: { advisory: Schemas["Advisory"]; onDone: () => void }) {
  const { administers } = useRights();
  const { name, severity, summary, fix } = advisory;
  const hosts = (list: string | null) => list && <Hosts list={list} />;
  const facts = {
    Recorded: <When time={advisory.recorded} />,
    Model: advisory.model,
    Nodes: hosts(advisory.nodes),
    "Shut down": hosts(advisory.shut_down),
    "Powered off": hosts(advisory.powered_off),
    Exempt: hosts(advisory.exempt),
    Fix: fix,
    Fixed: fix && <When time={advisory.fixed} />,
  };
  const badges = (
    <>
      {fix && <Badge tone="good">Fixed</Badge>}
      <Badge dot tone={tones[severity]}>
        {words(severity)}
      </Badge>
    </>
  );
  return (
    <Card title={name} actions={badges}>
      {summary && <p class="wrap">{summary}</p>}
      <Facts facts={facts} />
      {administers && <AdvisoryControls advisory={advisory} onDone={onDone} />}
    </Card>
  );
}

export default function Advisories() {
  const { administers } = useRights();
  const [view, setView] = useQuery("view", "open");
  const paging = usePaging(24, view);
  const query = { all: view === "all", ...paging.query };
  const advisories = useApi("/advisories", { query }, { notices: true });
  return (
    <>
      <PageHeader
        title="Security advisories"
        lede="Flaws in the hardware or its software. A critical one keeps its nodes down until it is fixed."
      >
        {administers && <RecordAdvisory onDone={advisories.reload} />}
      </PageHeader>
      <Tabs label="View" tabs={views} value={view} onChange={setView} />
      <Loaded resource={advisories}>
        {(list) =>
          list.items.length === 0 ? (
            <Card>
              <Empty icon="shield" tone="good" title="No advisory is waiting for a fix">
                When one is recorded, the administrators and the nodes' owners are told.
              </Empty>
            </Card>
          ) : (
            <>
              <div class="grid advisories">
                {list.items.map((each) => (
                  <Advisory key={each.name} advisory={each} onDone={advisories.reload} />
                ))}
              </div>
              <Pager paging={paging} list={list} />
            </>
          )
        }
      </Loaded>
    </>
  );
}
