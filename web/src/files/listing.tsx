// A folder's contents, and the way to it.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { navigate } from "../frame/router";
import { bytes, dateTime } from "../lib/format";
import { Button, Dialog, Icon, Table, TextField, type Column, type Selection } from "../ui";
import type { Entry } from "./dialogs";
import { archiveUrl, downloadUrl, fileHref, folderHref, isWithin, resolve } from "./paths";

export function Breadcrumbs({ path, home }: { path: string; home: string }) {
  const [typed, setTyped] = useState<string>();
  const top = home !== "/" && isWithin(home, path) ? home : "";
  const names = path.slice(top.length).split("/").filter(Boolean);
  return (
    <nav class="crumbs row grow" aria-label="Folder">
      <a href={folderHref(top || "/")}>{top ? "Home" : "Root"}</a>
      {names.map((name, index) => (
        <a key={index} href={folderHref([top, ...names.slice(0, index + 1)].join("/"))}>
          {name}
        </a>
      ))}
      <Button
        small
        iconOnly
        kind="quiet"
        icon="edit"
        label="Go to a path"
        onClick={() => setTyped(path)}
      />
      {typed !== undefined && (
        <Dialog
          title="Go to a folder"
          action={{ label: "Go", run: () => navigate(folderHref(resolve(path, typed))) }}
          onClose={() => setTyped(undefined)}
        >
          <TextField label="Path" required autoFocus value={typed} onChange={setTyped} />
        </Dialog>
      )}
    </nav>
  );
}

function Name({ entry }: { entry: Entry }) {
  const { kind, name, path, link } = entry;
  const href = kind === "folder" ? folderHref(path) : kind === "file" ? fileHref(path) : undefined;
  return (
    <a class={`file-name ${kind}`} href={href} title={name}>
      <Icon name={kind === "folder" ? "folder" : link === null ? "file" : "link"} />
      <span class="clip">{name}</span>
      {link !== null && <span class="clip muted small wide-only">links to {link}</span>}
    </a>
  );
}

function Download({ entry: { kind, name, path } }: { entry: Entry }) {
  if (kind !== "file" && kind !== "folder") return null;
  const href = kind === "file" ? downloadUrl(path) : archiveUrl(path);
  return (
    <Button
      small
      iconOnly
      download
      kind="quiet"
      icon="download"
      label={`Download ${name}`}
      href={href}
    />
  );
}

const columns: Column<Entry>[] = [
  { title: "Name", cell: (entry) => <Name entry={entry} /> },
  {
    title: "Size",
    right: true,
    cell: ({ size_bytes }) => size_bytes !== null && bytes(size_bytes),
  },
  {
    title: "Changed",
    wideOnly: true,
    cell: ({ modified_ms }) =>
      modified_ms !== null && <span class="muted nowrap">{dateTime(modified_ms / 1000)}</span>,
  },
  { title: "Owner", wideOnly: true, cell: ({ owner }) => <span class="muted">{owner}</span> },
  { title: "Mode", wideOnly: true, cell: ({ mode }) => <span class="muted">{mode}</span> },
  { title: "", right: true, cell: (entry) => <Download entry={entry} /> },
];

export function Listing(props: {
  entries: Entry[];
  selection: Selection;
  empty: ComponentChildren;
}) {
  return (
    <Table
      label="Files"
      rows={props.entries}
      rowKey={({ name }) => name}
      columns={columns}
      selection={props.selection}
      empty={props.empty}
    />
  );
}
