// Files that are about to be purged, and those in quarantine.
import { useState } from "preact/hooks";
import { api, useApi } from "../api";
import { bytes, count, date, plural, sentence, timeOf } from "../lib/format";
import { useSettled } from "../lib/hooks";
import {
  Button,
  Card,
  Dialog,
  Empty,
  PagedTable,
  SearchBox,
  TextField,
  toast,
  toastWarnings,
  usePaging,
} from "../ui";
import { folderHref, parentOf } from "./paths";

export const dateCell = (time: string | null) => (
  <span class="nowrap">{time ? date(timeOf(time)) : "–"}</span>
);

export function Due() {
  const paging = usePaging(100);
  const due = useApi("/purge/due", { query: paging.query }, { notices: true });
  return (
    <Card flush>
      <PagedTable
        label="Files that are due"
        resource={due}
        paging={paging}
        rowKey={({ path }) => path}
        columns={[
          {
            title: "File",
            cell: ({ path }) => (
              <a class="wrap" href={folderHref(parentOf(path))}>
                {path}
              </a>
            ),
          },
          { title: "Size", right: true, wideOnly: true, cell: (file) => bytes(file.bytes) },
          { title: "Last used", wideOnly: true, cell: (file) => dateCell(file.last_used) },
          { title: "Purged from", cell: (file) => dateCell(file.until) },
        ]}
        empty={
          <Empty icon="done" tone="good" title="None of your files is due">
            You get a notice before any is purged.
          </Empty>
        }
      />
    </Card>
  );
}

export function report({ message, warnings }: { message: string; warnings: string[] }) {
  toast(sentence(message.trim() || "Restored"));
  toastWarnings(warnings);
}

function RestoreDialog(props: { paths: string[]; what: string; onClose: () => void }) {
  const [to, setTo] = useState("");
  const run = () =>
    api.post("/purge/restore", { body: { paths: props.paths, to: to || undefined } }).then(report);
  return (
    <Dialog
      title={`Restore ${props.what}`}
      action={{ label: "Restore", run }}
      onClose={props.onClose}
    >
      <TextField
        label="To the folder"
        placeholder="Where they were"
        hint="Nothing is overwritten."
        value={to}
        onChange={setTo}
      />
    </Dialog>
  );
}

export function Quarantine() {
  const [typed, setTyped] = useState("");
  const path = useSettled(typed, 500).trim() || undefined;
  const paging = usePaging(100, path);
  const held = useApi("/purge/quarantine", { query: { path, ...paging.query } }, { notices: true });
  const [keys, setKeys] = useState(new Set<string>());
  const [restoring, setRestoring] = useState<{ paths: string[]; what: string }>();
  function finish() {
    setRestoring(undefined);
    setKeys(new Set());
    held.reload();
  }
  return (
    <>
      <Card
        flush
        actions={
          <>
            <SearchBox label="Only under this path" value={typed} onChange={setTyped} />
            {path && !held.stale && Boolean(held.data?.total) && (
              <Button
                label="Restore all of them"
                onClick={() => setRestoring({ paths: [path], what: `all under ${path}` })}
              />
            )}
          </>
        }
      >
        <PagedTable
          label="Files in quarantine"
          resource={held}
          paging={paging}
          rowKey={(file) => file.path}
          selection={{ keys, onChange: setKeys }}
          columns={[
            { title: "File", cell: (file) => <span class="wrap">{file.path}</span> },
            { title: "Size", right: true, wideOnly: true, cell: (file) => bytes(file.bytes) },
            { title: "Purged", wideOnly: true, cell: (file) => dateCell(file.quarantined) },
            { title: "Kept until", cell: (file) => dateCell(file.until) },
          ]}
          empty={
            <Empty icon="done" tone="good" title="Nothing is in quarantine">
              A purged file waits here for a while before it is deleted.
            </Empty>
          }
        />
      </Card>
      {keys.size > 0 && (
        <div class="selection-bar row" role="region" aria-label="Selected files">
          <strong class="grow">{count(keys.size)} selected</strong>
          <Button
            small
            kind="primary"
            icon="history"
            label="Restore"
            onClick={() => setRestoring({ paths: [...keys], what: plural(keys.size, "file") })}
          />
        </div>
      )}
      {restoring && <RestoreDialog {...restoring} onClose={finish} />}
    </>
  );
}
