import { useLayoutEffect, useRef } from "preact/hooks";
import { theme } from "../frame/theme";
import { count } from "../lib/format";
import { useStore } from "../lib/store";
import { paintCell, penFor } from "./paint";
import { looks, type NodeState, STATES } from "./states";

const SIZE = 14;
const levels: Partial<Record<NodeState, number>> = { "part used": 0.5, full: 1 };

/** A state's cell, as the map draws it. */
export function Swatch({ state }: { state: NodeState }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const shade = useStore(theme);
  useLayoutEffect(() => {
    const pen = penFor(canvas.current as HTMLCanvasElement, SIZE, SIZE);
    paintCell(pen, SIZE, state, levels[state] ?? 0);
  }, [state, shade]);
  return <canvas ref={canvas} class="swatch" aria-hidden="true" />;
}

export function StateLabel({ state }: { state: NodeState }) {
  return (
    <span class="with-swatch">
      <Swatch state={state} /> {looks[state].label}
    </span>
  );
}

/** The states that some node is in, with their counts. Each is also a filter. */
export function Legend(props: {
  counts: Partial<Record<string, number>>;
  picked: readonly string[];
  onPick: (states: string[]) => void;
}) {
  const { counts, picked } = props;
  const toggle = (state: string) =>
    props.onPick(picked.includes(state) ? picked.filter((it) => it !== state) : [...picked, state]);
  return (
    <div class="row" role="group" aria-label="Show only these states">
      {STATES.filter((state) => counts[state] || picked.includes(state)).map((state) => (
        <button
          key={state}
          type="button"
          class="chip"
          title={looks[state].meaning}
          aria-pressed={picked.includes(state)}
          onClick={() => toggle(state)}
        >
          <StateLabel state={state} /> <span class="muted">{count(counts[state] ?? 0)}</span>
        </button>
      ))}
    </div>
  );
}
