import { Fragment, type VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Store, useStore } from "../lib/store";

const shown = new Store<VNode | null>(null);

/** Opens a dialog that stays, even if a live change takes away the row that opened it. */
export function openOverlay(dialog: (onClose: () => void) => VNode) {
  // A dialog says that it has closed only later, when another may have taken its place.
  const onClose = () => shown.value === made && shown.set(null);
  const made: VNode = <Fragment key={dialog}>{dialog(onClose)}</Fragment>;
  shown.set(made);
}

/** Every page has one. */
export function Overlay() {
  useEffect(() => () => shown.set(null), []);
  return <div class="overlay">{useStore(shown)}</div>;
}
