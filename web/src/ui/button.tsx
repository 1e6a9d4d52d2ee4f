import { useState } from "preact/hooks";
import { Icon, type IconName } from "./icon";
import { toast, toastError } from "./toast";

interface ButtonProps {
  /** The text. With `iconOnly`, it is the tooltip and what a screen reader says. */
  label: string;
  icon?: IconName;
  iconOnly?: boolean;
  kind?: "primary" | "danger" | "quiet";
  small?: boolean;
  disabled?: boolean;
  submit?: boolean;
  /** Makes it a link. */
  href?: string;
  newTab?: boolean;
  download?: boolean;
  /** If this returns a promise, the button rests until it settles, and a failure is shown. */
  onClick?: () => unknown;
}

export function Button(props: ButtonProps) {
  const [busy, setBusy] = useState(false);
  const classes = ["button", props.kind, props.small && "small", props.iconOnly && "icon-only"];
  const shared = {
    class: classes.filter(Boolean).join(" "),
    ...(props.iconOnly && { title: props.label, "aria-label": props.label }),
    children: [props.icon && <Icon name={props.icon} />, !props.iconOnly && props.label],
  };
  if (props.href) {
    const tab = props.newTab && { target: "_blank", rel: "noopener noreferrer" };
    return <a {...shared} {...tab} href={props.href} download={props.download ? "" : undefined} />;
  }

  function click() {
    const result = props.onClick?.();
    if (!(result instanceof Promise)) return;
    setBusy(true);
    result.catch(toastError).finally(() => setBusy(false));
  }
  const type = props.submit ? "submit" : "button";
  return <button {...shared} type={type} disabled={props.disabled || busy} onClick={click} />;
}

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  async function copy() {
    await navigator.clipboard.writeText(text);
    toast("Copied");
  }
  return <Button small icon="copy" label={label} onClick={copy} />;
}
