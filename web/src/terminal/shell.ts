// Shells on the portal's node. They last while other pages are shown, until the tab is closed.
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { socketUrl } from "../api";
import { token } from "../frame/theme";
import { Store } from "../lib/store";
import { withAdoptedSheets } from "./policy";

const PASTE_PIECE_BYTES = 16 * 1024;
const encoder = new TextEncoder();

export const shells = new Store<Shell[]>([]);

export class Shell {
  private static made = 0;
  readonly id = `${++Shell.made}`;
  /** Why it is over, or null. */
  readonly ending = new Store<string | null>(null);
  private readonly element = document.createElement("div");
  private readonly fitter = new FitAddon();
  private readonly terminal = new Terminal({
    fontFamily: token("--mono"),
    fontSize: 13,
    lineHeight: 1.2,
    scrollback: 10_000,
    minimumContrastRatio: 4.5,
    theme: {
      background: token("--console"),
      foreground: token("--console-text"),
      cursor: token("--lead"),
    },
  });
  private socket?: WebSocket;
  private removeSheets?: () => void;

  constructor(private readonly folder?: string) {
    shells.set([...shells.value, this]);
  }

  /** Returns the function that takes it out of the holder again. */
  showIn(holder: HTMLElement): () => void {
    holder.append(this.element);
    if (!this.socket) this.start();
    const watcher = new ResizeObserver(() => this.fitter.fit());
    watcher.observe(holder);
    this.terminal.focus();
    return () => {
      watcher.disconnect();
      this.element.remove();
    };
  }

  private type(bytes: string | Uint8Array<ArrayBuffer>) {
    const data = typeof bytes === "string" ? encoder.encode(bytes) : bytes;
    for (let at = 0; at < data.length; at += PASTE_PIECE_BYTES)
      this.send(data.subarray(at, at + PASTE_PIECE_BYTES));
  }

  /** As if a key that a phone lacks had been pressed. */
  press(key: string) {
    this.type(key);
    this.terminal.focus();
  }

  close() {
    this.socket?.close();
    this.terminal.dispose();
    this.removeSheets?.();
    shells.set(shells.value.filter((each) => each !== this));
  }

  private send(message: string | Uint8Array<ArrayBuffer>) {
    const { socket } = this;
    if (socket?.readyState === WebSocket.OPEN) socket.send(message);
    else if (socket?.readyState === WebSocket.CONNECTING)
      socket.addEventListener("open", () => socket.send(message));
  }

  private start() {
    const { terminal } = this;
    terminal.loadAddon(this.fitter);
    this.removeSheets = withAdoptedSheets(() => terminal.open(this.element));
    this.fitter.fit();
    const query = { columns: terminal.cols, rows: terminal.rows, folder: this.folder };
    const socket = (this.socket = new WebSocket(socketUrl("/terminal", { query })));
    let ending = "The shell could not be started.";
    socket.binaryType = "arraybuffer";
    socket.addEventListener(
      "open",
      () => (ending = "The connection was lost, and the shell has ended."),
    );
    socket.addEventListener("close", () => this.ending.set(ending));
    socket.addEventListener("message", ({ data }) => {
      if (typeof data !== "string") terminal.write(new Uint8Array(data));
      else ending = `The shell has ended, with exit status ${JSON.parse(data).exit_status}.`;
    });
    terminal.onData((text) => this.type(text));
    terminal.onBinary((text) => this.type(Uint8Array.from(text, (each) => each.charCodeAt(0))));
    terminal.onResize(({ cols, rows }) => this.send(JSON.stringify({ columns: cols, rows })));
    terminal.attachCustomKeyEventHandler((event) => !(event.key === "Tab" && event.shiftKey));
  }
}

addEventListener("beforeunload", (event) => {
  if (shells.value.some(({ ending }) => ending.value === null)) event.preventDefault();
});
