import { useState } from "preact/hooks";
import { withQuery } from "../frame/router";
import { Badge, Code, Table, type Column, type Tone } from "../ui";
import type { Description, Field, Operation } from "./description";

const tones: Record<string, Tone> = { GET: "info", POST: "good", DELETE: "bad" };
const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** Text whose `quoted` parts are code. */
function Prose({ text }: { text: string }) {
  return (
    <>
      {text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </>
  );
}

function Fields({ title, fields, isInput }: { title: string; fields: Field[]; isInput?: boolean }) {
  const columns: Column<Field>[] = [
    {
      title,
      cell: ({ name, required }) => (
        <>
          <code>{name}</code> {isInput && required && <Badge tone="warn">required</Badge>}
        </>
      ),
    },
    { title: "Type", wideOnly: true, cell: ({ type }) => <span class="muted">{type}</span> },
    { title: "Meaning", cell: ({ description }) => <Prose text={description} /> },
  ];
  if (fields.length === 0) return null;
  return (
    <div class="field-table">
      <Table label={title} rows={fields} rowKey={({ name }) => name} columns={columns} />
    </div>
  );
}

function curlFor(api: Description, operation: Operation): string {
  const parameters = api.parametersOf(operation);
  const sample = (name: string) =>
    `${parameters.find((each) => each.name === name)?.example ?? name.toUpperCase()}`;
  const needed = parameters.filter((each) => each.in === "query" && each.required);
  const path = operation.path.replace(/\{(\w+)\}/g, (_, name: string) => sample(name));
  const url = withQuery(path, Object.fromEntries(needed.map(({ name }) => [name, sample(name)])));
  const [type, body] = Object.entries(operation.requestBody?.content ?? {})[0] ?? [];
  const keys = api.resolve(body?.schema ?? {}).required ?? [];
  const example = body?.example ?? Object.fromEntries(keys.map((key) => [key, key.toUpperCase()]));
  const data =
    type === "application/json" ? `-d ${quote(JSON.stringify(example))}` : "--data-binary @FILE";
  return [
    `curl ${operation.method === "GET" ? "" : `-X ${operation.method} `}${quote(location.origin + url)}`,
    operation["x-access"] !== "public" && '-H "Authorization: Bearer $TOKEN"',
    type && `-H 'Content-Type: ${type}'`,
    type && data,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

function Particulars({ api, operation }: { api: Description; operation: Operation }) {
  const jsonFields = (payload?: Operation["requestBody"]) =>
    api.fieldsOf(payload?.content?.["application/json"]?.schema ?? {});
  const parameters = api
    .parametersOf(operation)
    .map((each) =>
      api.field(
        each.in === "header" ? `${each.name}:` : each.name,
        each.schema ?? {},
        each.required,
        each.description,
      ),
    );
  const answers = Object.entries(operation.responses)
    .filter(([status]) => /^[12]/.test(status))
    .map(([status, answer]) => ({ status, ...api.resolve(answer) }));
  return (
    <div class="stack">
      {operation.description && (
        <p>
          <Prose text={operation.description} />
        </p>
      )}
      {!operation["x-websocket"] && <Code>{curlFor(api, operation)}</Code>}
      <Fields isInput title="Parameter" fields={parameters} />
      <Fields isInput title="Body" fields={jsonFields(operation.requestBody)} />
      {answers.map((answer) =>
        jsonFields(answer).length > 0 ? (
          <Fields
            key={answer.status}
            title={`Answer ${answer.status}`}
            fields={jsonFields(answer)}
          />
        ) : (
          <p key={answer.status}>
            Answer {answer.status}: {answer.description}
          </p>
        ),
      )}
      {Object.entries(operation["x-events"] ?? {}).map(([name, schema]) => (
        <Fields
          key={name}
          title={`Event ${name}`}
          fields={[api.field("data:", schema), ...api.fieldsOf(schema)]}
        />
      ))}
    </div>
  );
}

export function OperationEntry({ api, operation }: { api: Description; operation: Operation }) {
  const [open, setOpen] = useState(false);
  return (
    <details class="operation" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Badge tone={tones[operation.method] ?? "warn"}>{operation.method}</Badge>
        <code>{operation.path.replace("/api/v1", "")}</code>
        <span class="muted">
          <Prose text={operation.summary ?? ""} />{" "}
          {operation["x-access"] === "public" && <Badge>public</Badge>}
        </span>
      </summary>
      {open && <Particulars api={api} operation={operation} />}
    </details>
  );
}
