// How each state of a node looks. Every one has a shape of its own, so colour is never the only sign.
import type { Schemas } from "../api/client";
import type { Tone } from "../ui";

export type NodeState = Schemas["NodeState"];

interface Look {
  label: string;
  meaning: string;
  tone: Tone;
  /** An SVG path on a grid of 10, stroked over the cell. Without one, the cell shows its load. */
  mark?: string;
  /** The cell is filled with the tone's full colour. */
  loud?: boolean;
}

export const looks: Record<NodeState, Look> = {
  idle: { label: "Idle", meaning: "Free for jobs", tone: "neutral" },
  "part used": { label: "Part used", meaning: "Filled as far as its CPUs are taken", tone: "good" },
  full: { label: "Full", meaning: "All its CPUs are taken", tone: "good" },
  reserved: {
    label: "Reserved",
    meaning: "Held by a reservation",
    tone: "info",
    mark: "M5 2.4 7.6 5 5 7.6 2.4 5z",
  },
  maintenance: {
    label: "Maintenance",
    meaning: "In a maintenance window",
    tone: "info",
    mark: "M2.2 5.6 5.6 2.2M4.4 7.8 7.8 4.4",
    loud: true,
  },
  draining: {
    label: "Draining",
    meaning: "Finishing its jobs, and taking no more",
    tone: "warn",
    mark: "M2.6 3.8 5 6.6 7.4 3.8",
  },
  drained: {
    label: "Drained",
    meaning: "Empty, and taking no jobs",
    tone: "warn",
    mark: "M2.6 5h4.8",
    loud: true,
  },
  silent: {
    label: "Silent",
    meaning: "Its agent does not answer",
    tone: "bad",
    mark: "M5 2.8a2.2 2.2 0 1 0 0 4.4 2.2 2.2 0 1 0 0-4.4",
  },
  down: {
    label: "Down",
    meaning: "Out of service",
    tone: "bad",
    mark: "M3 3l4 4M7 3 3 7",
    loud: true,
  },
};

export const STATES = Object.keys(looks) as NodeState[];

export const isOutOfService = (state: NodeState) => ["warn", "bad"].includes(looks[state].tone);
