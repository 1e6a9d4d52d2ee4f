// The map itself: one canvas, no larger than the view, over a scrolling space of the map's size.
import { useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { theme } from "../frame/theme";
import { plural } from "../lib/format";
import { useStore } from "../lib/store";
import { cornerOf, layOut, move, nodeOf, type Scale, type Spot, spotAt, spotOf } from "./layout";
import type { Group, MapNode } from "./nodes";
import { Painter, penFor } from "./paint";
import { looks } from "./states";

function inWords(node: MapNode): string {
  const gpus = node.gpus > 0 && `${node.usedGpus} of ${plural(node.gpus, "GPU")}`;
  const cpus = `${node.usedCpus} of ${plural(node.cpus, "CPU")}`;
  return [looks[node.state].label, cpus, gpus, node.reason].filter(Boolean).join(" · ");
}

function useView() {
  const element = useRef<HTMLDivElement>(null);
  const [view, setView] = useState({ width: 0, height: 0, top: 0 });
  useLayoutEffect(() => {
    const scroller = element.current as HTMLDivElement;
    const measure = () =>
      setView({
        width: scroller.clientWidth,
        height: scroller.clientHeight,
        top: Math.round(scroller.scrollTop),
      });
    const watcher = new ResizeObserver(measure);
    watcher.observe(scroller);
    scroller.addEventListener("scroll", measure);
    measure();
    return () => watcher.disconnect();
  }, []);
  return { element, view };
}

export function MapCanvas(props: {
  groups: Group[];
  scale: Scale;
  chosen: string;
  onChoose: (name: string) => void;
}) {
  const { groups, scale, chosen } = props;
  const { element, view } = useView();
  const canvas = useRef<HTMLCanvasElement>(null);
  const id = useId();
  // What the pointer or the arrow keys are on.
  const [pointed, setPointed] = useState("");
  const shade = useStore(theme);
  const { painter } = useMemo(() => ({ shade, painter: new Painter(scale) }), [shade, scale]);
  const layout = useMemo(() => layOut(groups, scale, view.width), [groups, scale, view.width]);
  const chosenSpot = useMemo(() => spotOf(layout, chosen), [layout, chosen]);
  const pointedSpot = useMemo(() => spotOf(layout, pointed), [layout, pointed]);

  useLayoutEffect(() => {
    const pen = penFor(canvas.current as HTMLCanvasElement, view.width, view.height);
    painter.paint(pen, layout, view.top, view.top + view.height);
    if (chosenSpot) painter.ring(pen, chosenSpot, false);
    if (pointedSpot) painter.ring(pen, pointedSpot, true);
  }, [painter, layout, view, chosenSpot, pointedSpot]);

  function reveal(spot?: Spot) {
    if (!spot || !element.current) return;
    const { y } = cornerOf(spot, scale);
    const lowest = y + scale.height + scale.padding - view.height;
    element.current.scrollTop = Math.max(Math.min(view.top, y - scale.header), lowest);
  }
  // A live change must not scroll the map, so this does not follow the layout.
  // eslint-disable-next-line react-hooks/exhaustive-deps
  useLayoutEffect(() => reveal(chosenSpot), [chosen, scale, view.height]);

  function nameAt(event: MouseEvent) {
    const top = element.current?.scrollTop ?? 0;
    return nodeOf(spotAt(layout, event.offsetX, event.offsetY + top))?.name ?? "";
  }

  function onKeyDown(event: KeyboardEvent) {
    const [panel] = layout.panels;
    if (!panel || event.ctrlKey || event.altKey || event.metaKey) return;
    const from = pointedSpot ?? chosenSpot ?? { panel, index: 0 };
    const to = move(layout, from, event.key);
    if (to) setPointed(nodeOf(to)?.name ?? "");
    else if (event.key === "Enter" || event.key === " ") props.onChoose(nodeOf(from)?.name ?? "");
    else if (event.key === "Escape") props.onChoose("");
    else return;
    reveal(to);
    event.preventDefault();
  }

  const node = nodeOf(pointedSpot);
  return (
    <div class="stack tight">
      <div
        ref={element}
        class="node-map"
        role="application"
        aria-label="Map of the nodes"
        aria-describedby={id}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onFocus={() => setPointed(pointed || chosen || (groups[0]?.nodes[0]?.name ?? ""))}
        onBlur={() => setPointed("")}
      >
        <div style={{ height: layout.height }}>
          <canvas
            ref={canvas}
            style={{ height: Math.min(view.height, layout.height), cursor: node ? "pointer" : "" }}
            onMouseMove={(event) => setPointed(nameAt(event))}
            onMouseLeave={() => setPointed("")}
            onClick={(event) => props.onChoose(nameAt(event))}
          />
        </div>
      </div>
      <div id={id} class="map-readout small muted" role="status">
        {node ? (
          <>
            <strong>{node.name}</strong> {inWords(node)}
          </>
        ) : (
          "Choose a node, or use the arrow keys and Enter."
        )}
      </div>
    </div>
  );
}
