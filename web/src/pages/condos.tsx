import { type Schemas, useMe, useWholeList } from "../api";
import { CondoReport } from "../fleet/condo-report";
import { CondoUse } from "../fleet/condo-use";
import { CondoLink } from "../fleet/parts";
import { plural } from "../lib/format";
import { Badge, Button, Card, Empty, Loaded, PageHeader } from "../ui";

function Condos({ condos }: { condos: Schemas["Condo"][] }) {
  const mine = useMe().condos;
  const isMine = ({ name }: Schemas["Condo"]) => mine.includes(name);
  if (condos.length === 0) {
    return (
      <Card>
        <Empty icon="users" title="This cluster has no condos">
          A condo is a set of nodes that a group owns, and lends to others while they are idle. The
          site file declares them, under <code>condos</code>.
        </Empty>
      </Card>
    );
  }
  return (
    <>
      <div class="grid condos">
        {[...condos]
          .sort((a, b) => Number(isMine(b)) - Number(isMine(a)))
          .map((condo) => (
            <Card
              key={condo.name}
              title={<CondoLink name={condo.name} />}
              actions={
                <>
                  {isMine(condo) && <Badge tone="good">Yours</Badge>}
                  <span class="muted small">{plural(condo.node_count, "node")}</span>
                </>
              }
            >
              <CondoUse condo={condo} />
            </Card>
          ))}
      </div>
      <CondoReport />
    </>
  );
}

export default function CondosPage() {
  const condos = useWholeList("/condos", {}, { nodes: true });
  return (
    <>
      <PageHeader
        title="Condos"
        lede="Nodes that groups own, and lend to others while they are idle."
      >
        {!!condos.data?.total && (
          <Button icon="nodes" label="On the map" href="/nodes?view=condo" />
        )}
      </PageHeader>
      <Loaded resource={condos}>{({ items }) => <Condos condos={items} />}</Loaded>
    </>
  );
}
