// Numbers, sizes and times as people read them. Times are seconds since 1970.
const number = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
const day = { month: "short", day: "numeric" } as const;
const formats = {
  second: new Intl.DateTimeFormat("en", { ...clock, second: "2-digit" }),
  minute: new Intl.DateTimeFormat("en", clock),
  day: new Intl.DateTimeFormat("en", day),
  date: new Intl.DateTimeFormat("en", { ...day, year: "numeric" }),
};

export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86400;

export const now = () => Date.now() / 1000;
export const count = (value: number) => number.format(value);
export const percent = (fraction: number) => `${Math.round(fraction * 100)}%`;
export const plural = (amount: number, one: string, many = `${one}s`) =>
  `${count(amount)} ${amount === 1 ? one : many}`;

/** "NODE_FAIL" becomes "Node fail". */
export const words = (name: string) =>
  name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");

/** Only a plain first word gains a capital, since a name or a path must stay as it is. */
export const sentence = (text: string) =>
  text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()) +
  (/[.?!]$/.test(text) ? "" : ".");

export function bytes(amount: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(amount, 1)) / 10), units.length - 1);
  const scaled = amount / 1024 ** power;
  return `${count(Number(scaled.toFixed(scaled < 100 ? 1 : 0)))} ${units[power]}`;
}

export const mebibytes = (amount: number) => bytes(amount * 2 ** 20);

/** The two largest units, as in "3h 20m". */
export function duration(seconds: number): string {
  const whole = Math.max(Math.round(seconds), 0);
  const parts = [
    [Math.floor(whole / DAY), "d"],
    [Math.floor(whole / HOUR) % 24, "h"],
    [Math.floor(whole / MINUTE) % 60, "m"],
    [whole % 60, "s"],
  ] as const;
  const first = parts.findIndex(([amount]) => amount > 0);
  if (first < 0) return "0s";
  return parts
    .slice(first, first + 2)
    .filter(([amount]) => amount > 0)
    .map((part) => part.join(""))
    .join(" ");
}

export const date = (time: number) => formats.date.format(time * 1000);
export const timeOfDay = (time: number) => formats.second.format(time * 1000);

/** The year is given only if it is not this one. */
export function dateTime(time: number): string {
  const when = new Date(time * 1000);
  const format = when.getFullYear() === new Date().getFullYear() ? formats.day : formats.date;
  return `${format.format(when)}, ${formats.minute.format(when)}`;
}

/** "in 3h" or "2d ago". */
export function relative(time: number, from = now()): string {
  const distance = Math.abs(time - from);
  if (distance < MINUTE) return time > from + 5 ? "in under a minute" : "just now";
  const unit = distance < 3 * HOUR ? MINUTE : distance < 2 * DAY ? HOUR : DAY;
  const rough = duration(Math.round(distance / unit) * unit);
  return time > from ? `in ${rough}` : `${rough} ago`;
}

/** A mark on an axis whose marks are `step` seconds apart. */
export function dayOrTime(time: number, step: number): string {
  const when = new Date(time * 1000);
  if (step < MINUTE) return formats.second.format(when);
  const midnight = when.getHours() === 0 && when.getMinutes() === 0;
  return (step >= DAY || midnight ? formats.day : formats.minute).format(when);
}

/** The time of one of the API's dates. */
export const timeOf = (text: string) => Date.parse(text) / 1000;
