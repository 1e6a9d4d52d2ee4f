// Light or dark: the system's choice, until the reader makes another.
import { Store } from "../lib/store";

type Theme = "light" | "dark";

const KEY = "drover-theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (system.matches ? "dark" : "light");

export const theme = new Store<Theme>("light");

function apply() {
  const chosen = (localStorage.getItem(KEY) as Theme | null) ?? systemTheme();
  document.documentElement.dataset.theme = chosen;
  theme.set(chosen);
}

export function toggleTheme() {
  const other = theme.value === "dark" ? "light" : "dark";
  if (other === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, other);
  apply();
}

/** A design token's value, for drawing on a canvas. Use `theme` to draw again when it changes. */
export const token = (name: string) =>
  getComputedStyle(document.documentElement).getPropertyValue(name).trim();

system.addEventListener("change", apply);
apply();
