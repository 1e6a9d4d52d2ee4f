// A job's output as a terminal would leave it, kept to a size that a page can draw.
const MOST_CHARACTERS = 400_000;

// eslint-disable-next-line no-control-regex
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\)|[()][A-Z0-9])/g;

/** A progress bar returns to the start of its line, and writes it again. */
function lastWriting(line: string): string {
  let end = line.length;
  while (line[end - 1] === "\r") end--;
  return line.slice(line.lastIndexOf("\r", end - 1) + 1, end);
}

const clean = (line: string) => lastWriting(line).replace(ESCAPES, "");

export class Console {
  /** Something came before the text. */
  isCut = false;
  private lines = "";
  private unfinished = "";

  add(piece: string) {
    const lines = (this.unfinished + piece).split("\n");
    const last = lines.pop() ?? "";
    this.unfinished = this.bounded(lastWriting(last) + (last.endsWith("\r") ? "\r" : ""));
    this.lines = this.bounded(this.lines + lines.map((line) => `${clean(line)}\n`).join(""));
  }

  get text(): string {
    return this.lines + clean(this.unfinished);
  }

  private bounded(text: string): string {
    this.isCut ||= text.length > MOST_CHARACTERS;
    return text.slice(-MOST_CHARACTERS);
  }
}
