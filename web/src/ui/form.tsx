// Form fields. Each has a label, which is tied to its control along with any hint.
import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";
import { Icon } from "./icon";
import { messageOf } from "./toast";

interface FieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  hint?: ComponentChildren;
  problem?: string;
  required?: boolean;
  disabled?: boolean;
  autoFocus?: boolean;
  /** Hides the label from sight, as in a row of filters. */
  bare?: boolean;
}

function useField(props: FieldProps) {
  const id = useId();
  const note = props.problem ?? props.hint;
  const control = {
    id,
    class: "input",
    value: props.value,
    required: props.required,
    disabled: props.disabled,
    autofocus: props.autoFocus,
    "aria-invalid": props.problem ? true : undefined,
    "aria-describedby": note ? `${id}-note` : undefined,
    onInput: (event: { currentTarget: { value: string } }) =>
      props.onChange(event.currentTarget.value),
  };
  const wrap = (element: ComponentChildren) => (
    <div class="field">
      <label for={id} class={props.bare ? "unseen" : undefined}>
        {props.label}
      </label>
      {element}
      {note && (
        <div id={`${id}-note`} class={props.problem ? "small problem" : "small muted"}>
          {note}
        </div>
      )}
    </div>
  );
  return { control, wrap };
}

export function TextField(
  props: FieldProps & {
    type?: "text" | "password" | "number" | "date" | "datetime-local";
    placeholder?: string;
    autoComplete?: string;
    min?: number;
    max?: number;
    step?: "any";
  },
) {
  const { control, wrap } = useField(props);
  return wrap(
    <input
      {...control}
      type={props.type ?? "text"}
      placeholder={props.placeholder}
      autocomplete={props.autoComplete ?? "off"}
      autocapitalize="off"
      spellcheck={false}
      min={props.min}
      max={props.max}
      step={props.step}
    />,
  );
}

export function TextArea(props: FieldProps & { rows?: number; placeholder?: string }) {
  const { control, wrap } = useField(props);
  return wrap(<textarea {...control} rows={props.rows ?? 4} placeholder={props.placeholder} />);
}

export type Choice = string | { value: string; label: string };

export function Select(props: FieldProps & { choices: readonly Choice[] }) {
  const { control, wrap } = useField(props);
  const choices = props.choices.map((each) =>
    typeof each === "string" ? { value: each, label: each } : each,
  );
  return wrap(
    <select {...control}>
      {choices.map(({ value, label }) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>,
  );
}

export function Checkbox(props: {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}

export function SearchBox(props: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}) {
  return (
    <div class="search">
      <Icon name="search" />
      <input
        class="input"
        type="search"
        aria-label={props.label}
        placeholder={props.label}
        value={props.value}
        onInput={(event) => props.onChange(event.currentTarget.value)}
      />
    </div>
  );
}

/** Runs a form's action once at a time, and keeps the reason if it fails. */
export function useSubmit(action: () => unknown) {
  const [state, setState] = useState<{ busy: boolean; problem?: string }>({ busy: false });
  async function onSubmit(event: Event) {
    event.preventDefault();
    if (state.busy) return;
    setState({ busy: true });
    try {
      await action();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, problem: messageOf(error) });
    }
  }
  return { ...state, onSubmit };
}
