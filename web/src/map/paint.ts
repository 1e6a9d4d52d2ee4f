// Draws the part of the map that is in view. Each kind of cell is drawn once, and then stamped.
import { token } from "../frame/theme";
import { percent } from "../lib/format";
import { sumOf } from "../lib/groups";
import type { Tone } from "../ui";
import { cornerOf, type Layout, type Panel, type Scale, type Spot } from "./layout";
import type { MapNode } from "./nodes";
import { looks, type NodeState } from "./states";

type Pen = CanvasRenderingContext2D;

const LEVELS = 8;
const NAME_INSET = 30;

const fills: Record<Tone, string> = {
  good: "--series-1",
  warn: "--series-2",
  info: "--series-3",
  bad: "--series-4",
  neutral: "--line-strong",
};

function box(pen: Pen, x: number, y: number, width: number, height: number, radius: number) {
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
}

/** `level` is how full it is, from 0 to 1. */
export function paintCell(pen: Pen, size: number, state: NodeState, level: number) {
  const { tone, mark, loud } = looks[state];
  const fill = token(fills[tone]);
  pen.save();
  box(pen, 0, 0, size, size, size / 6);
  pen.clip();
  pen.fillStyle = token(tone === "neutral" ? "--surface" : `--${tone}-soft`);
  pen.fill();
  pen.fillStyle = pen.strokeStyle = fill;
  const filled = loud ? size : mark ? 0 : Math.round(size * level);
  pen.fillRect(0, size - filled, size, filled);
  pen.lineWidth = 2;
  pen.stroke();
  pen.scale(size / 10, size / 10);
  pen.lineWidth = size < 12 ? 1.5 : 1.15;
  pen.lineCap = pen.lineJoin = "round";
  pen.strokeStyle = token(loud ? "--surface" : `--${tone}`);
  pen.stroke(new Path2D(mark));
  pen.restore();
}

/** A node that is part used never looks empty or full. */
function levelOf({ state, usedCpus, cpus }: MapNode): number {
  if (state !== "part used") return state === "full" ? LEVELS : 0;
  return Math.min(Math.max(Math.round((usedCpus / cpus) * LEVELS), 2), LEVELS - 2);
}

/** Sizes a canvas for the screen's density, and clears it. */
export function penFor(canvas: HTMLCanvasElement, width: number, height: number): Pen {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d") as Pen;
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

function shortened(pen: Pen, text: string, room: number): string {
  if (pen.measureText(text).width <= room) return text;
  let kept = text;
  while (kept.length > 1 && pen.measureText(`…${kept}`).width > room) kept = kept.slice(1);
  return `…${kept}`;
}

/** Holds the colours of one theme, and the cells of one scale. */
export class Painter {
  private readonly stamps = new Map<string, HTMLCanvasElement>();
  private readonly ink = {
    panel: token("--sunken"),
    cell: token("--surface"),
    line: token("--line"),
    text: token("--text"),
    muted: token("--muted"),
    font: token("--sans"),
  };

  constructor(private readonly scale: Scale) {}

  private stamp(node: MapNode, size: number): HTMLCanvasElement {
    const level = levelOf(node);
    const key = node.state + level;
    let stamp = this.stamps.get(key);
    if (!stamp) {
      stamp = document.createElement("canvas");
      paintCell(penFor(stamp, size, size), size, node.state, level / LEVELS);
      this.stamps.set(key, stamp);
    }
    return stamp;
  }

  private frame(pen: Pen, fill: string, x: number, y: number, width: number, height: number) {
    box(pen, x + 0.5, y + 0.5, width - 1, height - 1, 6);
    pen.fillStyle = fill;
    pen.strokeStyle = this.ink.line;
    pen.lineWidth = 1;
    pen.fill();
    pen.stroke();
  }

  private node(pen: Pen, node: MapNode, x: number, y: number) {
    const { width, height, named } = this.scale;
    if (!named) return pen.drawImage(this.stamp(node, width), x, y, width, height);
    this.frame(pen, this.ink.cell, x, y, width, height);
    pen.drawImage(this.stamp(node, 16), x + 8, y + height / 2 - 8, 16, 16);
    pen.fillStyle = this.ink.text;
    pen.fillText(shortened(pen, node.name, width - NAME_INSET - 4), x + NAME_INSET, y + height / 2);
  }

  private heading(pen: Pen, { title, nodes, x, y, width, height }: Panel) {
    const { padding, header } = this.scale;
    this.frame(pen, this.ink.panel, x, y, width, height);
    const size = header > 20 ? 12.5 : 11;
    const load = percent(
      sumOf(nodes, (node) => node.usedCpus) / sumOf(nodes, (node) => node.cpus) || 0,
    );
    pen.font = `${size}px ${this.ink.font}`;
    const loadWidth = pen.measureText(load).width;
    pen.fillStyle = this.ink.muted;
    pen.fillText(load, x + width - padding - loadWidth, y + header / 2 + 1);
    pen.font = `500 ${size}px ${this.ink.font}`;
    pen.fillStyle = this.ink.text;
    const room = width - 2 * padding - loadWidth - 3;
    pen.fillText(shortened(pen, title, room), x + padding, y + header / 2 + 1);
    pen.font = `${size}px ${this.ink.font}`;
  }

  /** Draws what lies from `top` to `bottom`, with `top` at the canvas's edge. */
  paint(pen: Pen, layout: Layout, top: number, bottom: number) {
    pen.translate(0, -top);
    pen.textBaseline = "middle";
    for (const panel of layout.panels) {
      if (panel.y > bottom || panel.y + panel.height < top) continue;
      this.heading(pen, panel);
      panel.nodes.forEach((node, index) => {
        const { x, y } = cornerOf({ panel, index }, this.scale);
        if (y <= bottom && y + this.scale.height >= top) this.node(pen, node, x, y);
      });
    }
  }

  ring(pen: Pen, spot: Spot, dashed: boolean) {
    const { x, y } = cornerOf(spot, this.scale);
    const { width, height, named } = this.scale;
    box(pen, x - 2, y - 2, width + 4, height + 4, named ? 8 : width / 6 + 2);
    pen.setLineDash(dashed ? [3, 2] : []);
    pen.lineWidth = 2;
    pen.strokeStyle = this.ink.text;
    pen.stroke();
  }
}
