import { useState } from "preact/hooks";
import { api, type Schemas, useLoad } from "../api";
import { Button, Checkbox, Code, Dialog, Failure, Loading, openOverlay, Select } from "../ui";
import { Action, changed, type Field, filled, NODES, REASON, report } from "./action";

type Asset = Schemas["Asset"];

interface Props {
  onDone: () => void;
}

const fieldsOf = (asset?: Asset) =>
  ({
    model: { label: "Model", half: true, initial: asset?.model },
    serial: { label: "Serial number", half: true, initial: asset?.serial },
    vendor: { label: "Vendor", half: true, initial: asset?.vendor },
    owner: { label: "Owner", half: true, initial: asset?.owner },
    purchased: { label: "Purchased", type: "date", half: true, initial: asset?.purchased },
    warranty_ends: {
      label: "Warranty ends",
      type: "date",
      half: true,
      initial: asset?.warranty_ends,
    },
    retires: { label: "Retires", type: "date", half: true, initial: asset?.retires?.slice(0, 10) },
    note: { label: "Note", half: true, initial: asset?.note },
    reason: REASON,
  }) satisfies Record<string, Field>;

const COMPONENT: Field = { label: "Component", placeholder: "The node itself", half: true };

export const AddDetails = ({ onDone }: Props) => (
  <Action
    button={{ label: "Add details", icon: "plus", kind: "primary" }}
    title="Add details of nodes"
    verb="Save"
    done="The inventory is changed."
    fields={{ node: { ...NODES, half: true }, component: COMPONENT, ...fieldsOf() }}
    run={({ node, ...rest }) =>
      api.patch("/inventory/{node}", { path: { node }, body: filled(rest) })
    }
    onDone={onDone}
  >
    A field that is left empty changes nothing.
  </Action>
);

export function AssetControls({ asset, onDone }: Props & { asset: Asset }) {
  const { node, component } = asset;
  const name = [node, component].filter(Boolean).join(" ");
  const fields = fieldsOf(asset);
  const look = { small: true, iconOnly: true, kind: "quiet" } as const;
  return (
    <span class="controls">
      {component && (
        <Action
          button={{ ...look, label: `Remove ${name}`, icon: "trash" }}
          title={`Remove ${component} from ${node}`}
          verb="Remove"
          danger
          done="Removed."
          fields={{ reason: REASON }}
          run={(query) =>
            api.delete("/inventory/{node}/components/{component}", {
              path: { node, component },
              query,
            })
          }
          onDone={onDone}
        />
      )}
      <Action
        button={{ ...look, label: `Edit ${name}`, icon: "edit" }}
        title={name}
        verb="Save"
        done="The inventory is changed."
        fields={fields}
        run={(values) =>
          api.patch("/inventory/{node}", {
            path: { node },
            body: { ...changed(values, fields), component: component ?? undefined },
          })
        }
        onDone={onDone}
      />
    </span>
  );
}

export const ExtendWarranty = ({ nodes, onDone }: Props & { nodes: string }) => (
  <Action
    button={{ label: "Extend", small: true }}
    title="Extend a warranty"
    verb="Extend"
    done="The warranty is extended."
    fields={{
      node: { ...NODES, half: true, initial: nodes },
      component: COMPONENT,
      until: { label: "Last day", type: "date", required: true, half: true },
      reference: { label: "Reference", placeholder: "An order's number", half: true },
    }}
    run={({ node, ...rest }) =>
      api.post("/inventory/{node}/extensions", { path: { node }, body: filled(rest) })
    }
    onDone={onDone}
  />
);

/** In the encodings that `drover inventory import` takes unasked. */
async function textOf(file: File): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder("utf-16le").decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder("utf-16be").decode(bytes);
  const text = new TextDecoder().decode(bytes);
  return text.includes("\ufffd") ? new TextDecoder("windows-1252").decode(bytes) : text;
}

const dateOrders = [
  { value: "", label: "As the file shows" },
  { value: "dmy", label: "Day, month, year" },
  { value: "mdy", label: "Month, day, year" },
  { value: "ymd", label: "Year, month, day" },
];

function ImportDialog({ onDone, onClose }: Props & { onClose: () => void }) {
  const [csv, setCsv] = useState<string>();
  const [order, setOrder] = useState("");
  const [skip, setSkip] = useState(false);
  const body = {
    csv: csv ?? "",
    skip_unknown: skip,
    date_order: (order || undefined) as "dmy" | undefined,
  };
  const trial = useLoad(csv === undefined ? null : JSON.stringify(body), (signal) =>
    api.post("/inventory-sheet", { body: { ...body, dry_run: true }, signal }),
  );
  async function run() {
    report(await api.post("/inventory-sheet", { body }), "The spreadsheet is imported.");
    onDone();
  }
  function preview() {
    if (trial.error) return <Failure error={trial.error} />;
    if (trial.stale || !trial.data) return <Loading />;
    return <Code>{[...trial.data.warnings, trial.data.message].join("\n")}</Code>;
  }
  return (
    <Dialog wide title="Import a spreadsheet" action={{ label: "Import", run }} onClose={onClose}>
      <p class="muted">
        It needs a column of nodes, and any of model, serial, vendor, owner, purchased, warranty and
        retirement. What would change is shown first.
      </p>
      <div class="form-grid">
        <label class="field half">
          <strong>CSV file</strong>
          <input
            required
            class="input"
            type="file"
            accept=".csv,.tsv,.txt"
            onChange={({ currentTarget: { files } }) =>
              files?.[0] && void textOf(files[0]).then(setCsv)
            }
          />
        </label>
        <div class="half">
          <Select label="Order of dates" choices={dateOrders} value={order} onChange={setOrder} />
        </div>
        <Checkbox
          label="Skip nodes that the cluster does not have"
          checked={skip}
          onChange={setSkip}
        />
      </div>
      {csv !== undefined && <div class="preview">{preview()}</div>}
    </Dialog>
  );
}

export function Import({ onDone }: Props) {
  const open = () => openOverlay((onClose) => <ImportDialog onDone={onDone} onClose={onClose} />);
  return <Button icon="upload" label="Import" onClick={open} />;
}
