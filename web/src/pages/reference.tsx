import { api, apiUrl, useLoad } from "../api";
import { useQuery } from "../frame/router";
import { words } from "../lib/format";
import { Description } from "../reference/description";
import { OperationEntry } from "../reference/operation";
import "../reference/reference.css";
import { Button, Card, Empty, Facts, Loaded, PageHeader, SearchBox } from "../ui";

/** What most readers come for. The other tags follow, in the description's order. */
const FIRST_TAGS = ["jobs", "live", "files"];

function Conventions() {
  return (
    <Card title="How to call it">
      <Facts
        facts={{
          Address: <code>{location.origin}/api/v1</code>,
          Who: (
            <>
              Make a <a href="/tokens">token</a>, and send <code>Authorization: Bearer TOKEN</code>.
              You may do what you may with the commands.
            </>
          ),
          Lists: (
            <>
              Each has <code>items</code>, <code>total</code> and <code>next</code>. Send{" "}
              <code>next</code> back as <code>cursor</code> until it is null.
            </>
          ),
          Errors: (
            <>
              Each has <code>error.code</code> for programs and <code>error.message</code> for
              people.
            </>
          ),
          Repeats: (
            <>
              A change that is sent again with the same <code>Idempotency-Key</code> acts once.
            </>
          ),
        }}
      />
    </Card>
  );
}

function Operations({ description, search }: { description: Description; search: string }) {
  const terms = search.toLowerCase().split(/\s+/);
  const found = description.operations.filter(({ method, path, summary, tags }) =>
    terms.every((term) => `${method} ${path} ${summary} ${tags}`.toLowerCase().includes(term)),
  );
  if (found.length === 0)
    return (
      <Empty icon="search" title="No operation matches">
        Try one word, such as cancel or quota.
      </Empty>
    );
  const tagOf = ({ tags }: { tags?: string[] }) => tags?.[0] ?? "other";
  const present = found.map(tagOf);
  const tags = new Set([...FIRST_TAGS.filter((tag) => present.includes(tag)), ...present]);
  return (
    <>
      {[...tags].map((tag) => (
        <Card key={tag} flush title={words(tag)}>
          <div class="entries">
            {found
              .filter((each) => tagOf(each) === tag)
              .map((each) => (
                <OperationEntry key={each} api={description} operation={each} />
              ))}
          </div>
        </Card>
      ))}
    </>
  );
}

export default function Reference() {
  const [search, setSearch] = useQuery("search");
  const description = useLoad("", async () => new Description(await api.get("/openapi.json")));
  return (
    <>
      <PageHeader title="API reference" lede="All that the commands can do, over HTTP.">
        <SearchBox label="Find an operation" value={search} onChange={setSearch} />
        <Button download icon="download" label="OpenAPI" href={apiUrl("/openapi.json")} />
      </PageHeader>
      {!search && <Conventions />}
      <Loaded resource={description}>
        {(data) => <Operations description={data} search={search} />}
      </Loaded>
    </>
  );
}
