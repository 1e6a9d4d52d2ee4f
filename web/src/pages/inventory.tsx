import { api, type Schemas, useWholeList } from "../api";
import { saveCsv } from "../fleet/download";
import { AddDetails, AssetControls, Import } from "../fleet/inventory-forms";
import { Cover, dayText, NodeLink, TwoLines } from "../fleet/parts";
import { useRights } from "../fleet/roles";
import { endsSoon, hasDates, WarrantyTimeline } from "../fleet/warranty-timeline";
import { useQuery, withQuery } from "../frame/router";
import { count, plural } from "../lib/format";
import {
  Badge,
  Button,
  Card,
  type Column,
  Empty,
  Loaded,
  PageHeader,
  pageOf,
  Pager,
  SearchBox,
  Select,
  Stat,
  Table,
  Tabs,
  type Tone,
  usePaging,
} from "../ui";

type Asset = Schemas["Asset"];

interface Props {
  assets: Asset[];
  onDone: () => void;
}

const kinds: { value: string; label: string; has: (asset: Asset) => boolean; tone?: Tone }[] = [
  { value: "warranty", label: "Under warranty", has: ({ status }) => status === "warranty" },
  { value: "ending", label: "Ending in 90 days", has: endsSoon, tone: "warn" },
  { value: "best-effort", label: "Best effort", has: ({ status }) => status === "best effort" },
  { value: "retired", label: "Retired", has: ({ status }) => status === "retired" },
  { value: "unknown", label: "No warranty known", has: ({ status }) => status === "unknown" },
];

function Warranties({ assets, onDone }: Props) {
  const nodes = assets.filter(({ component }) => !component);
  if (!nodes.some(hasDates)) {
    return (
      <Card>
        <Empty icon="calendar" title="No warranty is recorded">
          Once the staff import a spreadsheet or add dates, each purchase is drawn here, and its
          owners are told before its warranty ends.
        </Empty>
      </Card>
    );
  }
  return (
    <>
      <div class="grid narrow">
        {kinds.map(({ value, label, has, tone }) => {
          const amount = nodes.filter(has).length;
          const href = withQuery("/inventory", { view: "list", cover: value });
          return (
            <Stat
              key={value}
              {...{ label, href }}
              value={count(amount)}
              tone={amount ? tone : undefined}
            />
          );
        })}
      </div>
      <WarrantyTimeline assets={nodes} onDone={onDone} />
    </>
  );
}

const facts: Column<Asset>[] = [
  {
    title: "Node",
    cell: ({ node, component, in_site }) => (
      <TwoLines top={in_site ? <NodeLink name={node} /> : node} below={component} />
    ),
  },
  {
    title: "Model",
    cell: (row) => (
      <TwoLines top={row.model} below={[row.vendor, row.serial].filter(Boolean).join(" · ")} />
    ),
  },
  { title: "Owner", wideOnly: true, cell: (row) => <TwoLines top={row.owner} /> },
  { title: "Cover", cell: (row) => <Cover status={row.status} /> },
  {
    title: "Until",
    wideOnly: true,
    cell: (row) => <span class="nowrap">{dayText(row.covered_until)}</span>,
  },
  {
    title: "Retires",
    wideOnly: true,
    cell: (row) => <span class="nowrap">{dayText(row.retires)}</span>,
  },
  {
    title: "Notes",
    wideOnly: true,
    cell: ({ open_faults, short_warranty, note }) => (
      <div class="row">
        {open_faults > 0 && <Badge tone="bad">{plural(open_faults, "fault")}</Badge>}
        {short_warranty && <Badge tone="warn">Short warranty</Badge>}
        {note && (
          <span class="clip muted" title={note}>
            {note}
          </span>
        )}
      </div>
    ),
  },
];

const PAGE = 50;

const textOf = (asset: Asset) =>
  [asset.node, asset.component, asset.model, asset.vendor, asset.serial, asset.owner, asset.note]
    .join(" ")
    .toLowerCase();

function Hardware({ assets, onDone }: Props) {
  const { operates } = useRights();
  const [text, setText] = useQuery("search");
  const [cover, setCover] = useQuery("cover");
  const paging = usePaging(PAGE, [text, cover]);
  const hasCover = kinds.find(({ value }) => value === cover)?.has ?? (() => true);
  const found = assets.filter(
    (asset) => hasCover(asset) && textOf(asset).includes(text.trim().toLowerCase()),
  );
  const list = pageOf(found, paging);
  const controls: Column<Asset> = {
    title: "",
    right: true,
    cell: (asset) => operates && <AssetControls asset={asset} onDone={onDone} />,
  };
  const filters = (
    <>
      <SearchBox label="Node, model, serial or owner" value={text} onChange={setText} />
      <Select
        bare
        label="Cover"
        choices={[{ value: "", label: "Any cover" }, ...kinds]}
        value={cover}
        onChange={setCover}
      />
    </>
  );
  return (
    <Card flush actions={filters}>
      <Table
        label="Hardware"
        columns={[...facts, controls]}
        rows={list.items}
        rowKey={({ node, component }) => `${node} ${component}`}
        empty={<Empty icon="search" title="Nothing matches" />}
      />
      <Pager paging={paging} list={list} />
    </Card>
  );
}

const views = [
  { id: "timeline", label: "Warranties" },
  { id: "list", label: "Hardware" },
];

export default function Inventory() {
  const { operates } = useRights();
  const [view, setView] = useQuery("view", "timeline");
  const assets = useWholeList("/inventory");
  const View = view === "list" ? Hardware : Warranties;
  const save = async () => saveCsv("inventory.csv", (await api.get("/inventory-sheet")).csv);
  return (
    <>
      <PageHeader
        title="Inventory"
        lede="Who owns the hardware, how long it is covered, and when it retires."
      >
        <Button icon="download" label="Export" onClick={save} />
        {operates && <Import onDone={assets.reload} />}
        {operates && <AddDetails onDone={assets.reload} />}
      </PageHeader>
      <Tabs label="View" tabs={views} value={view} onChange={setView} />
      <Loaded resource={assets}>
        {({ items }) => <View assets={items} onDone={assets.reload} />}
      </Loaded>
    </>
  );
}
