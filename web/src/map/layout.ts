// Where each group and node lies on the map. Groups are panels on shelves, and nodes a grid in each.
import type { Group, MapNode } from "./nodes";

/** In CSS pixels. */
export interface Scale {
  width: number;
  height: number;
  gap: number;
  padding: number;
  header: number;
  leastPanel: number;
  named?: boolean;
}

/** From the smallest. */
export const scales: readonly [Scale, Scale, Scale, Scale] = [
  { width: 9, height: 9, gap: 1, padding: 5, header: 20, leastPanel: 84 },
  { width: 13, height: 13, gap: 2, padding: 8, header: 26, leastPanel: 120 },
  { width: 22, height: 22, gap: 3, padding: 10, header: 32, leastPanel: 150 },
  { width: 96, height: 36, gap: 5, padding: 10, header: 34, leastPanel: 150, named: true },
];

export const scaleFor = (nodes: number) => [3000, 700, 80].filter((most) => nodes <= most).length;

export interface Panel extends Group {
  x: number;
  y: number;
  width: number;
  height: number;
  columns: number;
}

export interface Layout {
  scale: Scale;
  panels: Panel[];
  height: number;
}

/** A node's place: which panel, and which of its nodes. */
export interface Spot {
  panel: Panel;
  index: number;
}

/** How wide each would be if it had as many rows as the middling one wants. */
function naturalWidths(groups: Group[], scale: Scale, room: number): number[] {
  const sizes = groups.map(({ nodes }) => nodes.length).sort((a, b) => a - b);
  const middling = sizes[sizes.length >> 1] ?? 1;
  const rows = Math.max(Math.round(Math.sqrt((middling * scale.width) / scale.height / 2)), 1);
  return groups.map(({ nodes }) => {
    const cells = Math.ceil(nodes.length / rows) * (scale.width + scale.gap) - scale.gap;
    return Math.min(Math.max(cells + 2 * scale.padding, scale.leastPanel), room);
  });
}

function panelOf(group: Group, scale: Scale, x: number, y: number, width: number): Panel {
  const inside = width - 2 * scale.padding + scale.gap;
  const fit = Math.max(Math.floor(inside / (scale.width + scale.gap)), 1);
  const rows = Math.ceil(group.nodes.length / fit);
  const height = scale.header + rows * (scale.height + scale.gap) - scale.gap + scale.padding;
  return { ...group, x, y, width, height, columns: Math.ceil(group.nodes.length / rows) };
}

export function layOut(groups: Group[], scale: Scale, room: number): Layout {
  const gap = scale.padding;
  const widths = naturalWidths(groups, scale, room);
  const panels: Panel[] = [];
  let y = 0;
  let stretch = Infinity;
  for (let first = 0, end = 0; first < groups.length; first = end) {
    let taken = 0;
    do taken += (widths[end++] ?? 0) + gap;
    while (taken + (widths[end] ?? Infinity) <= room);
    // A short last shelf keeps the widths of the one above.
    const filling = (room + gap) / taken;
    stretch = end < groups.length || filling < 1.5 ? filling : Math.min(filling, stretch);

    let x = 0;
    const shelf = groups.slice(first, end).map((group, at) => {
      const left = Math.round(x);
      x += ((widths[first + at] ?? 0) + gap) * stretch;
      return panelOf(group, scale, left, y, Math.round(x) - gap - left);
    });
    const height = Math.max(...shelf.map((panel) => panel.height));
    panels.push(...shelf.map((panel) => ({ ...panel, height })));
    y += height + gap;
  }
  return { scale, panels, height: Math.max(y - gap, 0) };
}

export function cornerOf({ panel, index }: Spot, scale: Scale) {
  return {
    x: panel.x + scale.padding + (index % panel.columns) * (scale.width + scale.gap),
    y: panel.y + scale.header + Math.floor(index / panel.columns) * (scale.height + scale.gap),
  };
}

export const nodeOf = (spot?: Spot): MapNode | undefined => spot?.panel.nodes[spot.index];

export function spotAt({ panels, scale }: Layout, x: number, y: number): Spot | undefined {
  const panel = panels.find(
    (each) => x >= each.x && x < each.x + each.width && y >= each.y && y < each.y + each.height,
  );
  if (!panel) return undefined;
  const column = Math.floor((x - panel.x - scale.padding) / (scale.width + scale.gap));
  const row = Math.floor((y - panel.y - scale.header) / (scale.height + scale.gap));
  const index = row * panel.columns + column;
  const inside = column >= 0 && column < panel.columns && row >= 0 && index < panel.nodes.length;
  return inside ? { panel, index } : undefined;
}

export function spotOf({ panels }: Layout, name: string): Spot | undefined {
  for (const panel of name ? panels : []) {
    const index = panel.nodes.findIndex((node) => node.name === name);
    if (index >= 0) return { panel, index };
  }
  return undefined;
}

/** Where a key leads, if it is one that moves. Past a panel's edge lies the next panel. */
export function move({ panels }: Layout, from: Spot, key: string): Spot | undefined {
  const firstOf = (panel?: Panel) => (panel ? { panel, index: 0 } : from);
  const lastOf = (panel?: Panel) => (panel ? { panel, index: panel.nodes.length - 1 } : from);
  const { panel, index } = from;
  const at = panels.indexOf(panel);
  const by = (step: number) => {
    if (index + step < 0) return lastOf(panels[at - 1]);
    if (index + step < panel.nodes.length) return { panel, index: index + step };
    return panels[at + 1] ? firstOf(panels[at + 1]) : lastOf(panel);
  };
  const moves: Record<string, Spot> = {
    ArrowLeft: by(-1),
    ArrowRight: by(1),
    ArrowUp: by(-panel.columns),
    ArrowDown: by(panel.columns),
    PageUp: firstOf(panels[at - 1]),
    PageDown: firstOf(panels[at + 1]),
    Home: firstOf(panels[0]),
    End: lastOf(panels.at(-1)),
  };
  return moves[key];
}
