// A button that opens a form, which is given as a table of fields.
import type { ComponentChildren, ComponentProps } from "preact";
import { useState } from "preact/hooks";
import type { Schemas } from "../api";
import {
  Button,
  Checkbox,
  type Choice,
  Dialog,
  openOverlay,
  Select,
  TextField,
  toast,
  toastWarnings,
} from "../ui";

export interface Field {
  label: string;
  initial?: string | null;
  hint?: string;
  placeholder?: string;
  required?: boolean;
  /** A flag's value is "yes", or empty. */
  type?: "number" | "date" | "datetime-local" | "flag";
  choices?: readonly Choice[];
  /** It shares a line with its neighbour. */
  half?: boolean;
}

export const NODES: Field = { label: "Nodes", placeholder: "n[01-04],gpu7", required: true };
export const REASON: Field = { label: "Reason", hint: "For the audit log" };

/** Without the values that were left empty. */
export const filled = <Values extends Record<string, string>>(values: Values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value)) as Values;

/** Only the values that are not as the form began. */
export const changed = <Name extends string>(
  values: Record<Name, string>,
  fields: Record<Name, Field>,
) =>
  Object.fromEntries(
    Object.entries(values).filter(([name, value]) => value !== initialOf(fields[name as Name])),
  ) as Partial<Record<Name, string>>;

function initialOf({ initial, choices: [first] = [] }: Field): string {
  return initial ?? (typeof first === "object" ? first.value : first) ?? "";
}

function Control(props: { field: Field; value: string; onChange: (value: string) => void }) {
  const { value, onChange } = props;
  const { type, choices, ...rest } = props.field;
  if (choices) return <Select {...rest} choices={choices} value={value} onChange={onChange} />;
  if (type !== "flag") return <TextField {...rest} type={type} value={value} onChange={onChange} />;
  return <Checkbox {...rest} checked={!!value} onChange={(on) => onChange(on ? "yes" : "")} />;
}

export function report({ warnings }: Schemas["Done"], done: string) {
  toast(done);
  toastWarnings(warnings);
}

interface FormProps<Name extends string> {
  title: string;
  /** The label of the button that does it. */
  verb: string;
  /** What is said once it has worked. */
  done: string;
  danger?: boolean;
  fields: Record<Name, Field>;
  run: (values: Record<Name, string>) => Promise<Schemas["Done"]>;
  onDone?: () => void;
  /** What it will do. */
  children?: ComponentChildren;
}

function Form<Name extends string>(props: FormProps<Name> & { onClose: () => void }) {
  const fields = Object.entries(props.fields) as [Name, Field][];
  const valuesBy = (valueOf: (name: Name, field: Field) => string) =>
    Object.fromEntries(fields.map((row) => [row[0], valueOf(...row)])) as Record<Name, string>;
  const [values, setValues] = useState(() => valuesBy((_, field) => initialOf(field)));
  async function run() {
    report(await props.run(valuesBy((name) => values[name].trim())), props.done);
    props.onDone?.();
  }
  const action = { label: props.verb, run, danger: props.danger };
  return (
    <Dialog title={props.title} action={action} onClose={props.onClose}>
      {props.children && <p class="muted">{props.children}</p>}
      <div class="form-grid">
        {fields.map(([name, field]) => (
          <div key={name} class={field.half ? "half" : undefined}>
            <Control
              field={field}
              value={values[name]}
              onChange={(value) => setValues((others) => ({ ...others, [name]: value }))}
            />
          </div>
        ))}
      </div>
    </Dialog>
  );
}

export function Action<Name extends string>(
  props: FormProps<Name> & { button: ComponentProps<typeof Button> },
) {
  const open = () => openOverlay((onClose) => <Form {...props} onClose={onClose} />);
  return <Button {...props.button} onClick={open} />;
}
