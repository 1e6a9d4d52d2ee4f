import { useState } from "preact/hooks";
import { api, type Schemas, useWholeList } from "../api";
import { dateTime, DAY, relative } from "../lib/format";
import {
  Button,
  Card,
  Code,
  CopyButton,
  Dialog,
  Empty,
  Loaded,
  PageHeader,
  Table,
  TextField,
  toast,
} from "../ui";

type Token = Schemas["Token"];

function NewToken({ onMade, onClose }: { onMade: (secret: string) => void; onClose: () => void }) {
  const [name, setName] = useState("");
  const [days, setDays] = useState("");
  async function run() {
    const body = { name, valid_s: days ? Number(days) * DAY : undefined };
    onMade((await api.post("/tokens", { body })).secret);
  }
  return (
    <Dialog title="New token" action={{ label: "Create", run }} onClose={onClose}>
      <TextField
        label="Name"
        required
        autoFocus
        hint="What it is for, so that you know later which to revoke."
        value={name}
        onChange={setName}
      />
      <TextField
        label="Days until it expires"
        type="number"
        min={1}
        hint="By default 30, or the site's longest if that is less."
        value={days}
        onChange={setDays}
      />
    </Dialog>
  );
}

function Secret({ secret, onDismiss }: { secret: string; onDismiss: () => void }) {
  return (
    <Card
      title="Your new token"
      actions={
        <>
          <CopyButton text={secret} />
          <Button small kind="quiet" label="Dismiss" onClick={onDismiss} />
        </>
      }
    >
      <p>Copy it now: it is shown this once. Whoever has it can act as you.</p>
      <Code>{secret}</Code>
      <p class="muted">To try it, put it in the variable TOKEN and run:</p>
      <Code>{`curl -H "Authorization: Bearer $TOKEN" ${location.origin}/api/v1/me`}</Code>
    </Card>
  );
}

function TokenTable(props: { label: string; tokens: Token[]; onRevoke: (token: Token) => void }) {
  return (
    <Table
      label={props.label}
      rows={props.tokens}
      rowKey={({ id }) => id}
      columns={[
        { title: "Name", cell: ({ name }) => <span class="wrap">{name}</span> },
        { title: "Made", wideOnly: true, cell: ({ created_ms }) => dateTime(created_ms / 1000) },
        {
          title: "Expires",
          cell: ({ expires_ms }) => (
            <span class="nowrap" title={dateTime(expires_ms / 1000)}>
              {relative(expires_ms / 1000)}
            </span>
          ),
        },
        {
          title: "",
          right: true,
          cell: (token) => (
            <Button small kind="danger" label="Revoke" onClick={() => props.onRevoke(token)} />
          ),
        },
      ]}
      empty={
        <Empty icon="key" title={`No ${props.label.toLowerCase()}`}>
          With a token, a script on any machine can submit jobs and move files as you.
        </Empty>
      }
    />
  );
}

export default function Tokens() {
  const tokens = useWholeList("/tokens");
  const [making, setMaking] = useState(false);
  const [secret, setSecret] = useState<string>();
  const [doomed, setDoomed] = useState<Token>();
  async function revoke({ id, name }: Token) {
    await api.delete("/tokens/{id}", { path: { id } });
    toast(`Revoked ${name}`);
    tokens.reload();
  }
  function show(made: string) {
    setSecret(made);
    tokens.reload();
  }
  return (
    <>
      <PageHeader
        title="Tokens"
        lede={
          <>
            For your scripts to call <a href="/reference">the API</a>.
          </>
        }
      >
        <Button kind="primary" icon="plus" label="New token" onClick={() => setMaking(true)} />
      </PageHeader>
      {secret && <Secret secret={secret} onDismiss={() => setSecret(undefined)} />}
      <Loaded resource={tokens}>
        {({ items }) =>
          Object.entries({ token: "Personal tokens", session: "Browser sessions" }).map(
            ([kind, label]) => (
              <Card key={kind} flush title={label}>
                <TokenTable
                  label={label}
                  tokens={items.filter((token) => token.kind === kind)}
                  onRevoke={setDoomed}
                />
              </Card>
            ),
          )
        }
      </Loaded>
      {making && <NewToken onMade={show} onClose={() => setMaking(false)} />}
      {doomed && (
        <Dialog
          title={`Revoke ${doomed.name}?`}
          action={{ label: "Revoke", danger: true, run: () => revoke(doomed) }}
          onClose={() => setDoomed(undefined)}
        >
          <p>
            {doomed.kind === "token"
              ? "Whatever uses it is refused from now on."
              : "That browser is logged out, even if it is this one."}
          </p>
        </Dialog>
      )}
    </>
  );
}
