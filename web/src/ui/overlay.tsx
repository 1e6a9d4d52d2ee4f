import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Store, useStore } from "../lib/store";

/** A dialog that lasts as long as the page, even if a live change takes away the row that opened it. */
export const overlay = new Store<VNode | null>(null);

export function Overlay() {
  useEffect(() => () => overlay.set(null), []);
  return useStore(overlay);
}
