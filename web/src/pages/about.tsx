import { ReachDiagram } from "../about/reach";
import { Access, Hardware, Partitions, Storage } from "../about/tables";
import { type Schemas, useApi } from "../api";
import { count, mebibytes } from "../lib/format";
import { Button, Card, Facts, Loaded, PageHeader, Stat } from "../ui";

type About = Schemas["About"];

function Totals({ in_all, in_service }: About) {
  const stat = (label: string, key: keyof typeof in_all, format = count) =>
    in_all[key] > 0 && (
      <Stat
        label={label}
        value={format(in_all[key])}
        detail={`${in_service[key] < in_all[key] ? format(in_service[key]) : "All"} in service`}
      />
    );
  return (
    <div class="grid narrow">
      {stat("Compute nodes", "nodes")}
      {stat("Cores", "cores")}
      {stat("GPUs", "gpus")}
      {stat("Memory", "memory_mib", mebibytes)}
    </div>
  );
}

function Introduction(about: About) {
  const facts = {
    "Run by": about.organization,
    System: about.operating_system,
    Support: about.support,
  };
  return (
    <Card>
      <div class="grid introduction">
        <div class="stack tight wrap">
          {about.description && <p>{about.description}</p>}
          <p class={about.description ? "muted" : undefined}>{about.summary}</p>
        </div>
        {Object.values(facts).some(Boolean) && <Facts facts={facts} />}
      </div>
    </Card>
  );
}

const Policies = ({ policies }: About) => (
  <Card title="Policies">
    <div class="policies">
      {policies.map(({ topic, sentences }) => (
        <section key={topic}>
          <h3>{topic}</h3>
          <p class="muted wrap">{sentences.join(" ")}</p>
        </section>
      ))}
    </div>
  </Card>
);

export default function AboutPage() {
  const resource = useApi("/about", {}, { resync: true });
  const { title, documentation } = resource.data ?? {};
  return (
    <>
      <PageHeader title={`About ${title ?? "this cluster"}`}>
        {documentation && <Button newTab icon="book" label="Documentation" href={documentation} />}
      </PageHeader>
      <Loaded resource={resource}>
        {(about) => (
          <>
            <Introduction {...about} />
            <Totals {...about} />
            <Access {...about} />
            <Hardware {...about} />
            <Storage {...about} />
            {about.reach.length > 0 && (
              <Card title="Which nodes reach which file systems">
                <ReachDiagram {...about} />
              </Card>
            )}
            <Partitions {...about} />
            <Policies {...about} />
          </>
        )}
      </Loaded>
    </>
  );
}
